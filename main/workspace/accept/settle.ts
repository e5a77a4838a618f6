// Turns the person's choice for each conflict into what is written.
import { NightjarError } from '#shared/base/errors';
import type { Resolution, Take } from '#shared/domain/changes';
import { ancestorsOf, listOf, type RawPath, textOf } from '../../base/files/raw-paths.ts';
import { type Delta, isSame, type Version } from '../../base/git/trees.ts';
import { pathsOf } from '../checkpoint/diff.ts';
import { mergeWithMarkers, writeBlob } from '../checkpoint/store.ts';
import { type Context, type Settlement, writeState } from '../context.ts';
import { nameOf, type Taken } from './choice.ts';
import { type Clash, clashesIn } from './clashes.ts';
import { planMerge, versionOnDisk } from './merge.ts';
import { sideInStore, sideOnDisk } from './sides.ts';
import { conflictIn } from './write.ts';

const cannot = ({ path }: Clash, why: string) =>
  new NightjarError('bad-input', `Nothing was written: ${textOf(path)} ${why}.`);

/** The files that the run would write there, or else the one that it would remove. */
function namesOf({ path, deltas }: Clash): RawPath[] {
  const written = deltas.flatMap((delta) => (delta.after ? delta.path : []));
  return written.length > 0 ? written : [path];
}

async function withMarkers(context: Context, clash: Clash): Promise<Version> {
  const { at = '', mine, base, run } = clash.pair ?? {};
  const ours = mine && sideOnDisk(context.spec.origin, at, mine).text;
  const theirs = run && (await sideInStore(context, run)).text;
  if (!mine || !run || !ours || !theirs)
    throw cannot(clash, 'cannot have markers, which need a text file on both sides');
  // Git gives the markers CRLF only if the base has it too, so a file without a base gets a line that neither side has.
  const start = (base && (await sideInStore(context, base)).text) ?? Buffer.from('\x01\r\n');
  const oid = await writeBlob(context.store, await mergeWithMarkers(context.store, ours, start, theirs));
  return { mode: run.mode === base?.mode ? mine.mode : run.mode, oid };
}

/** Each delta begins at the very version that the person saw, so no other can be replaced. */
async function settlementOf(context: Context, clash: Clash, take: Take): Promise<Settlement> {
  const { path, mine, deltas } = clash;
  const settled = { path, take, paths: deltas.map((delta) => delta.path) };
  if (take === 'mine') return { ...settled, deltas: [] };
  if (!clash.isReplaceable) throw cannot(clash, 'holds what Nightjar does not replace. Move it away first');
  const wanted = new Map(deltas.map((delta) => [delta.path, delta.after]));
  if (take === 'markers') wanted.set(path, await withMarkers(context, clash));
  const names = [...new Set([...mine.keys(), ...wanted.keys()])];
  return { ...settled, deltas: names.map((name) => ({ path: name, before: mine.get(name), after: wanted.get(name) })) };
}

/** For each clash, the resolution that names it, or else the nearest folder above it. */
function matched(context: Context, clashes: Clash[], resolutions: Resolution[]) {
  const byName = new Map<string, Resolution>();
  for (const resolution of resolutions) {
    const name = textOf(nameOf(context, resolution.path));
    if ((byName.get(name) ?? resolution).take !== resolution.take)
      throw new NightjarError('bad-input', `Make only one choice for ${name || '.'}.`);
    byName.set(name, resolution);
  }
  const unused = new Set(byName.keys());
  const chosen = clashes.map((clash) => {
    const names = [clash.path, ...clash.deltas.flatMap(pathsOf), ...ancestorsOf(clash.path).reverse(), ''].map(textOf);
    for (const name of names) unused.delete(name);
    return { clash, resolution: names.map((name) => byName.get(name)).find(Boolean) };
  });
  return { chosen, unused: [...unused].map((name) => name || '.') };
}

async function settlementsOf(context: Context, clashes: Clash[], resolutions: Resolution[]): Promise<Settlement[]> {
  const { spec, state } = context;
  const { chosen, unused } = matched(context, clashes, resolutions);
  const shown = new Map(state.shown);
  const open = chosen.filter(
    ({ clash, resolution }) => !resolution || (resolution.seen ?? shown.get(clash.path)) !== clash.seen,
  );
  if (open.length > 0) {
    const unseen = open.filter(({ resolution }) => resolution).map(({ clash }) => clash.path);
    for (const { path, seen } of clashes) shown.set(path, seen);
    await writeState(context, { ...state, shown: [...shown] });
    const more = unseen.length > 0 ? ` You have not seen ${listOf(unseen)} as it is now. Look, and choose again.` : '';
    throw conflictIn(
      spec.origin,
      open.flatMap(({ clash }) => namesOf(clash)),
      more,
    );
  }
  if (unused.length > 0)
    throw new NightjarError(
      'conflict',
      `Nothing was written: you chose a side for ${unused.join(', ')}, where there is no conflict now.`,
    );
  const settlements: Settlement[] = [];
  for (const { clash, resolution } of chosen)
    settlements.push(await settlementOf(context, clash, resolution?.take ?? 'mine'));
  return settlements;
}

/** Those of an accept that was cut short, where each file is still as the person saw it, or has been written. */
async function stillStanding({ spec, state }: Context, deltas: Delta[]): Promise<Settlement[]> {
  const chosen = new Set(deltas.map(({ path }) => path));
  async function stands({ path, before, after }: Delta): Promise<boolean> {
    const now = await versionOnDisk(spec.origin, path);
    return isSame(now, before) || isSame(now, after);
  }
  const found: Settlement[] = [];
  for (const each of state.settlements ?? []) {
    if (each.paths.every((path) => chosen.has(path)) && (await Promise.all(each.deltas.map(stands))).every(Boolean))
      found.push(each);
  }
  return found;
}

/** Plans a merge into the person's folder. It fails unless each conflict has a choice that was made on what is there now. */
export async function planSettled(
  context: Context,
  deltas: Delta[],
  taken: Taken,
  { resolutions = [], isFinishing }: { resolutions?: Resolution[]; isFinishing?: boolean },
) {
  const { spec, store } = context;
  const without = (settlements: Settlement[]) => {
    const settled = new Set(settlements.flatMap(({ paths }) => paths));
    return deltas.filter(({ path }) => !settled.has(path));
  };
  const earlier = isFinishing ? await stillStanding(context, deltas) : [];
  const plan = await planMerge(store, spec.origin, without(earlier), taken);
  const clashes = await clashesIn(spec.origin, without(earlier), plan.conflicts, taken);
  const settlements = [...earlier, ...(await settlementsOf(context, clashes, resolutions))];
  if (settlements.length === 0) return { plan, settlements };
  const all = [...without(settlements), ...settlements.flatMap((each) => each.deltas)];
  return { plan: await planMerge(store, spec.origin, all, taken), settlements };
}
