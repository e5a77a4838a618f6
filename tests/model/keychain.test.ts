import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { createKeys } from '#main/desktop/keys';
import type { Storage } from '#main/desktop/vault';

const URL = 'https://example.org/v1';
const seal = (version: string, text: string) => Buffer.concat([Buffer.from(version), Buffer.from(text).reverse()]);
const unseal = (bytes: Buffer) => Buffer.from(bytes.subarray(3)).reverse().toString();
const getSelectedStorageBackend = () => 'gnome_libsecret' as const;

// No one Electron has both forms alone, so these stand in for 41's and 46's.
const synchronous: Storage = {
  getSelectedStorageBackend,
  isEncryptionAvailable: () => true,
  encryptString: (text) => seal('v11', text),
  decryptString: unseal,
};
const asynchronous = (version: string, isLocked = () => false): Storage => ({
  getSelectedStorageBackend,
  isAsyncEncryptionAvailable: async () => true,
  encryptStringAsync: async (text) => seal(version, text),
  async decryptStringAsync(bytes) {
    if (isLocked()) throw new Error('The keychain is locked.');
    return { result: unseal(bytes), shouldReEncrypt: !bytes.toString().startsWith(version) };
  },
});

function dataFolder() {
  const dir = mkdtempSync(join(tmpdir(), 'nightjar-test-'));
  onTestFinished(() => rmSync(dir, { recursive: true }));
  return {
    launch: (storage: Storage) => createKeys(dir, storage, () => ({})),
    onDisk: () => JSON.parse(readFileSync(join(dir, 'keys.json'), 'utf8')).keys[URL],
  };
}

test('a key that the synchronous calls stored is read by either form, once the keychain is unlocked', async () => {
  const { launch, onDisk } = dataFolder();
  await launch(synchronous).save(URL, 'worker', 'sk-first');
  const same = launch(synchronous);
  await same.unlock();
  expect(same.keyFor(URL, 'judge')).toBe('sk-first');

  let isLocked = true;
  const later = launch(asynchronous('v12', () => isLocked));
  await later.unlock();
  expect((await later.status(URL, 'worker')).source).toBe('lost');
  isLocked = false;
  await later.unlock();
  expect([later.keyFor(URL, 'worker'), onDisk()]).toEqual(['sk-first', seal('v12', 'sk-first').toString('base64')]);
});

test.runIf(process.platform === 'linux')('a key is not stored under the password that everyone knows', async () => {
  const { launch, onDisk } = dataFolder();
  const keys = launch(asynchronous('v10'));
  await keys.save(URL, 'worker', 'sk-first');
  expect([await keys.status(URL, 'worker'), onDisk()]).toMatchObject([{ source: 'memory', canStore: false }, null]);
});
