import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { SafeStorage } from 'electron';
import writeFileAtomic from 'write-file-atomic';
import * as z from 'zod';
import type { KeyStatus } from '#shared/api/window';
import { messageOf, NightjarError } from '#shared/base/errors';
import { type ModelRole, modelRoleSchema } from '#shared/domain/config';
import { attempt } from '../base/attempt.ts';
import { keyFromEnvironment, storedForm } from '../base/secrets/keys.ts';

/** By slot: the encrypted key, or null if it was only ever in memory. */
const fileSchema = z.object({ version: z.literal(1), keys: z.record(z.string(), z.string().nullable()) });

/** Electron 41 has only these synchronous calls, and 46 removes them. */
type Vault = Pick<
  SafeStorage,
  'isEncryptionAvailable' | 'getSelectedStorageBackend' | 'encryptString' | 'decryptString'
>;
export type Keys = ReturnType<typeof createKeys>;

/** The worker's key is also that of any role without its own. No base URL has a space in it. */
const slotOf = (baseUrl: string, role: ModelRole) => (role === 'worker' ? baseUrl : `${baseUrl} ${role}`);

/** A key belongs to the one base URL that it was saved for, in the form that `parseBaseUrl` gives. */
export function createKeys(dataDir: string, vault: Vault, env: () => NodeJS.ProcessEnv) {
  const file = join(dataDir, 'keys.json');
  const inMemory = new Map<string, string>();

  // Linux without a keyring encrypts with a password that everyone knows.
  const canStore = () =>
    vault.isEncryptionAvailable() &&
    (process.platform !== 'linux' || vault.getSelectedStorageBackend() !== 'basic_text');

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

  const owners = (baseUrl: string) => modelRoleSchema.options.filter((role) => slotOf(baseUrl, role) in stored());

  function find(baseUrl: string, role: ModelRole): { key?: string; source: KeyStatus['source'] } {
    const slot = owners(baseUrl).includes(role) ? slotOf(baseUrl, role) : baseUrl;
    if (inMemory.has(slot)) return { key: inMemory.get(slot), source: 'memory' };
    const encrypted = stored()[slot];
    // This fails if the keychain is locked or was replaced. The person is then asked for the key again.
    const saved = encrypted && attempt(() => vault.decryptString(Buffer.from(encrypted, 'base64')));
    if (saved) return { key: saved, source: 'keychain' };
    // What a command line gave for an endpoint was in the environment of that command, which is not the app's.
    const inherited = keyFromEnvironment(env(), baseUrl);
    if (inherited) return { key: inherited, source: 'environment' };
    return { source: encrypted === undefined ? 'none' : 'lost' };
  }

  return {
    keyFor: (baseUrl: string, role: ModelRole) => find(baseUrl, role).key,
    status(typed: string, role: ModelRole): KeyStatus {
      const baseUrl = storedForm(typed);
      return { source: find(baseUrl, role).source, canStore: canStore(), owners: owners(baseUrl) };
    },
    save(baseUrl: string, role: ModelRole, key: string): void {
      const slot = slotOf(baseUrl, role);
      if (canStore()) inMemory.delete(slot);
      else inMemory.set(slot, key);
      store(slot, canStore() ? vault.encryptString(key).toString('base64') : null);
    },
    forget(baseUrl: string, role: ModelRole): void {
      if (!owners(baseUrl).includes(role)) return;
      inMemory.delete(slotOf(baseUrl, role));
      store(slotOf(baseUrl, role), undefined);
    },
  };
}
