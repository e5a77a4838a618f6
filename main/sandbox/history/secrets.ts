// What is hidden, in the terms of one repository.
import { readFileSync } from 'node:fs';
import { basename, dirname } from 'node:path';
import { isEnvName } from '#shared/credentials';
import { type Hiding, pathsInside } from '../../workspace/hiding.ts';
import { topAbove } from '../../workspace/repository.ts';
import type { Rule } from '../access.ts';
import { lstat, realPath, within } from '../paths.ts';
import { attempt } from '../system-error.ts';

/** Its paths are relative to the top of the repository. */
export interface Secrets extends Hiding {
  /** The hidden files as they are now. One that was staged and unstaged is an object that nothing names. */
  files: { name: string; bytes: Buffer }[];
}

const MAX_HASHED_BYTES = 1 << 24;

function topsBetween(origin: string, path: string): string[] {
  const top = path === origin ? undefined : topAbove(dirname(path));
  return top && within(origin, top) ? [top, ...topsBetween(origin, top)] : [];
}

/** `linked` is the workspace, if it is a linked worktree: its files have their history where another folder's have. */
export function secretsOf(rules: Rule[], files: string[], top: string, linked?: string): Secrets {
  const names = (paths: string[]) =>
    paths.flatMap((path) =>
      [top, ...(linked ? topsBetween(linked, path) : [])].flatMap((folder) => pathsInside(folder, [path])),
    );
  const chosen = rules.filter(({ why }) => why === 'profile');
  const [closed, exposed] = [true, false].map((isClosed) =>
    chosen.filter(({ access }) => (access === 'none') === isClosed).map(({ path }) => path),
  ) as [string[], string[]];
  const hidden = files.filter((path) => !exposed.includes(path));
  return {
    hidden: names([...closed, ...hidden.filter((path) => !isEnvName(basename(path)) && !lstat(path)?.isSocket())]),
    exposed: names(exposed),
    files: hidden.flatMap((path) => {
      const stats = realPath(path) === path ? lstat(path) : undefined;
      const bytes = stats?.isFile() && stats.size < MAX_HASHED_BYTES && attempt(() => readFileSync(path));
      return bytes ? [{ name: basename(path), bytes }] : [];
    }),
  };
}
