// The one place for what the person has typed and not yet sent or saved.
import type { SetStateAction } from 'react';
import { create } from 'zustand';
import { createJSONStorage, persist, type StateStorage } from 'zustand/middleware';
import { call } from './bridge.ts';

/**
 * A draft is kept on disk, and so outlives a restart. One under `secret/` may hold a key or a token, and is kept only
 * in the main process's memory: it outlives the window, but not the app.
 */
export type DraftKey = `${'secret' | 'settings' | 'new-goal' | `${'run' | 'list'}/${string}`}/${string}`;

const inMainProcess: StateStorage = {
  getItem: () => call('secretDrafts', {}),
  setItem: (_name, replacement) => call('secretDrafts', { replacement }),
  removeItem: () => call('secretDrafts', { replacement: '' }),
};

const storeIn = (storage: StateStorage) =>
  create<Record<string, unknown>>()(
    persist(() => ({}), { name: 'drafts', version: 1, storage: createJSONStorage(() => storage) }),
  );
const [onDisk, inMemory] = [storeIn(localStorage), storeIn(inMainProcess)];
const storeOf = (key: string) => (key.startsWith('secret/') ? inMemory : onDisk);

/** Forgets one draft, or all those below a key such as `run/ID`. */
export function forgetDrafts(key: DraftKey | `${'run' | 'list'}/${string}`): void {
  const others = Object.entries(storeOf(key).getState()).filter(([each]) => !`${each}/`.startsWith(`${key}/`));
  storeOf(key).setState(Object.fromEntries(others), true);
}

export const draftAt = <T>(key: DraftKey, blank: T): T => (storeOf(key).getState()[key] as T | undefined) ?? blank;

/** `blank` is the value while nothing has been typed. A draft that equals it is not kept. Values are plain JSON. */
export function setDraft<T>(key: DraftKey, blank: T, change: SetStateAction<T>): void {
  const value = change instanceof Function ? change(draftAt(key, blank)) : change;
  if (JSON.stringify(value) === JSON.stringify(blank)) forgetDrafts(key);
  else storeOf(key).setState({ [key]: value });
}

/** A form over values that may change meanwhile. Only the fields that the person changed are its draft. */
export function useEdits<T extends object>(key: DraftKey, saved: T) {
  const [edits, setEdits, forget] = useDraft<Partial<T>>(key, {});
  const set = (form: T) => setEdits(changedFields(saved, form));
  return [{ ...saved, ...edits }, set, forget] as const;
}

export const changedFields = <T extends object>(before: T, after: Partial<T>) =>
  Object.fromEntries(
    Object.entries(after).filter(([name, value]) => JSON.stringify(value) !== JSON.stringify(before[name as keyof T])),
  ) as Partial<T>;

/** As `useState`, but the value outlives the component. The last member forgets it, and is absent if there is no draft. */
export function useDraft<T>(key: DraftKey, blank: T) {
  const useStore = storeOf(key);
  const draft = useStore((all) => all[key]) as T | undefined;
  const set = (change: SetStateAction<T>) => setDraft(key, blank, change);
  return [draft ?? blank, set, draft === undefined ? undefined : () => forgetDrafts(key)] as const;
}
