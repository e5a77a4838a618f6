import { NightjarError } from '#shared/base/errors';
import type { Accepted, SinceAccepted } from '#shared/domain/changes';
import { requireFolder } from '../../base/files/raw-files.ts';
import { listOf, nameOf, textOf } from '../../base/files/raw-paths.ts';
import { type Delta, isSame, readTree, splitRename } from '../../base/git/trees.ts';
import { changesOf, deltasBetween, pathsOf } from '../checkpoint/diff.ts';
import { type Context, writeState } from '../context.ts';
import type { AcceptOptions } from '../types.ts';
import { commitToBranch } from './branch.ts';
import { choose, reverted, type Taken } from './choice.ts';
import { planMerge } from './merge.ts';
import { carryOut } from './write.ts';

const INSTALL_COMMANDS = new Map([
  ['package-lock.json', 'npm install'],
  ['npm-shrinkwrap.json', 'npm install'],
  ['pnpm-lock.yaml', 'pnpm install'],
  ['yarn.lock', 'yarn install'],
  ['bun.lock', 'bun install'],
  ['bun.lockb', 'bun install'],
  ['deno.lock', 'deno install'],
  ['uv.lock', 'uv sync'],
  ['poetry.lock', 'poetry install'],
  ['pdm.lock', 'pdm sync'],
  ['Pipfile.lock', 'pipenv sync'],
  ['requirements.txt', 'pip install -r requirements.txt'],
  ['Cargo.lock', 'cargo fetch'],
  ['go.sum', 'go mod download'],
  ['Gemfile.lock', 'bundle install'],
  ['composer.lock', 'composer install'],
  ['mix.lock', 'mix deps.get'],
  ['pubspec.lock', 'dart pub get'],
  ['Podfile.lock', 'pod install'],
  ['packages.lock.json', 'dotnet restore'],
]);

const installReminders = (deltas: Delta[]): string[] =>
  deltas.flatMap(({ path, after }) => {
    const command = after && INSTALL_COMMANDS.get(nameOf(path));
    return command ? `${textOf(path)} changed: run \`${command}\` to bring your installed dependencies in line.` : [];
  });

/** What the folder took earlier and the run has since put back as it was at the start, so that no diff shows it. */
async function undone({ state, store, isOmitted }: Context, changed: Delta[], to: string, taken: Taken) {
  const skipped = new Set([...changed.flatMap(pathsOf), ...state.acceptedOutputs]);
  const earlier = [...taken].filter(([path]) => !skipped.has(path) && !isOmitted(path));
  if (!earlier.length) return [];
  const end = await readTree(store.git, to);
  return earlier
    .map(([path, version]) => ({ path, before: version ?? undefined, after: end.get(path) }))
    .filter(({ before, after }) => !isSame(before, after));
}

/** The run's changes, and the undoing of what the folder took earlier and the run no longer has. */
export async function changesToTake(context: Context, from: string, to: string, taken: Taken): Promise<Delta[]> {
  const { deltas } = await deltasBetween(context, from, to, '--find-renames');
  return [...deltas, ...(await undone(context, deltas, to, taken))];
}

export async function sinceAccepted(context: Context, from: string, to: string): Promise<SinceAccepted> {
  const taken = new Map(context.state.accepted);
  const { deltas } = await deltasBetween(context, from, to, '--find-renames');
  return {
    undone: await changesOf(context, await undone(context, deltas, to, taken)),
    reverted: (await reverted(context, deltas, taken)).map(({ path }) => textOf(path)),
  };
}

export async function accept(context: Context, from: string, to: string, options: AcceptOptions): Promise<Accepted> {
  const { spec, state, store } = context;
  const { paths, branch, isOtherFolder, onWriting } = options;
  if (spec.inPlace && branch === undefined) return { written: [], left: [], reminders: [] };
  requireFolder(spec.origin);
  const taken = new Map(branch === undefined && !isOtherFolder ? state.accepted : []);
  const all = await changesToTake(context, from, to, taken);
  const { deltas, outputs, putBack, ...behind } = await choose(context, all, paths, taken);
  const reminders = [...installReminders(deltas), ...behind.reminders];

  if (branch !== undefined) {
    const made = await commitToBranch(context, { from, deltas, branch }, options);
    return { ...made, ...behind, left: [...behind.left, ...made.left], reminders: [...reminders, ...made.reminders] };
  }
  const plan = await planMerge(store, spec.origin, deltas, taken);
  if (putBack.length > 0 && plan.writes.length + plan.removals.length + plan.conflicts.length === 0) {
    const advice = 'To take one again, choose it by name.';
    throw new NightjarError(
      'illegal',
      `Nothing was written: you accepted ${listOf(putBack)} and then put that back. ${advice}`,
    );
  }
  await carryOut(context, spec.origin, plan, onWriting);
  const theirs = new Map(deltas.map(({ path, after }) => [path, after]));
  const merged = plan.writes.filter(({ path, version }) => !isSame(version, theirs.get(path))).map(({ path }) => path);
  if (merged.length > 0) reminders.push(`Your own edits to ${listOf(merged)} are merged in. Run your checks again.`);
  for (const { path, after } of deltas.flatMap(splitRename)) taken.set(path, after ?? null);
  const acceptedOutputs = [...new Set([...state.acceptedOutputs, ...outputs])];
  await writeState(context, { ...state, accepted: [...taken], acceptedOutputs });
  return { written: [...plan.writes, ...plan.removals].map(({ path }) => textOf(path)).sort(), ...behind, reminders };
}
