// The hidden tests as new files beside the run's changes. They are in no checkpoint, and never count as taken, so no
// later accept takes them back.
import { rmdirSync } from 'node:fs';
import type { Accepted } from '#shared/domain/changes';
import { attempt } from '../../base/attempt.ts';
import { isWithin } from '../../base/files/paths.ts';
import { statInside } from '../../base/files/raw-files.ts';
import { ancestorsOf, childOf, onDisk, type RawPath, rawOf, textOf } from '../../base/files/raw-paths.ts';
import { type Delta, isSame, modeOf, readTree } from '../../base/git/trees.ts';
import { pathsOf } from '../checkpoint/diff.ts';
import { overwrite } from '../checkpoint/restore.ts';
import { writeBlob } from '../checkpoint/store.ts';
import type { Context } from '../context.ts';
import type { AcceptOptions } from '../types.ts';
import { isAmong, type Taken } from './choice.ts';
import { heldBackIn } from './held-back.ts';

const REASONS = {
  barred: 'The hidden test has a path that is hidden or can run by itself. Copy it from the review.',
  run: 'The run changed that path too, so its hidden test was not added. Add the hidden tests again to choose between the two.',
  branch: 'The branch has another file there, so its hidden test was not added. Add the hidden tests to the folder.',
};

/** A hidden test's path begins at the chosen folder. */
export const placeOfTest = ({ spec }: Context, path: string): RawPath => childOf(rawOf(spec.folder ?? ''), rawOf(path));

const overlap = (a: RawPath, b: RawPath) => isWithin(a, b) || isWithin(b, a);

/**
 * Adds the hidden tests to the chosen changes. They have no base, so whatever the folder holds at such a path is a
 * conflict. `bases` is `taken` without those paths.
 */
export async function withHiddenTests(
  context: Context,
  from: string,
  chosen: Delta[],
  { hiddenTests = {}, branch }: Pick<AcceptOptions, 'hiddenTests' | 'branch'>,
) {
  const taken: Taken = new Map(context.state.accepted);
  const all: Delta[] = [];
  for (const [path, text] of Object.entries(hiddenTests)) {
    const mode = modeOf({ mode: text.startsWith('#!') ? 0o755 : 0o644 });
    all.push({
      path: placeOfTest(context, path),
      after: { mode, oid: await writeBlob(context.store, Buffer.from(text)) },
    });
  }
  const held = await heldBackIn(context, all);
  const onBranch = branch === undefined || all.length === 0 ? [] : [...(await readTree(context.store.git, from))];
  const others = [
    ...chosen.filter((delta) => !isAmong(taken, delta)),
    ...onBranch.map(([path, after]) => ({ path, after })),
  ];
  const touches = (test: Delta) => (delta: Delta) => pathsOf(delta).some((path) => overlap(path, test.path));

  const tests: Delta[] = [];
  const left: Accepted['left'] = [];
  for (const test of all) {
    const there = others.find(touches(test));
    const leave = (reason: string) => left.push({ path: textOf(test.path), reason });
    if (held.has(test.path) || context.isOmitted(test.path)) leave(REASONS.barred);
    else if (!there) tests.push(test);
    else if (there.path !== test.path || !isSame(there.after, test.after))
      leave(branch === undefined ? REASONS.run : REASONS.branch);
  }
  const own = chosen.filter((delta) => !tests.some((test) => touches(test)(delta)));
  const bases: Taken = new Map([...taken].filter(([path]) => !tests.some((test) => test.path === path)));
  return { own, tests, bases, left };
}

/** Makes these files of a delivery as they are in the checkpoint, and leaves no folder that was there only for them. */
export async function takeOutOf(delivery: Context, run: Context, checkpoint: string, paths: RawPath[]): Promise<void> {
  await overwrite(delivery, checkpoint, paths.map(textOf));
  for (const folder of paths.flatMap((path) => ancestorsOf(path).reverse())) {
    const isOnlyThere = statInside(delivery.root, folder)?.isDirectory() && !statInside(run.root, folder);
    if (isOnlyThere) attempt(() => rmdirSync(onDisk(delivery.root, folder)));
  }
}
