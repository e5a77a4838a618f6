// Node never clones a file on APFS, and Apple's cp does.
import { execFile } from 'node:child_process';
import { chmodSync, mkdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { eachAtOnce, namesIn, nextSlice, sliceIsOver, statOf } from '../../base/files/raw-files.ts';
import { onDisk, parentOf, type RawPath, textOf } from '../../base/files/raw-paths.ts';

/** Folders come before what is in them. */
type Listing = Record<'folders' | 'files', { path: RawPath }[]>;

/** Few enough for the limit on a command's arguments. */
const NAMES_A_CALL = 200;

/** The flags with which cp clones from one folder to a place in the other, if it can. */
export const cloneFlagsFor = (from: string, within: string): string | undefined =>
  process.platform === 'darwin' && statSync(from).dev === statSync(within).dev ? '-cRP' : undefined;

/** Whatever it fails at is copied in the usual way afterwards. */
const run = (program: string, args: string[], signal?: AbortSignal) =>
  new Promise((resolve) => execFile(program, args, { signal, maxBuffer: 2 ** 26 }).on('close', resolve));

/** Clones what was surveyed. A folder of which nothing was left out takes one argument, however much it holds. */
export async function cloneTree(from: string, to: string, found: Listing, flags: string, signal?: AbortSignal) {
  const children = new Map<RawPath, RawPath[]>(found.folders.map(({ path }) => [path, []]));
  for (const { path } of [...found.folders, ...found.files]) if (path) children.get(parentOf(path))?.push(path);
  const partial = new Set<RawPath>(['']);
  for (const [folder, inside] of [...children].reverse()) {
    if (sliceIsOver()) await nextSlice(signal);
    const isWhole = namesIn(from, folder)?.length === inside.length && !statOf(to, folder);
    if (!isWhole || inside.some((path) => partial.has(path))) partial.add(folder);
  }

  const calls = [...partial].flatMap((folder) => {
    mkdirSync(onDisk(to, folder), { recursive: true, mode: 0o700 });
    const wanted = (children.get(folder) ?? []).filter((path) => !partial.has(path) && !statOf(to, path));
    const sources = wanted.map((path) => join(from, textOf(path)));
    return Array.from({ length: Math.ceil(sources.length / NAMES_A_CALL) }, (_, index) => [
      ...sources.slice(index * NAMES_A_CALL, (index + 1) * NAMES_A_CALL),
      join(to, textOf(folder)),
    ]);
  });
  await eachAtOnce(calls, (paths) => run('/bin/cp', [flags, ...paths], signal), signal);
  // A clone of a file that is locked in the Finder is locked too.
  if (process.platform === 'darwin') await run('/usr/bin/chflags', ['-R', 'nouchg', to], signal);
  for (const { path } of found.folders) {
    const stats = statOf(to, path);
    if (typeof stats === 'object' && stats.isDirectory() && (stats.mode & 0o700) !== 0o700)
      chmodSync(onDisk(to, path), 0o700);
  }
}
