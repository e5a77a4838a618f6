import { rmSync } from 'node:fs';
import type { Reverted } from '#shared/domain/changes';
import { obstacleTo, regainAccess, removeTree, statInside } from '../../base/files/raw-files.ts';
import { ancestorsOf, onDisk, parentOf, rawOf, textOf } from '../../base/files/raw-paths.ts';
import { type Delta, readTree } from '../../base/git/trees.ts';
import { planMerge } from '../accept/merge.ts';
import { carryOut } from '../accept/write.ts';
import { type Context, requireFiles } from '../context.ts';
import { deltasBetween } from './diff.ts';

/** A worker must not be able to keep a file from being restored or forked by taking its permissions away. */
export async function snapshotWithAccess({ spec, root, checkpoints, counts }: Context): Promise<string> {
  const tried = new Set<string>();
  while (true) {
    const tree = await checkpoints.snapshot(counts);
    const closed = checkpoints.skipped().filter(({ path, reason }) => reason === 'unreadable' && !tried.has(path));
    if (spec.inPlace || !closed.length) return tree;
    for (const { path } of closed) {
      tried.add(path);
      regainAccess(root, path);
    }
  }
}

/** A snapshot holds an old version of a file that has grown too large, so such a file is treated as being in the way. */
async function withTooLarge({ checkpoints, store }: Context, deltas: Delta[], checkpoint: string): Promise<Delta[]> {
  const large = new Set(checkpoints.skipped().map(({ path }) => path));
  if (!large.size) return deltas;
  const wanted = await readTree(store.git, checkpoint);
  const replaced = [...large].filter((path) => wanted.has(path) || deltas.some((delta) => delta.path === path));
  return [
    ...deltas.filter(({ path }) => !large.has(path)),
    ...replaced.map((path) => ({ path, after: wanted.get(path) })),
  ];
}

/** In a private copy, what stands in the way and is in no checkpoint, such as a FIFO or ignored files, can simply go. */
async function clearTheWay({ root }: Context, deltas: Delta[]): Promise<void> {
  for (const folder of new Set(['', ...deltas.map(({ path }) => parentOf(path))])) {
    for (const path of [...ancestorsOf(folder), folder]) regainAccess(root, path);
  }
  for (const { path } of deltas.filter(({ before }) => !before)) {
    const obstacle = obstacleTo(root, path) ?? path;
    if (statInside(root, obstacle)?.isDirectory()) await removeTree(`${root}/${textOf(obstacle)}`);
    else rmSync(onDisk(root, obstacle), { force: true });
  }
}

/** Makes these paths of a throwaway folder as they are in a checkpoint, whatever is there now. */
export async function overwrite(context: Context, checkpoint: string, paths: string[]): Promise<void> {
  if (paths.length === 0) return;
  const tree = [...(await readTree(context.store.git, checkpoint))];
  const versions = new Map(tree.map(([path, after]): [string, Delta] => [textOf(path), { path, after }]));
  const deltas = paths.map((path) => versions.get(path) ?? { path: rawOf(path) });
  await clearTheWay(
    context,
    deltas.filter(({ path, after }) => after || statInside(context.root, path)),
  );
  await carryOut(context, context.root, await planMerge(context.store, context.root, deltas));
}

/** Makes the files as they were in a checkpoint. No boundary may be running. */
export async function restore(context: Context, checkpoint: string): Promise<void> {
  requireFiles(context);
  let { deltas } = await deltasBetween(context, await snapshotWithAccess(context), checkpoint);
  if (!context.spec.inPlace) deltas = await withTooLarge(context, deltas, checkpoint);
  if (!context.spec.inPlace) await clearTheWay(context, deltas);
  await carryOut(context, context.root, await planMerge(context.store, context.root, deltas));
}

/** Undoes what changed between two checkpoints and keeps what changed since, as a rewind in place must. */
export async function revert(context: Context, from: string, to: string, { preview = false } = {}): Promise<Reverted> {
  requireFiles(context);
  const { deltas } = await deltasBetween(context, to, from, '--find-renames');
  const plan = await planMerge(context.store, context.root, deltas);
  if (!preview) await carryOut(context, context.root, plan);
  return {
    written: plan.writes.map(({ path }) => textOf(path)).sort(),
    removed: plan.removals.map(({ path }) => textOf(path)).sort(),
    conflicts: plan.conflicts.map(textOf).sort(),
  };
}
