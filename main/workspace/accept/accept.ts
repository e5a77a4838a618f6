import { NightjarError } from '#shared/base/errors';
import type { Accepted, Conflict, SinceAccepted, Take } from '#shared/domain/changes';
import { requireFolder, statInside } from '../../base/files/raw-files.ts';
import { listOf, nameOf, type RawPath, textOf } from '../../base/files/raw-paths.ts';
import { type Delta, isSame, readTree, splitRename } from '../../base/git/trees.ts';
import { changesOf, deltasBetween, pathsOf } from '../checkpoint/diff.ts';
import { type Context, type State, writeState } from '../context.ts';
import type { AcceptOptions } from '../types.ts';
import { commitToBranch } from './branch.ts';
import { choose, isAmong, reverted, type Taken, withheld } from './choice.ts';
import { type Clash, clashesIn } from './clashes.ts';
import { withHiddenTests } from './hidden-tests.ts';
import { planMerge } from './merge.ts';
import { planSettled } from './settle.ts';
import { describeClashes } from './sides.ts';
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

export const installReminders = (deltas: Delta[]): string[] =>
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
  const among = (versions: Taken) => deltas.filter((delta) => isAmong(versions, delta)).map(({ path }) => textOf(path));
  return {
    kept: among(new Map(context.state.kept)),
    taken: among(taken),
    undone: await changesOf(context, await undone(context, deltas, to, taken)),
    reverted: (await reverted(context, deltas, taken)).map(({ path }) => textOf(path)),
  };
}

/** A branch, or a folder other than that of earlier accepts, has taken nothing and turned nothing down. */
const seenFrom = (context: Context, { branch, isOtherFolder }: Partial<AcceptOptions>): Context =>
  branch === undefined && !isOtherFolder
    ? context
    : { ...context, state: { ...context.state, accepted: [], kept: [] } };

type Preview = Pick<AcceptOptions, 'paths' | 'isOtherFolder' | 'hiddenTests'>;

async function chosenForPreview(context: Context, from: string, to: string, paths?: string[]): Promise<Delta[]> {
  if (context.spec.inPlace) return [];
  const taken = new Map(context.state.accepted);
  const all = await changesToTake(context, from, to, taken);
  // Only a choice of paths can name ignored outputs, and finding those takes a scan of the whole copy.
  if (paths) return (await choose(context, all, paths, taken)).deltas;
  const held = await withheld(context, all, taken);
  return all.filter(({ path }) => !held.has(path));
}

/** What an accept into the folder would refuse. It writes nothing there. */
async function clashesOf(whole: Context, from: string, to: string, options: Preview): Promise<Clash[]> {
  const context = seenFrom(whole, options);
  const { spec, store } = context;
  if (!statInside(spec.origin, '')?.isDirectory()) return [];
  const chosen = await chosenForPreview(context, from, to, options.paths);
  const { own, tests, bases } = await withHiddenTests(context, from, chosen, options);
  const deltas = [...own, ...tests];
  const { conflicts } = await planMerge(store, spec.origin, deltas, bases);
  return (await clashesIn(spec.origin, deltas, conflicts, bases)).map((clash) => ({
    ...clash,
    isHiddenTest: clash.deltas.some((delta) => tests.includes(delta)),
  }));
}

export const conflictsOf = async (context: Context, from: string, to: string, options: Preview): Promise<Conflict[]> =>
  describeClashes(context, await clashesOf(context, from, to, options));

export const conflictingChanges = async (
  context: Context,
  from: string,
  to: string,
  options: Preview,
): Promise<string[]> =>
  (await clashesOf(context, from, to, options)).flatMap(({ deltas }) => deltas.map(({ path }) => textOf(path)));

/** The changes of which something was written, each under one name. */
function filesOf(deltas: Delta[], written: string[]): string[] {
  const isWritten = new Set(written);
  return deltas
    .filter((delta) => pathsOf(delta).some((path) => isWritten.has(textOf(path))))
    .map(({ path }) => textOf(path));
}

