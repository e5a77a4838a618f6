import type { AcceptChoice, Accepted, FileChange } from '#shared/changes';
import { commitToBranch } from './branch.ts';
import { choose } from './choice.ts';
import { type Context, writeState } from './context.ts';
import { changesOf, deltasBetween, pathsOf } from './diff.ts';
import { requireFolder } from './files.ts';
import { planMerge } from './merge.ts';
import { nameOf, textOf } from './paths.ts';
import { type Delta, isSame, readTree, splitRename } from './trees.ts';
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
async function undone({ state, store, isOmitted }: Context, changed: Delta[], to: string): Promise<Delta[]> {
  const skipped = new Set([...changed.flatMap(pathsOf), ...state.acceptedOutputs]);
  const earlier = state.accepted.filter(([path]) => !skipped.has(path) && !isOmitted(path));
  if (!earlier.length) return [];
  const end = await readTree(store.git, to);
  return earlier
    .map(([path, version]) => ({ path, before: version ?? undefined, after: end.get(path) }))
    .filter(({ before, after }) => !isSame(before, after));
}

export async function undoneBetween(context: Context, from: string, to: string): Promise<FileChange[]> {
  const { deltas } = await deltasBetween(context, from, to);
  return changesOf(context, await undone(context, deltas, to));
}

export async function accept(
  context: Context,
  from: string,
  to: string,
  { paths, branch, message }: AcceptChoice & { message: string },
): Promise<Accepted> {
  const { spec, state, store } = context;
  if (spec.inPlace && branch === undefined) return { written: [], left: [], reminders: [] };
  requireFolder(spec.origin);
  const taken = new Map(branch === undefined ? state.accepted : []);
  const { deltas: changed } = await deltasBetween(context, from, to, '--find-renames');
  const all = branch === undefined ? [...changed, ...(await undone(context, changed, to))] : changed;
  const { deltas, outputs, ...behind } = await choose(context, all, paths, taken);
  const reminders = installReminders(deltas);

  if (branch !== undefined) {
    const made = await commitToBranch(context, deltas, branch, message);
    return { ...made, ...behind, left: [...behind.left, ...made.left], reminders: [...reminders, ...made.reminders] };
  }
  const plan = await planMerge(store, spec.origin, deltas, taken);
  await carryOut(context, spec.origin, plan);
  for (const { path, after } of deltas.flatMap(splitRename)) taken.set(path, after ?? null);
  const acceptedOutputs = [...new Set([...state.acceptedOutputs, ...outputs])];
  await writeState(context, { ...state, accepted: [...taken], acceptedOutputs });
  return { written: [...plan.writes, ...plan.removals].map(({ path }) => textOf(path)).sort(), ...behind, reminders };
}
