// Finds the objects of a repository that hold some version of a hidden file.

import { isEnvName } from '#shared/domain/credentials';
import { nameOf } from '../../base/files/raw-paths.ts';
import { blobOid } from '../../workspace/accept/merge.ts';
import { isHidden } from '../../workspace/copy/hiding.ts';
import { readEntries, writeEntries } from '../boundary/state-file.ts';
import type { ObjectStore } from './object-store.ts';
import { type Reader, stagedIn } from './reader.ts';
import { envFilesIn, everAt, type Found, ORPHAN } from './searches.ts';
import type { Secrets } from './secrets.ts';

const SEEN = 'seen';

/** Objects never change, so `record` lets every later run read only those that are new. */
async function secretsByName(store: ObjectStore, reader: () => Reader, record: string, onDisk: Found[]) {
  const known = readEntries(record);
  const isChanged = store.parts.some(({ name }) => !known[name]);
  // An orphan may have been committed since, so those are looked for again.
  const parts = store.parts.filter(({ name, mayHoldStrays }) => mayHoldStrays || !known[name]);
  const indexes = [...store.indexes].filter(([name]) => !known[name]).map(([, file]) => file);
  const [committed, staged] = await Promise.all([
    isChanged ? envFilesIn(store, reader(), parts) : [],
    indexes.length > 0 ? stagedIn(reader(), indexes) : [],
  ]);
  const found: Found[] = [
    ...Object.entries(known).filter(([, name]) => name !== SEEN && !(isChanged && name === ORPHAN)),
    ...committed,
    ...staged.map(({ oid, path }): Found => [oid, nameOf(path)]).filter(([, name]) => isEnvName(name)),
    ...onDisk.filter(([, name]) => isEnvName(name)),
  ];
  const seen = [...store.parts.map(({ name }) => name), ...store.indexes.keys()].map((name) => [name, SEEN]);
  const entries = Object.fromEntries([...seen, ...found]);
  if (Object.keys(entries).some((key) => !known[key])) writeEntries(record, entries);
  return found.map(([oid]) => oid);
}

/** `reader` is asked for only if git has to run. */
export async function hiddenBlobs(store: ObjectStore, reader: () => Reader, secrets: Secrets, record: string) {
  const isStored = (oid: string) => store.parts.some((part) => part.has(oid));
  const onDisk = secrets.files
    .map(({ name, bytes }): Found => [blobOid(bytes, store.algorithm), name])
    .filter(([oid]) => isStored(oid));
  const byName = await secretsByName(store, reader, record, onDisk);
  const byPath = secrets.hidden.length > 0 ? await everAt(store, reader(), secrets.hidden) : [];
  const oids = new Set([...onDisk.map(([oid]) => oid), ...byName, ...byPath]);
  if (oids.size === 0 && secrets.hidden.length === 0) return [];

  const staged = await stagedIn(reader(), [...store.indexes.values()]);
  for (const { oid, path } of staged) if (isHidden(secrets, path, false)) oids.add(oid);
  // What a visible file also holds, as a template often does, is no secret, and git needs it for that file.
  for (const { oid, path } of staged) if (!isHidden(secrets, path, false)) oids.delete(oid);
  oids.delete(blobOid(Buffer.alloc(0), store.algorithm));
  return [...oids].filter(isStored).sort();
}
