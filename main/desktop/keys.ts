import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import writeFileAtomic from 'write-file-atomic';
import * as z from 'zod';
import type { KeyStatus } from '#shared/api/window';
import { messageOf, NightjarError } from '#shared/base/errors';
import { type ModelRole, modelRoleSchema } from '#shared/domain/config';
import { attempt } from '../base/attempt.ts';
import { keyFromEnvironment, storedForm } from '../base/secrets/keys.ts';
import { type Storage, vaultOf } from './vault.ts';

/** By slot: the encrypted key, or null if it was only ever in memory. */
const fileSchema = z.object({ version: z.literal(1), keys: z.record(z.string(), z.string().nullable()) });

export type Keys = ReturnType<typeof createKeys>;

/** The worker's key is also that of any role without its own. No base URL has a space in it. */
const slotOf = (baseUrl: string, role: ModelRole) => (role === 'worker' ? baseUrl : `${baseUrl} ${role}`);

/** A key belongs to the one base URL that it was saved for, in the form that `parseBaseUrl` gives. */
export function createKeys(dataDir: string, storage: Storage, env: () => NodeJS.ProcessEnv) {
  const file = join(dataDir, 'keys.json');
  const inMemory = new Map<string, string>();
  const vault = vaultOf(storage);
  /** By their encrypted form. */
  const decrypted = new Map<string, string>();
  let unlocking: Promise<void> | undefined;

  function stored(): Record<string, string | null> {
    try {
      return existsSync(file) ? fileSchema.parse(JSON.parse(readFileSync(file, 'utf8'))).keys : {};
    } catch (error) {
      throw new NightjarError('failed', `${file} is damaged. Delete it and enter your keys again. ${messageOf(error)}`);
    }
  }

  const store = (slot: string, value: string | null | undefined) =>
    writeFileAtomic.sync(file, JSON.stringify({ version: 1, keys: { ...stored(), [slot]: value } }), {
      mode: 0o600,
    });

  async function decryptAll(): Promise<void> {
    // A damaged file is reported to whoever needs a key.
    for (const [slot, encrypted] of Object.entries(attempt(stored) ?? {})) {
      if (!encrypted || decrypted.has(encrypted)) continue;
      const opened = await vault.decrypt(encrypted);
      if (!opened) continue;
      decrypted.set(encrypted, opened.result);
      const renewed = opened.shouldReEncrypt && (await vault.encrypt(opened.result));
      if (!renewed) continue;
      decrypted.set(renewed, opened.result);
      attempt(() => stored()[slot] === encrypted && store(slot, renewed));
    }
  }

  const owners = (baseUrl: string) => modelRoleSchema.options.filter((role) => slotOf(baseUrl, role) in stored());

  function find(baseUrl: string, role: ModelRole): { key?: string; source: KeyStatus['source'] } {
    const slot = owners(baseUrl).includes(role) ? slotOf(baseUrl, role) : baseUrl;
    if (inMemory.has(slot)) return { key: inMemory.get(slot), source: 'memory' };
    const encrypted = stored()[slot];
    // There is none if the keychain is locked or was replaced. The person is then asked for the key again.
    const saved = encrypted && decrypted.get(encrypted);
    if (saved) return { key: saved, source: 'keychain' };
    // What a command line gave for an endpoint was in the environment of that command, which is not the app's.
    const inherited = keyFromEnvironment(env(), baseUrl);
    if (inherited) return { key: inherited, source: 'environment' };
    return { source: encrypted === undefined ? 'none' : 'lost' };
  }

  return {
    /** Until this has been awaited, no stored key is known. Each call tries again those that could not be read. */
    unlock(): Promise<void> {
      unlocking ??= decryptAll().finally(() => {
        unlocking = undefined;
      });
      return unlocking;
    },
    keyFor: (baseUrl: string, role: ModelRole) => find(baseUrl, role).key,
    async status(typed: string, role: ModelRole): Promise<KeyStatus> {
      const baseUrl = storedForm(typed);
      const canStore = Boolean(await vault.encrypt('a trial'));
      return { source: find(baseUrl, role).source, canStore, owners: owners(baseUrl) };
    },
    async save(baseUrl: string, role: ModelRole, key: string): Promise<void> {
      const slot = slotOf(baseUrl, role);
      const encrypted = await vault.encrypt(key);
      inMemory.delete(slot);
      if (encrypted) decrypted.set(encrypted, key);
      else inMemory.set(slot, key);
      store(slot, encrypted ?? null);
    },
    forget(baseUrl: string, role: ModelRole): void {
      if (!owners(baseUrl).includes(role)) return;
      inMemory.delete(slotOf(baseUrl, role));
      store(slotOf(baseUrl, role), undefined);
    },
  };
}
