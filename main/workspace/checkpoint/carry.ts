import type { Carried } from '#shared/domain/changes';
import { ancestorsOf, textOf } from '../../base/files/raw-paths.ts';
import { type Delta, isSame, removalsFirst, writeTree } from '../../base/git/trees.ts';
import { mergeVersions } from '../accept/merge.ts';
import type { Context } from '../context.ts';
import { deltasBetween } from './diff.ts';

/** What some checkpoints would be, had the changes between `from` and `to` been there all along. */
export async function carryBack(context: Context, from: string, to: string, checkpoints: string[]): Promise<Carried> {
  const { store } = context;
  const { deltas } = await deltasBetween(context, from, to);
  const carried: Carried = {};
  for (const old of new Set(checkpoints)) {
    const differing = (await deltasBetween(context, from, old)).deltas;
    const versions = new Map(differing.map(({ path, after }) => [path, after]));
    const folders = new Set(differing.flatMap(({ path, after }) => (after ? ancestorsOf(path) : [])));
    const edits: Delta[] = [];
    const conflicts: string[] = [];
    for (const { path, before, after } of deltas) {
      const ours = versions.has(path) ? versions.get(path) : before;
      if (isSame(ours, after)) continue;
      const displaces = after && (folders.has(path) || ancestorsOf(path).some((folder) => versions.get(folder)));
      if (!displaces && isSame(ours, before)) {
        edits.push({ path, after });
        continue;
      }
      const merged = ours && before && after && (await mergeVersions(store, ours, before, after));
      if (merged) edits.push({ path, after: merged });
      else conflicts.push(textOf(path));
    }
    carried[old] = { checkpoint: await writeTree(store.git, old, removalsFirst(edits)), conflicts };
  }
  return carried;
}
