// What a run's commands have filled the disk with.
import { join } from 'node:path';
import type { RunState } from '#shared/log/state';
import { entriesIn } from '../../base/files/paths.ts';
import { bytesUnder, statInside, walk } from '../../base/files/raw-files.ts';
import { textOf } from '../../base/files/raw-paths.ts';
import { sizeText } from '../../workspace/copy/copy.ts';
import type { RunPaths } from '../store/paths.ts';

/** Less than this in all is not what filled a disk, and a single thing under a tenth of it is never removed. */
const LARGE_BYTES = 10_000_000;
/** Freed beyond what is needed where there is that much, or the next write would stop every command again. */
const HEADROOM_BYTES = 100_000_000;
const JUST_WRITTEN_MS = 10_000;

export interface Runaway {
  path: string;
  /** As commands know it. */
  name: string;
  bytes: number;
}

/** In the temporary folder and the private HOME of the worker, and of a check that a crash cut short. */
async function temporaryFiles({ sandbox }: RunPaths): Promise<Runaway[]> {
  const boundaries = entriesIn(sandbox).filter(({ name }) => name.startsWith('boundary-'));
  const found: Runaway[] = [];
  for (const base of [sandbox, ...boundaries.map(({ name }) => join(sandbox, name))]) {
    for (const [folder, known] of Object.entries({ tmp: '$TMPDIR', home: '~' })) {
      for (const { name } of entriesIn(join(base, folder))) {
        const path = join(base, folder, name);
        found.push({ path, name: `${known}/${name}`, bytes: await bytesUnder(path) });
      }
    }
  }
  return found;
}

/** Files of the private copy that were being written until now: new since its last checkpoint, or grown a lot. */
async function growingFiles(root: string, { origin, checkpointAt = Infinity }: RunState): Promise<Runaway[]> {
  const found: Runaway[] = [];
  const writtenAfter = Math.max(checkpointAt, Date.now() - JUST_WRITTEN_MS);
  await walk(root, (path, stats) => {
    if (!stats.isFile() || stats.mtimeMs <= writtenAfter) return true;
    const hasGrown = () => stats.size > 2 * (statInside(origin, path)?.size ?? 0) + LARGE_BYTES;
    if (stats.birthtimeMs > checkpointAt || hasGrown())
      found.push({ path: join(root, textOf(path)), name: textOf(path), bytes: stats.size });
    return true;
  });
  return found;
}

/**
 * What to remove to free this many bytes, temporary and large things first, or nothing if that much cannot be had.
 * The person's own folder is never looked at. No command may be running.
 */
export async function findRunaways(paths: RunPaths, state: RunState, needed: number): Promise<Runaway[]> {
  const largestFirst = (all: Runaway[]) =>
    all.filter(({ bytes }) => bytes >= LARGE_BYTES / 10).sort((a, b) => b.bytes - a.bytes);
  const temporary = largestFirst(await temporaryFiles(paths));
  const growing = largestFirst(await growingFiles(join(paths.workspace, 'copy'), state));
  const chosen: Runaway[] = [];
  let freed = 0;
  for (const runaway of [...temporary, ...growing]) {
    // The workspace is touched only if the temporary files are not enough.
    if (freed >= needed + (runaway === growing[0] ? LARGE_BYTES : HEADROOM_BYTES)) break;
    chosen.push(runaway);
    freed += runaway.bytes;
  }
  return freed >= Math.max(needed, LARGE_BYTES) ? chosen : [];
}

export const describeRunaways = (runaways: Runaway[]): string =>
  runaways.map(({ name, bytes }) => `${name} (${sizeText(bytes)})`).join(', ');
