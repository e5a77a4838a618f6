// The two sides of each conflict, as the person is shown them.
import { realpathSync } from 'node:fs';
import { listed, plural } from '#shared/base/text';
import type { Conflict } from '#shared/domain/changes';
import { linkTarget, readInside, statInside } from '../../base/files/raw-files.ts';
import { type RawPath, textOf } from '../../base/files/raw-paths.ts';
import { EXECUTABLE, readBlobs, SYMLINK, sizesOf, type Version } from '../../base/git/trees.ts';
import { hunksBetween } from '../checkpoint/store.ts';
import type { Context } from '../context.ts';
import { type Clash, MOST_REPLACED } from './clashes.ts';
import { MAX_MERGE_BYTES } from './merge.ts';

/** For all the conflicts of one answer. */
const MAX_HUNK_CHARS = 4_000_000;
/** Git looks this far for a zero byte. */
const SNIFFED_BYTES = 8000;

interface Side {
  words: string;
  /** Only of a regular file that can be merged by lines. */
  text?: Buffer;
}

function sideOf({ mode }: Version, size: number, bytes?: Buffer): Side {
  if (mode === SYMLINK) return { words: `A link to ${bytes}` };
  const isText = bytes && !bytes.subarray(0, SNIFFED_BYTES).includes(0);
  const kind = !bytes ? 'very large' : isText ? 'text' : 'binary';
  const words = `A ${kind} file of ${plural(size, 'byte')}${mode === EXECUTABLE ? ', executable' : ''}`;
  return { words, text: isText ? bytes : undefined };
}

export function sideOnDisk(root: string, path: RawPath, version: Version): Side {
  if (version.mode === SYMLINK) return sideOf(version, 0, linkTarget(root, path));
  const size = statInside(root, path)?.size ?? 0;
  return sideOf(version, size, size > MAX_MERGE_BYTES ? undefined : readInside(realpathSync(root), path));
}

export async function sideInStore({ store }: Context, version: Version): Promise<Side> {
  const [size = 0] = await sizesOf(store.git, [version.oid]);
  const blob = await readBlobs(store.git, size > MAX_MERGE_BYTES ? [] : [version.oid]);
  return sideOf(version, size, blob(version.oid));
}

const DELETED: Side = { words: 'Deleted', text: Buffer.alloc(0) };

function filesWords(paths: RawPath[]): Side {
  const names = listed(paths.map(textOf), MOST_REPLACED);
  return paths.length > 0 ? { words: `The ${paths.length > 1 ? 'files' : 'file'} ${names}` } : { words: 'Deleted' };
}

async function sidesOf(context: Context, { deltas, mine, pair, isReplaceable }: Clash): Promise<[Side, Side]> {
  if (pair && isReplaceable) {
    const theirs = pair.run ? await sideInStore(context, pair.run) : DELETED;
    return [pair.mine ? sideOnDisk(context.spec.origin, pair.at, pair.mine) : DELETED, theirs];
  }
  const { words } = filesWords([...mine.keys()]);
  const advice = isReplaceable ? '' : '. Nightjar does not replace that: to take the run’s, move yours away first';
  return [{ words: words + advice }, filesWords(deltas.flatMap(({ path, after }) => (after ? path : [])))];
}

export async function describeClashes(context: Context, clashes: Clash[]): Promise<Conflict[]> {
  const conflicts: Conflict[] = [];
  let room = MAX_HUNK_CHARS;
  for (const clash of clashes) {
    const { path, deltas, pair, seen, isReplaceable } = clash;
    const [mine, run] = await sidesOf(context, clash);
    const hunks = mine.text && run.text && (await hunksBetween(context.store, mine.text, run.text));
    const fits = hunks !== undefined && hunks.length <= room;
    if (fits) room -= hunks.length;
    const oldPath = pair && deltas[0]?.oldPath;
    const isMarkable = hunks !== undefined && pair?.mine && pair.run;
    conflicts.push({
      path: textOf(path),
      oldPath: oldPath && textOf(oldPath),
      changes: deltas.map((delta) => textOf(delta.path)),
      seen,
      mine: mine.words,
      run: clash.isHiddenTest ? `The hidden test. ${run.words}` : run.words,
      hunks: fits ? hunks : undefined,
      takes: isMarkable ? ['mine', 'run', 'markers'] : isReplaceable ? ['mine', 'run'] : ['mine'],
    });
  }
  return conflicts;
}
