import { isWithin } from '../../base/files/paths.ts';
import { type RawPath, textOf } from '../../base/files/raw-paths.ts';
import type { Context } from '../context.ts';
import type { Tracking } from '../types.ts';
import { pathsInside } from './hiding.ts';

export function trackingOf(context: Context): Tracking {
  const { spec, start } = context;
  const excluded = spec.inPlace ? [] : pathsInside(spec.origin, spec.exclude);
  const isAbsent = (path: RawPath) => context.isHidden(path) || excluded.some((folder) => isWithin(path, folder));
  const { prefix, tracked } = start.rules;
  return {
    workTrees: start.indexes.map(({ folder }) => textOf(folder)),
    absent: tracked.map((path) => (prefix ? path.slice(prefix.length + 1) : path)).filter(isAbsent),
    emptySubmodules: start.emptySubmodules,
  };
}
