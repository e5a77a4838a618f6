// Finds the objects of a repository that hold some version of a hidden file.
import { createHash } from 'node:crypto';
import { isSecretName } from '#shared/hidden';
import { isHidden } from '../../workspace/hiding.ts';
import { nameOf, type RawPath } from '../../workspace/paths.ts';
import { readEntries, writeEntries } from '../state-file.ts';
import { type ObjectStore, oidBytes, type Part } from './object-store.ts';
import { asLines, oidsOfType, type Reader, stagedIn } from './reader.ts';
import type { Secrets } from './secrets.ts';

/** An object's id, and the name of the file that it was. */
type Found = [oid: string, name: string];

const SEEN = 'seen';
/** More than an entry of a tree takes. */
const OVERLAP = 1024;

const blobOid = ({ algorithm }: ObjectStore, bytes: Buffer) =>
  createHash(algorithm).update(`blob ${bytes.length}\0`).update(bytes).digest('hex');

async function namedInTrees(store: ObjectStore, reader: Reader, parts: Part[]): Promise<Found[]> {
  const trees = await oidsOfType(reader, parts, 'tree');
  // A tree is a row of `MODE NAME\0ID`. Searching for the few that matter is many times quicker than parsing them all.
  const entry = RegExp(`(?<=100\\d{3} ([^\\0]?))(\\.env[^\\0]*)\\0(.{${oidBytes(store.algorithm)}})`, 'gis');
  const found = new Map<string, string>();
  async function consume(output: AsyncIterable<Buffer>): Promise<void> {
    let text = '';
    for await (const chunk of output) {
      text = text.slice(-OVERLAP) + chunk.toString('latin1');
      for (const [, before, rest, oid = ''] of text.matchAll(entry)) {
        const name = `${before}${rest}`;
        if (isSecretName(name)) found.set(Buffer.from(oid, 'latin1').toString('hex'), name);
      }
    }
  }
  if (trees.length > 0)
    await reader.git(['cat-file', '--buffer', '--batch='], { exit: [0], input: asLines(trees), consume });
  return [...found];
}

/** Objects never change, so `record` lets every later run read only those that are new. */
async function secretsByName(store: ObjectStore, reader: () => Reader, record: string, onDisk: Found[]) {
  const known = readEntries(record);
  const parts = store.parts.filter(({ name }) => !known[name]);
  const indexes = [...store.indexes].filter(([name]) => !known[name]).map(([, file]) => file);
  const [committed, staged] = await Promise.all([
    parts.length > 0 ? namedInTrees(store, reader(), parts) : [],
    indexes.length > 0 ? stagedIn(reader(), indexes) : [],
  ]);
  const found: Found[] = [
    ...Object.entries(known).filter(([, name]) => name !== SEEN),
    ...committed,
    ...staged.map(({ oid, path }): Found => [oid, nameOf(path)]).filter(([, name]) => isSecretName(name)),
    ...onDisk.filter(([, name]) => isSecretName(name)),
  ];
  const seen = [...store.parts.map(({ name }) => name), ...store.indexes.keys()].map((name) => [name, SEEN]);
  const entries = Object.fromEntries([...seen, ...found]);
  if (Object.keys(entries).some((key) => !known[key])) writeEntries(record, entries);
  return found.map(([oid]) => oid);
}

async function everAt(store: ObjectStore, reader: Reader, paths: RawPath[]): Promise<string[]> {
  const commits = await oidsOfType(reader, store.parts, 'commit');
  const only = ['--objects', '--no-object-names', '--filter=object:type=blob', '--filter-provided-objects'];
  const { stdout } = await reader.git(['rev-list', ...only, '--missing=allow-any', '--ignore-missing', '--stdin'], {
    exit: [0],
    input: asLines(commits.flatMap((commit) => paths.map((path) => `${commit}:${path}`))),
  });
  return stdout.toString().match(/\w+/g) ?? [];
}

/** `reader` is asked for only if git has to run. */
export async function hiddenBlobs(store: ObjectStore, reader: () => Reader, secrets: Secrets, record: string) {
  const isStored = (oid: string) => store.parts.some((part) => part.has(oid));
  const onDisk = secrets.files
    .map(({ name, bytes }): Found => [blobOid(store, bytes), name])
    .filter(([oid]) => isStored(oid));
  const byName = await secretsByName(store, reader, record, onDisk);
  const byPath = secrets.hidden.length > 0 ? await everAt(store, reader(), secrets.hidden) : [];
  const oids = new Set([...onDisk.map(([oid]) => oid), ...byName, ...byPath]);
  if (oids.size === 0 && secrets.hidden.length === 0) return [];

  const staged = await stagedIn(reader(), [...store.indexes.values()]);
  for (const { oid, path } of staged) if (isHidden(secrets, path, false)) oids.add(oid);
  // What a visible file also holds, as a template often does, is no secret, and git needs it for that file.
  for (const { oid, path } of staged) if (!isHidden(secrets, path, false)) oids.delete(oid);
  oids.delete(blobOid(store, Buffer.alloc(0)));
  return [...oids].filter(isStored).sort();
}
