// The ways to tell that an object was a hidden file: by the name that a tree gives it, by its path, or by its look.
import { isEnvName } from '#shared/domain/credentials';
import type { RawPath } from '../../base/files/raw-paths.ts';
import { asLines } from '../../base/git/git.ts';
import { eachBlob, sizesOf } from '../../base/git/trees.ts';
import { type ObjectStore, oidBytes, type Part } from './object-store.ts';
import { objectsIn, type Reader } from './reader.ts';

/** An object's id, and the name of the file that it was. */
export type Found = [oid: string, name: string];

/** The name of a blob that no tree names, and that looks like a `.env` file. It was staged, and never committed. */
export const ORPHAN = 'orphan';
const MAX_ORPHAN_BYTES = 1 << 16;
/** More than an entry of a tree takes. */
const OVERLAP = 1024;

async function lookingLikeEnv({ git }: Reader, all: string[]): Promise<string[]> {
  const sizes = await sizesOf(git, all);
  const blobs = all.filter((_, index) => (sizes[index] ?? 0) < MAX_ORPHAN_BYTES);
  const found: string[] = [];
  await eachBlob(git, blobs, (index, bytes) => {
    const lines = bytes.toString().split('\n');
    const first = lines.find((line) => !/^\s*(#(?!!)|$)/.test(line)) ?? '';
    if (/^\s*(export +)?[A-Z][A-Z\d_]* *=/.test(first)) found.push(...blobs.slice(index, index + 1));
  });
  return found;
}

export async function envFilesIn(store: ObjectStore, reader: Reader, parts: Part[]): Promise<Found[]> {
  const strays = new Set(parts.flatMap((part) => (part.mayHoldStrays ? part.oids() : [])));
  const { tree: trees, blob: blobs } = await objectsIn(
    reader,
    parts,
    (type, oid) => type === 'tree' || (type === 'blob' && strays.has(oid)),
  );
  let orphans = (await lookingLikeEnv(reader, blobs)).map((oid) => Buffer.from(oid, 'hex').toString('latin1'));
  // A tree is a row of `MODE NAME\0ID`. Searching for the few that matter is many times quicker than parsing them all.
  const entry = RegExp(`(?<=100\\d{3} ([^\\0]?))(\\.env[^\\0]*)\\0(.{${oidBytes(store.algorithm)}})`, 'gis');
  const found = new Map<string, string>();
  async function consume(output: AsyncIterable<Buffer>): Promise<void> {
    let text = '';
    for await (const chunk of output) {
      text = text.slice(-OVERLAP) + chunk.toString('latin1');
      orphans = orphans.filter((oid) => !text.includes(oid));
      for (const [, before, rest, oid = ''] of text.matchAll(entry))
        if (isEnvName(`${before}${rest}`)) found.set(oid, `${before}${rest}`);
    }
  }
  if (trees.length > 0) await reader.git(['cat-file', '--buffer', '--batch='], { input: asLines(trees), consume });
  for (const oid of orphans) found.set(oid, ORPHAN);
  return [...found].map(([oid, name]) => [Buffer.from(oid, 'latin1').toString('hex'), name]);
}

/** The blobs that any commit has at or below these paths. */
export async function everAt(store: ObjectStore, reader: Reader, paths: RawPath[]): Promise<string[]> {
  const { commit: commits } = await objectsIn(reader, store.parts, (type) => type === 'commit');
  const only = ['--objects', '--no-object-names', '--filter=object:type=blob', '--filter-provided-objects'];
  const { stdout } = await reader.git(['rev-list', ...only, '--missing=allow-any', '--ignore-missing', '--stdin'], {
    input: asLines(commits.flatMap((commit) => paths.map((path) => `${commit}:${path}`))),
  });
  return stdout.toString().match(/\w+/g) ?? [];
}
