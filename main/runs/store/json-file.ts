import { existsSync, readFileSync } from 'node:fs';
import { LowSync, type SyncAdapter } from 'lowdb';
import writeFileAtomic from 'write-file-atomic';

/** A JSON file behind lowdb. Its own adapters do not fsync, drop the file's mode and throw on an empty file. */
export function jsonStore(file: string, { fsync }: { fsync: boolean }): LowSync<unknown> {
  const adapter: SyncAdapter<unknown> = {
    read: () => JSON.parse((existsSync(file) && readFileSync(file, 'utf8').trim()) || 'null'),
    write: (data) => writeFileAtomic.sync(file, JSON.stringify(data, null, fsync ? 2 : 0), { mode: 0o600, fsync }),
  };
  return new LowSync(adapter, {});
}
