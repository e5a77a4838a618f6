// Adding to a branch that the same run made.
import { childOf, type RawPath, textOf } from '../../base/files/raw-paths.ts';
import type { Repository } from '../../base/git/repository.ts';
import { type Delta, isSame, readTree } from '../../base/git/trees.ts';
import { deltasBetween } from '../checkpoint/diff.ts';
import type { Context } from '../context.ts';

/** The paths at which two commits differ, from the top of the repository. */
export async function differing({ git }: Repository, from: string | undefined, to: string): Promise<Set<RawPath>> {
  const [before, after] = [from ? await readTree(git, from) : undefined, await readTree(git, to)];
  const paths = [...(before?.keys() ?? []), ...after.keys()];
  return new Set(paths.filter((path) => !isSame(before?.get(path), after.get(path))));
}

/** What the branch took from these checkpoints and the run has since undone, as changes that put it back. */
export async function undoneOn(
  context: Context,
  onBranch: Set<RawPath>,
  { from, to, checkpoints }: { from: string; to: string; checkpoints: string[] },
): Promise<Delta[]> {
  const changed = new Set((await deltasBetween(context, from, to)).deltas.map(({ path }) => path));
  const undone = new Map<RawPath, Delta>();
  for (const checkpoint of new Set(checkpoints))
    for (const { path, before } of (await deltasBetween(context, from, checkpoint)).deltas)
      if (!changed.has(path) && onBranch.has(childOf(context.start.rules.prefix, path)))
        undone.set(path, { path, before, after: before });
  return [...undone.values()];
}

/** Those of the run's `shown` paths that are among these of the repository. */
export function among({ start }: Context, shown: string[], paths: Set<RawPath>): string[] {
  const texts = new Set([...paths].map(textOf));
  return shown.filter((path) => texts.has(childOf(textOf(start.rules.prefix), path)));
}
