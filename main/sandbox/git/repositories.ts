// Finds the git directory behind each work tree of the person's.
import { dirname, join, relative, resolve } from 'node:path';
import { isDirect, isWithin, lstat, realPath, rebase, smallText, toGuest } from '../../base/files/paths.ts';
import type { Shown } from '../history/history.ts';
import { workTreeIn } from '../rules/git.ts';
import type { BoundarySpec } from '../types.ts';

export interface Repository extends Shown {
  /** The work tree, from the workspace's root. */
  folder: string;
  /** Where in the git directory this work tree keeps its HEAD and index. It is empty, except in a linked worktree. */
  part: string;
  /** Its `.git` is a file that names the git directory, as in a submodule or a linked worktree. */
  isLinked: boolean;
}

/** A `.git` file can name any folder, so only those in `shown` count: commands may read them anyway. */
export function repositoriesOf({ workspace: { origin, root }, tracking }: BoundarySpec, shown: Shown[]): Repository[] {
  const submodules = shown
    .map(({ original, onDisk }) => resolve(original, workTreeIn(onDisk) ?? origin))
    .flatMap((path) => (isWithin(path, origin) ? toGuest(relative(origin, path)) : []));
  return [...new Set(['', ...submodules, ...(tracking?.().workTrees ?? [])])].sort().flatMap((folder): Repository[] => {
    const entry = join(root, folder, '.git');
    if (!isDirect(entry)) return [];
    const named = /^gitdir: (.+)/.exec(smallText(entry) ?? '')?.[1]?.trim();
    const gitDir = named ? realPath(rebase(resolve(origin, folder, named), origin, root)) : entry;
    if (!gitDir || !lstat(join(gitDir, 'HEAD'))) return [];
    const common = lstat(join(gitDir, 'commondir')) ? dirname(dirname(gitDir)) : gitDir;
    const found = shown.find(({ onDisk }) => onDisk === common);
    return found ? [{ ...found, folder, part: gitDir.slice(common.length + 1), isLinked: named !== undefined }] : [];
  });
}
