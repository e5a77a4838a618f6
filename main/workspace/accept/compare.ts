// How two copies of a folder differ.
import { closeSync, realpathSync, type Stats } from 'node:fs';
import { chunksOf, linkTarget, openInside, statInside, walk } from '../../base/files/raw-files.ts';
import { type RawPath, textOf } from '../../base/files/raw-paths.ts';
import { modeOf } from '../../base/git/trees.ts';
import { isProtected } from '../copy/hiding.ts';
import { TOOL_CACHE } from '../copy/outputs.ts';
import { mayBeRelocated } from '../copy/relocate.ts';

const MOST_DIFFERENCES = 200;

/** Whether both have a regular file at this path, with the same mode and the same bytes. */
export async function isSameFile(roots: [string, string], path: RawPath): Promise<boolean> {
  const opened: ReturnType<typeof openInside>[] = [];
  try {
    for (const root of roots) opened.push(openInside(realpathSync(root), path));
    const [a, b] = opened;
    if (!a || !b || a.stats.size !== b.stats.size || a.stats.mode !== b.stats.mode) return false;
    const others = chunksOf(b.fd, b.stats.size);
    for await (const chunk of chunksOf(a.fd, a.stats.size))
      if (!chunk.equals((await others.next()).value)) return false;
    return true;
  } catch {
    return false;
  } finally {
    for (const { fd } of opened) closeSync(fd);
  }
}

export interface Differences {
  /** A folder that one side lacks is named whole. */
  missing: string[];
  extra: string[];
  different: string[];
}

/** What `theirs` lacks, adds and has otherwise than `ours`, apart from git's files and the caches of tools. */
export async function differencesBetween(ours: string, theirs: string): Promise<Differences> {
  const found: Differences = { missing: [], extra: [], different: [] };
  const unsure: RawPath[] = [];
  const note = (list: string[], path: RawPath, stats: Stats) => {
    if (list.length < MOST_DIFFERENCES) list.push(textOf(path) + (stats.isDirectory() ? '/' : ''));
    return false;
  };
  const matters = (path: RawPath) => !isProtected(path) && !TOOL_CACHE.test(path);
  await walk(ours, (path, stats) => {
    if (!matters(path)) return false;
    const other = statInside(theirs, path);
    if (!other) return note(found.missing, path, stats);
    if (stats.isDirectory() && other.isDirectory()) return true;
    // Each was pointed at its own copy, and kept the time of the original.
    if (Math.abs(stats.mtimeMs - other.mtimeMs) < 1 && stats.isFile() && mayBeRelocated(ours, path)) return false;
    const isAlike = stats.size === other.size && modeOf(stats) === modeOf(other) && stats.isFile() === other.isFile();
    if (!isAlike || (stats.isSymbolicLink() && !linkTarget(ours, path).equals(linkTarget(theirs, path))))
      return note(found.different, path, stats);
    if (stats.isFile() && Math.abs(stats.mtimeMs - other.mtimeMs) >= 1) unsure.push(path);
    return false;
  });
  await walk(
    theirs,
    (path, stats) => matters(path) && (statInside(ours, path) ? true : note(found.extra, path, stats)),
  );
  for (const path of unsure) {
    if (found.different.length < MOST_DIFFERENCES && !(await isSameFile([ours, theirs], path)))
      found.different.push(textOf(path));
  }
  return found;
}