/** In place, the folder has the run's changes already. */
const NO_CHANGES = { deltas: [], outputs: [], putBack: [], left: [], reminders: [] };

export async function accept(whole: Context, from: string, to: string, options: AcceptOptions): Promise<Accepted> {
  const context = seenFrom(whole, options);
  const { spec, state } = context;
  const { paths, branch, hiddenTests } = options;
  const isThereAlready = spec.inPlace && branch === undefined;
  if (isThereAlready && !hiddenTests) return { written: [], left: [], reminders: [] };
  requireFolder(spec.origin);
  const taken = new Map(state.accepted);
  const {
    deltas: chosen,
    outputs,
    putBack,
    ...behind
  } = isThereAlready ? NO_CHANGES : await choose(context, await changesToTake(context, from, to, taken), paths, taken);
  const { own, tests, bases, left } = await withHiddenTests(context, from, chosen, options);
  const deltas = [...own, ...tests];
  const made =
    branch === undefined
      ? await intoFolder(context, whole.state, { own, tests, bases, outputs, putBack }, options)
      : await commitToBranch(context, { from, to, deltas, branch }, options);
  const isKept = new Set(made.kept);
  const added = tests.map(({ path }) => textOf(path)).filter((path) => made.written.includes(path));
  return {
    ...behind,
    ...made,
    files: filesOf(deltas, made.written),
    ...(added.length > 0 && { hiddenTests: added }),
    left: [...behind.left, ...made.left, ...left],
    reminders: [
      ...installReminders(deltas.filter(({ path }) => !isKept.has(textOf(path)))),
      ...behind.reminders,
      ...made.reminders,
    ],
  };
}

interface Chosen {
  own: Delta[];
  tests: Delta[];
  bases: Taken;
  outputs: RawPath[];
  putBack: RawPath[];
}

/** `stored` is the state as it is on disk, which stays in force until the folder has been written. */
async function intoFolder(
  context: Context,
  stored: State,
  { own, tests, bases, outputs, putBack }: Chosen,
  options: AcceptOptions,
): Promise<Accepted> {
  const { spec, state } = context;
  const [taken, kept] = [new Map(state.accepted), new Map(state.kept)];
  const deltas = [...own, ...tests];
  const { plan, settlements } = await planSettled({ ...context, state: stored }, deltas, bases, options);
  if (putBack.length > 0 && plan.writes.length + plan.removals.length + settlements.length === 0) {
    const advice = 'To take one again, choose it by name.';
    throw new NightjarError(
      'illegal',
      `Nothing was written: you accepted ${listOf(putBack)} and then put that back. ${advice}`,
    );
  }
  await writeState(context, { ...stored, settlements });
  await carryOut(context, spec.origin, plan, options.onWriting);

  const takes = new Map(settlements.flatMap(({ paths, take }) => paths.map((path) => [path, take])));
  for (const delta of own) {
    kept.delete(delta.path);
    if (takes.get(delta.path) === 'mine') kept.set(delta.path, delta.after ?? null);
    else for (const { path, after } of splitRename(delta)) taken.set(path, after ?? null);
  }
  const acceptedOutputs = [...new Set([...state.acceptedOutputs, ...outputs.filter((path) => taken.has(path))])];
  await writeState(context, {
    ...state,
    accepted: [...taken],
    kept: [...kept],
    acceptedOutputs,
    settlements,
    shown: [],
  });

  const theirs = new Map(deltas.map(({ path, after }) => [path, after]));
  const merged = plan.writes
    .filter(({ path, version }) => !takes.has(path) && !isSame(version, theirs.get(path)))
    .map(({ path }) => path);
  const settledBy = (take: Take) => settlements.filter((each) => each.take === take).map(({ path }) => textOf(path));
  return {
    written: [...plan.writes, ...plan.removals].map(({ path }) => textOf(path)).sort(),
    left: [],
    ...(settlements.length > 0 && { kept: settledBy('mine'), marked: settledBy('markers') }),
    reminders: merged.length > 0 ? [`Your own edits to ${listOf(merged)} are merged in. Run your checks again.`] : [],
  };
}
