import { basename, dirname, join, resolve } from 'node:path';
import { entriesIn, homeOf, isWithin, lstat, realPath, rebase, smallText } from '../../base/files/paths.ts';
import { topAbove } from '../../base/git/repository.ts';
import type { BoundarySpec } from '../types.ts';
import type { Rule } from './types.ts';

/** Where a submodule's git directory says that its files are. */
export const workTreeIn = (gitDir: string): string | undefined =>
  /^\s*worktree\s*=(.+)/m.exec(smallText(join(gitDir, 'config')) ?? '')?.[1]?.trim();

/** The other `objects` folders that a repository borrows from, one a line. */
export function alternatesOf(gitDir: string): string {
  const file = join(gitDir, 'objects/info/alternates');
  return (realPath(file) === file && smallText(file)) || '';
}

/**
 * The git directories outside a linked worktree or a submodule. A `.git` file can name any folder, so that folder has
 * to name the workspace in return.
 */
export function linkedGitDirs({ origin, root }: BoundarySpec['workspace']): string[] {
  const named = /^gitdir: (.+)/.exec(smallText(join(root, '.git')) ?? '')?.[1];
  const gitDir = named && realPath(resolve(origin, named.trim()));
  if (!gitDir || isWithin(gitDir, origin) || !lstat(join(gitDir, 'HEAD'))) return [];
  const leadsTo = (text: string | undefined) => text && realPath(resolve(gitDir, text.trim()));
  if (leadsTo(smallText(join(gitDir, 'gitdir'))) === join(origin, '.git')) {
    const common = dirname(dirname(gitDir));
    return leadsTo(smallText(join(gitDir, 'commondir'))) === common && lstat(join(common, 'objects')) ? [common] : [];
  }
  return leadsTo(workTreeIn(gitDir)) === origin ? [gitDir] : [];
}

export const GITS_OWN =
  /^(\w*HEAD|config(\.worktree)?|(shared)?index(\.\w+)?|objects|refs|packed-refs|reftable|shallow|info|logs|hooks|modules|worktrees|lfs)$/;

/** People keep their worktrees, and a `.env` that these share, inside a bare repository. */
export const keptInGitDir = (gitDir: string): string[] =>
  basename(gitDir) === '.git'
    ? []
    : entriesIn(gitDir).flatMap(({ name }) => (GITS_OWN.test(name) ? [] : join(gitDir, name)));

/** The repository of which the workspace is only a part. One for the home folder's dotfiles does not count. */
function repositoryAbove({ workspace: { origin }, env }: BoundarySpec): string | undefined {
  const top = topAbove(origin);
  return top && top !== origin && !isWithin(realPath(homeOf(env)) ?? '', top) ? top : undefined;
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

const partOfRepository = (top: string) =>
  `The workspace is a part of the repository ${top}, whose git and other files, such as a shared node_modules, ` +
  "are hidden. To open them, add that folder to the profile's `read`.";

const borrowing = (lender: string) =>
  `The repository borrows objects from ${lender}, which is hidden, so git cannot read its history in the sandbox. ` +
  "Add that folder to the profile's `read`, or run `git repack -a` and delete `objects/info/alternates`.";

/** Every repository that commands can read, named as they see it. `found` are the workspace's own. */
export function findRepositories(
  spec: BoundarySpec,
  { rules, top, readable }: { rules: Rule[]; top: string; readable(path: string): boolean },
  found: { gitConfigs: string[]; madeByRun: string[] },
): { configs: string[]; personsDirs: string[]; advice: string[] } {
  const above = repositoryAbove(spec);
  const isAboveOpen = above !== undefined && readable(join(above, '.git'));
  const linked = rules.filter(({ why }) => why === 'git').map(({ path }) => path);
  const outside = [...linked, ...(isAboveOpen ? [join(above, '.git')] : [])].flatMap(gitConfigsIn);
  const placed = (configs: string[]) => [...configs.map((path) => join(top, path)), ...outside];
  const notMadeByRun = found.gitConfigs.filter((path) => !found.madeByRun.includes(path));
  const gitDir = linked[0] ?? join(top, '.git');
  const lenders = (alternatesOf(rebase(gitDir, top, spec.workspace.root)).match(/^[^#\n].*/gm) ?? [])
    .map((line) => resolve(gitDir, 'objects', line))
    .filter((lender) => !readable(lender));
  return {
    configs: placed(found.gitConfigs),
    personsDirs: placed(notMadeByRun).map((path) => dirname(path)),
    advice: [...(above && !isAboveOpen ? [partOfRepository(above)] : []), ...lenders.map(borrowing)],
  };
}
