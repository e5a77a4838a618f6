// `git checkout`, `stash` and `clean` take the person's uncommitted work away along with the worker's own.
import { join } from 'node:path';
import { isWithin } from '../../base/files/paths.ts';
import { childOf, type RawPath, rawOf, textOf } from '../../base/files/raw-paths.ts';
import { gitAt } from '../../base/git/git.ts';
import { readTree, type Version } from '../../base/git/trees.ts';
import { type Context, repositoryTop, type Start } from '../context.ts';
import type { VersionedChange } from '../types.ts';

const committed = new WeakMap<Start, Promise<Map<RawPath, Version> | undefined>>();

/** The changes that make a file as it is in the starting commit, which it was not when the run began. */
export async function undoneUncommitted(context: Context, changes: VersionedChange[]): Promise<VersionedChange[]> {
  const { start, untrusted } = context;
  const head = start.repository?.head;
  if (!head || changes.length === 0) return [];
  // The repository may have moved, or lost that commit.
  const reading =
    committed.get(start) ??
    readTree(gitAt(join(repositoryTop(context), '.git'), untrusted), head).catch(() => undefined);
  committed.set(start, reading);
  const tree = await reading;
  const nested = start.indexes.flatMap(({ folder }) => textOf(folder) || []);
  return changes.filter(({ change, before, after }) => {
    if (!tree || before?.oid === after?.oid || nested.some((folder) => isWithin(change.path, folder))) return false;
    return after?.oid === tree.get(childOf(start.rules.prefix, rawOf(change.path)))?.oid;
  });
}
