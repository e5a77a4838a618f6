// Sorts the paths that would not merge into the separate decisions that a person has to make.
import type { Stats } from 'node:fs';
import { digestOf } from '../../base/digest.ts';
import { obstacleTo, statOf, walk } from '../../base/files/raw-files.ts';
import { ancestorsOf, type RawPath } from '../../base/files/raw-paths.ts';
import { type Delta, isSame, type Version } from '../../base/git/trees.ts';
import { pathsOf } from '../checkpoint/diff.ts';
import { isProtected } from '../copy/hiding.ts';
import type { Taken } from './choice.ts';
import { versionOnDisk } from './merge.ts';

/** No more of the person's files than can be named to them are given up in one choice. */
export const MOST_REPLACED = 50;

export interface Clash {
  path: RawPath;
  /** The run's changes that need the same places, and so stand or fall together. */
  deltas: Delta[];
  /** The person's files in those places. One that is special, unreadable or git's own has no version. */
  mine: Map<RawPath, Version | undefined>;
  /** Whether those files may be given up. */
  isReplaceable: boolean;
  /** Where it is one file against one file. `at` is the name that the person's has, or had. */
  pair?: { at: RawPath; mine?: Version; base?: Version; run?: Version };
  seen: string;
  isHiddenTest?: boolean;
}

async function filesIn(root: string, places: RawPath[], deltas: Delta[]): Promise<Clash['mine']> {
  const written = new Set(deltas.flatMap(({ path, after }) => (after ? path : [])));
  const found = new Set<RawPath>();
  const note = (path: RawPath) => void found.add(path);
  const visit = (path: RawPath, stats: Stats) => {
    if (!stats.isDirectory() || isProtected(path)) note(path);
    return found.size <= MOST_REPLACED && !isProtected(path);
  };
  for (const place of places.filter((each) => obstacleTo(root, each) === undefined)) {
    const stats = statOf(root, place);
    if (stats === 'unreadable' || stats?.isDirectory() === false) note(place);
    else if (stats && written.has(place)) await walk(root, visit, { from: place, onUnreadable: note });
  }
  const files: Clash['mine'] = new Map();
  for (const path of [...found].sort().slice(0, MOST_REPLACED + 1))
    files.set(path, isProtected(path) ? undefined : await versionOnDisk(root, path));
  return files;
}

function pairOf({ path, oldPath, before, after }: Delta, mine: Clash['mine'], taken: Taken): Clash['pair'] {
  const baseOf = (name: RawPath) =>
    taken.has(name) ? (taken.get(name) ?? undefined) : name === (oldPath ?? path) ? before : undefined;
  const at = mine.has(path) ? path : (oldPath ?? path);
  const isAlone = [...mine].every(
    ([name, version]) => name === at || (name === oldPath && isSame(version, baseOf(name))),
  );
  return isAlone ? { at, mine: mine.get(at), base: baseOf(at), run: after } : undefined;
}

/** `conflicts` are those of the plan that `planMerge` made of `deltas` for the folder `root`. */
export async function clashesIn(root: string, deltas: Delta[], conflicts: RawPath[], taken: Taken): Promise<Clash[]> {
  if (conflicts.length === 0) return [];
  const placesOf = (delta: Delta) => [
    ...pathsOf(delta),
    ...[(delta.after && obstacleTo(root, delta.path)) ?? []].flat(),
  ];
  const [at, below] = [new Map<RawPath, Delta[]>(), new Map<RawPath, Delta[]>()];
  for (const delta of deltas) {
    const add = (index: typeof at, place: RawPath) => index.get(place)?.push(delta) ?? index.set(place, [delta]);
    for (const place of placesOf(delta)) {
      add(at, place);
      for (const folder of ancestorsOf(place)) add(below, folder);
    }
  }

  const clashes: Clash[] = [];
  const grouped = new Set<RawPath>();
  for (const conflict of conflicts) {
    if (grouped.has(conflict)) continue;
    const [places, members] = [new Set([conflict]), new Set<Delta>()];
    // The loop also visits the places that it adds.
    for (const place of places) {
      grouped.add(place);
      for (const folder of ancestorsOf(place)) if (at.has(folder)) places.add(folder);
      for (const delta of [...(at.get(place) ?? []), ...(below.get(place) ?? [])]) {
        if (!members.has(delta)) for (const each of placesOf(delta)) places.add(each);
        members.add(delta);
      }
    }
    const group = [...members].sort((a, b) => (a.path < b.path ? -1 : 1));
    const only = group.length === 1 ? group[0] : undefined;
    const inner = only?.path ?? conflict;
    const mine = await filesIn(root, [...places], group);
    clashes.push({
      path: ancestorsOf(inner).find((folder) => places.has(folder)) ?? inner,
      deltas: group,
      mine,
      isReplaceable: mine.size <= MOST_REPLACED && [...mine.values()].every(Boolean),
      pair: only && pairOf(only, mine, taken),
      seen: digestOf([[...mine], group.map(({ path, oldPath, after }) => [path, oldPath, after])]),
    });
  }
  return clashes.sort((a, b) => (a.path < b.path ? -1 : 1));
}
