import fs from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { isWithin } from '../../base/files/paths.ts';
import { readInside, statInside } from '../../base/files/raw-files.ts';
import { childOf, type RawPath, textOf } from '../../base/files/raw-paths.ts';
import { fieldsOf } from '../../base/git/git.ts';
import type { Context } from '../context.ts';
import type { StandIn } from '../types.ts';
import { pathsInside } from './hiding.ts';

/** The mark of a sparse index. Git, which lacks its trees here, would drop the folders that they stand for. */
const SPARSE = 'sdir\0\0\0\0';

/** Writes a copy of an index in which these files are skip-worktree. False if there was nothing to mark, or no way to. */
async function writeMarked({ store }: Context, index: string, target: string, isAbsent: (path: RawPath) => boolean) {
  // With Nightjar's own git directory and no files to look at, no setting, hook or filter of the workspace is involved.
  const workTree = join(dirname(target), 'empty');
  const run = async (args: string[], input?: Buffer) =>
    store.git([`--work-tree=${workTree}`, '-C', workTree, ...args], { input, env: { GIT_INDEX_FILE: target } });
  fs.mkdirSync(workTree, { recursive: true });
  fs.rmSync(`${target}.lock`, { force: true });
  try {
    const { atime, mtime } = fs.lstatSync(index);
    const bytes = readInside(dirname(index), basename(index));
    if (bytes.includes(SPARSE)) return false;
    fs.writeFileSync(target, bytes);
    const entries = fieldsOf((await run(['ls-files', '-t', '-z'])).stdout);
    const paths = entries.filter((entry) => entry[0] === 'H' && isAbsent(entry.slice(2)));
    if (!paths.length) return false;
    const input = Buffer.from(paths.map((entry) => `${entry.slice(2)}\0`).join(''), 'latin1');
    await run(['update-index', '--skip-worktree', '-z', '--stdin'], input);
    // Git tells by this time which entries it cannot trust.
    fs.utimesSync(target, atime, mtime);
    return true;
  } catch {
    // It is gone, or only its own repository can read it, as with a split index.
    return false;
  }
}

/**
 * To git, a tracked file that is hidden or excluded looks deleted. So the copy's
 * indexes are told to skip it. An index that is the person's own is never written, and gets a stand-in.
 */
export async function skipAbsentFiles(context: Context): Promise<StandIn[]> {
  const { spec, copy, start, store } = context;
  const excluded = spec.inPlace ? [] : pathsInside(spec.origin, spec.exclude);
  const isAbsent = (path: RawPath) => context.isHidden(path) || excluded.some((folder) => isWithin(path, folder));
  const { prefix, tracked } = start.rules;
  const absent = tracked.map((path) => (prefix ? path.slice(prefix.length + 1) : path)).filter(isAbsent);
  const standIns: StandIn[] = [];
  for (const [number, { folder, index }] of start.indexes.entries()) {
    if (!absent.some((path) => !folder || isWithin(path, folder))) continue;
    const [copied] = spec.inPlace ? [] : pathsInside(spec.origin, [index]);
    if (copied && !statInside(copy, copied)?.isFile()) continue;
    const path = copied ? join(fs.realpathSync(copy), textOf(copied)) : index;
    const source = join(store.dir, 'indexes', String(number));
    if (!(await writeMarked(context, path, source, (file) => isAbsent(childOf(folder, file))))) continue;
    if (copied) fs.renameSync(source, path);
    else standIns.push({ path, source });
  }
  return standIns;
}
