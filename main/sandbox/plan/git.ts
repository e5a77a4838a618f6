import { dirname, join, resolve } from 'node:path';
import { topAbove } from '../../workspace/repository.ts';
import { entriesIn, homeOf, lstat, realPath, smallText, within } from '../paths.ts';
import type { BoundarySpec } from '../types.ts';

/** Where a submodule's git directory says that its files are. */
export const workTreeIn = (gitDir: string): string | undefined =>
  /^\s*worktree\s*=(.+)/m.exec(smallText(join(gitDir, 'config')) ?? '')?.[1]?.trim();

/**
 * The git directories outside a linked worktree or a submodule. A `.git` file can name any folder, so that folder has
 * to name the workspace in return.
 */
export function linkedGitDirs({ origin, root }: BoundarySpec['workspace']): string[] {
  const named = /^gitdir: (.+)/.exec(smallText(join(root, '.git')) ?? '')?.[1];
  const gitDir = named && realPath(resolve(origin, named.trim()));
  if (!gitDir || within(origin, gitDir) || !lstat(join(gitDir, 'HEAD'))) return [];
  const leadsTo = (text: string | undefined) => text && realPath(resolve(gitDir, text.trim()));
  if (leadsTo(smallText(join(gitDir, 'gitdir'))) === join(origin, '.git')) {
    const common = dirname(dirname(gitDir));
    return leadsTo(smallText(join(gitDir, 'commondir'))) === common && lstat(join(common, 'objects')) ? [common] : [];
  }
  return leadsTo(workTreeIn(gitDir)) === origin ? [gitDir] : [];
}

/** The repository of which the workspace is only a part. One for the home folder's dotfiles does not count. */
export function repositoryAbove({ workspace: { origin }, env }: BoundarySpec): string | undefined {
  const top = topAbove(origin);
  return top && top !== origin && !within(top, realPath(homeOf(env)) ?? '') ? top : undefined;
}

/** The configuration files that a git directory may have: its own, its submodules' and its worktrees'. */
export function gitConfigsIn(folder: string): string[] {
  const entries = entriesIn(folder);
  // A submodule's name may have slashes, so the folders between are searched too.
  const isGitDir = entries.some(({ name }) => name === 'HEAD');
  return entries.flatMap((entry) => {
    const path = join(folder, entry.name);
    if (!entry.isDirectory()) return /^config(\.worktree)?$/.test(entry.name) ? [path] : [];
    return !isGitDir || ['modules', 'worktrees'].includes(entry.name) ? gitConfigsIn(path) : [];
  });
}
