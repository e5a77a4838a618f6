import type { Place, PlaceNow } from '#shared/domain/changes';
import { textOf } from '../../base/files/raw-paths.ts';
import type { Context } from '../context.ts';
import { deltasBetween } from './diff.ts';

/** `patch` has no lines of context. A hunk that adds or removes nothing on one side names the line before it there. */
function lineAfter(patch: string, line: number): Omit<PlaceNow, 'path'> {
  let shift = 0;
  for (const [, ...numbers] of patch.matchAll(/^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@/gm)) {
    const [from = 0, removed = 0, to = 0, added = 0] = numbers.map((number) => Number(number ?? 1));
    if (line < from + (removed ? 0 : 1)) break;
    if (line < from + removed)
      return { line: Math.max(1, to + Math.min(line - from, Math.max(0, added - 1))), gone: 'line' };
    shift += added - removed;
  }
  return { line: line + shift };
}

/** Follows lines of earlier checkpoints through the edits and renames that lead to the checkpoint `to`. */
export async function placesNow(context: Context, places: Place[], to: string): Promise<PlaceNow[]> {
  const found: PlaceNow[] = [];
  for (const { checkpoint, path, line } of places) {
    const { deltas } = await deltasBetween(context, checkpoint, to, '--find-renames');
    const delta = deltas.find((each) => textOf(each.oldPath ?? each.path) === path);
    if (!delta?.before) found.push({ path, line });
    else if (!delta.after) found.push({ path, line, gone: 'file' });
    else {
      const { stdout } = await context.store.git(['diff', '--no-ext-diff', '-U0', delta.before.oid, delta.after.oid]);
      found.push({ path: textOf(delta.path), ...lineAfter(stdout.toString(), line) });
    }
  }
  return found;
}
