import { create } from 'zustand';
import { messageOf } from '#shared/errors';
import type { Preferences, Route } from '#shared/ipc';
import type { RunSummary } from '#shared/view';
import { call } from './bridge.ts';

interface Desk {
  route: Route;
  /** Newest first. */
  runs?: RunSummary[];
  preferences?: Preferences;
  /** Why the runs or the settings could not be read. */
  failure?: string;
  toast?: { text: string; tone: 'good' | 'bad' };
  rehearsing?: string;
}

export const useDesk = create<Desk>(() => ({ route: (location.hash.slice(1) || 'home') as Route }));

/** A failure stays until the person moves on: to another screen, or to their next command. */
export const forgetFailure = () => useDesk.setState(({ toast }) => (toast?.tone === 'bad' ? { toast: undefined } : {}));

export function go(route: Route): void {
  forgetFailure();
  // A renderer that crashes is reloaded at this address.
  history.replaceState(null, '', `#${route}`);
  useDesk.setState({ route });
}

export const toast = (text: string, tone: 'good' | 'bad' = 'good') => useDesk.setState({ toast: { text, tone } });

const fail = (error: unknown) => useDesk.setState({ failure: messageOf(error) });

export const loadPreferences = () =>
  call('preferences', {}).then((preferences) => useDesk.setState({ preferences }), fail);

export async function load(): Promise<void> {
  useDesk.setState({ failure: undefined });
  await Promise.all([call('runs', {}).then((runs) => useDesk.setState({ runs }), fail), loadPreferences()]);
}

/** Resolves when there is something to show. */
export function connect(): Promise<void> {
  window.nightjar.onPush((push) => {
    if (push.kind === 'go') go(push.route);
    else if (push.kind === 'rehearsing') useDesk.setState({ rehearsing: push.doing });
    else {
      const replaced = new Set([...push.removed, ...push.changed.map((run) => run.runId)]);
      useDesk.setState(({ runs }) => ({
        runs: runs
          ?.filter((run) => !replaced.has(run.runId))
          .concat(push.changed)
          .sort((a, b) => b.createdAt - a.createdAt),
      }));
    }
  });
  return load();
}
