// What is hidden, in the terms of one repository.
import { readFileSync } from 'node:fs';
import { basename, dirname } from 'node:path';
import { isEnvName } from '#shared/domain/credentials';
import { attempt } from '../../base/attempt.ts';
import { isWithin, lstat, realPath } from '../../base/files/paths.ts';
import { topAbove } from '../../base/git/repository.ts';
import { type Hiding, pathsInside } from '../../workspace/copy/hiding.ts';
import type { Rule } from '../rules/types.ts';

/** Its paths are relative to the top of the repository. */
export interface Secrets extends Hiding {
  /** The hidden files as they are now. One that was staged and unstaged is an object that nothing names. */
  files: { name: string; bytes: Buffer }[];
}

const MAX_HASHED_BYTES = 1 << 24;

function topsBetween(origin: string, path: string): string[] {
  const top = path === origin ? undefined : topAbove(dirname(path));
  return top && isWithin(top, origin) ? [top, ...topsBetween(origin, top)] : [];
}

/** `linked` is the workspace, if it is a linked worktree: its files' history is in the main checkout's repository. */
export function secretsOf(rules: Rule[], files: string[], top: string, linked?: string): Secrets {
  const names = (paths: string[]) =>
    paths.flatMap((path) =>
      [top, ...(linked ? topsBetween(linked, path) : [])].flatMap((folder) => pathsInside(folder, [path])),
    );
  const chosen = rules.filter(({ why }) => why === 'profile');
  const closed = chosen.filter(({ access }) => access === 'none').map(({ path }) => path);
  const exposed = chosen.filter(({ access }) => access !== 'none').map(({ path }) => path);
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
