import type { SafeStorage } from 'electron';

type Synchronous = Pick<SafeStorage, 'isEncryptionAvailable' | 'encryptString' | 'decryptString'>;
type Asynchronous = Pick<SafeStorage, 'isAsyncEncryptionAvailable' | 'encryptStringAsync' | 'decryptStringAsync'>;
/** Electron 41 has only the synchronous calls, and 46 only the asynchronous ones, which read what the others wrote. */
export type Storage = Pick<SafeStorage, 'getSelectedStorageBackend'> & (Synchronous | Asynchronous);

/** Linux without a keyring encrypts with a password that everyone knows, and marks the result so. */
const KNOWN_PASSWORD = 'v10';

const asynchronous = (storage: Storage): Asynchronous =>
  'encryptStringAsync' in storage
    ? storage
    : {
        isAsyncEncryptionAvailable: async () => storage.isEncryptionAvailable(),
        encryptStringAsync: async (text) => storage.encryptString(text),
        decryptStringAsync: async (bytes) => ({ result: storage.decryptString(bytes), shouldReEncrypt: false }),
      };

/** The system's keychain. Each call gives undefined if it is missing, locked or was replaced. */
export function vaultOf(storage: Storage) {
  const calls = asynchronous(storage);

  async function encrypt(text: string): Promise<string | undefined> {
    const isLinux = process.platform === 'linux';
    if (isLinux && storage.getSelectedStorageBackend() === 'basic_text') return undefined;
    if (!(await calls.isAsyncEncryptionAvailable())) return undefined;
    const bytes = await calls.encryptStringAsync(text);
    // The asynchronous calls fall back on that password if the desktop's keyring does not answer.
    return isLinux && bytes.toString('latin1').startsWith(KNOWN_PASSWORD) ? undefined : bytes.toString('base64');
  }

  return {
    encrypt: (text: string) => encrypt(text).catch(() => undefined),
    decrypt: (encrypted: string) => calls.decryptStringAsync(Buffer.from(encrypted, 'base64')).catch(() => undefined),
  };
}
