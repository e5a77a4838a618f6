import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { SafeStorage } from 'electron';
import writeFileAtomic from 'write-file-atomic';
import * as z from 'zod';
import type { KeyStatus } from '#shared/api/window';
import { messageOf, NightjarError } from '#shared/base/errors';
import { attempt } from '../base/attempt.ts';
import { keyFromEnvironment, storedForm } from '../base/secrets/keys.ts';

/** By base URL: the encrypted key, or null if it was only ever in memory. */
const fileSchema = z.object({ version: z.literal(1), keys: z.record(z.string(), z.string().nullable()) });

/** Electron 41 has only these synchronous calls, and 46 removes them. */
type Vault = Pick<
  SafeStorage,
  'isEncryptionAvailable' | 'getSelectedStorageBackend' | 'encryptString' | 'decryptString'
>;
export type Keys = ReturnType<typeof createKeys>;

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

  const store = (baseUrl: string, value: string | null | undefined) =>
    writeFileAtomic.sync(file, JSON.stringify({ version: 1, keys: { ...stored(), [baseUrl]: value } }), {
      mode: 0o600,
    });

  function find(baseUrl: string): { key?: string; source: KeyStatus['source'] } {
    if (inMemory.has(baseUrl)) return { key: inMemory.get(baseUrl), source: 'memory' };
    const encrypted = stored()[baseUrl];
    // This fails if the keychain is locked or was replaced. The person is then asked for the key again.
    const saved = encrypted && attempt(() => vault.decryptString(Buffer.from(encrypted, 'base64')));
    if (saved) return { key: saved, source: 'keychain' };
    // What a command line gave for an endpoint was in the environment of that command, which is not the app's.
    const inherited = keyFromEnvironment(env(), baseUrl);
    if (inherited) return { key: inherited, source: 'environment' };
    return { source: encrypted === undefined ? 'none' : 'lost' };
  }

  return {
    keyFor: (baseUrl: string) => find(baseUrl).key,
    status: (typed: string): KeyStatus => ({ source: find(storedForm(typed)).source, canStore: canStore() }),
    save(baseUrl: string, key: string): void {
      if (canStore()) inMemory.delete(baseUrl);
      else inMemory.set(baseUrl, key);
      store(baseUrl, canStore() ? vault.encryptString(key).toString('base64') : null);
    },
    forget(baseUrl: string): void {
      inMemory.delete(baseUrl);
      store(baseUrl, undefined);
    },
  };
}
