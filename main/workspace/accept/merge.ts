import { createHash } from 'node:crypto';
import { closeSync, realpathSync, type Stats } from 'node:fs';
import { isWithin } from '../../base/files/paths.ts';
import {
  chunksOf,
  linkTarget,
  nextSlice,
  obstacleTo,
  openInside,
  readInside,
  sliceIsOver,
  statInside,
  statOf,
  walk,
} from '../../base/files/raw-files.ts';
import type { RawPath } from '../../base/files/raw-paths.ts';
import { type Delta, isSame, modeOf, readBlobs, removalsFirst, SYMLINK, type Version } from '../../base/git/trees.ts';
import { MAX_FILE_BYTES } from '../checkpoint/scan.ts';
import { mergeText, type Store, writeBlob } from '../checkpoint/store.ts';

/** Larger files are not merged line by line. */
export const MAX_MERGE_BYTES = 32 << 20;

/** `seen` is the file that was there when the plan was made. */
export interface Step {
  path: RawPath;
  seen?: Stats;
}

export interface PendingWrites {
  writes: (Step & { version: Version })[];
  removals: Step[];
  conflicts: RawPath[];
}

const blobHash = (size: number, algorithm = 'sha1') => createHash(algorithm).update(`blob ${size}\0`);

export const blobOid = (bytes: Buffer, algorithm?: string) =>
  blobHash(bytes.length, algorithm).update(bytes).digest('hex');

/** Undefined unless the path is a readable file or a symlink, with only real folders on the way. */
export async function versionOnDisk(root: string, path: RawPath): Promise<Version | undefined> {
  const stats = statInside(root, path);
  if (stats?.isSymbolicLink()) return { mode: SYMLINK, oid: blobOid(linkTarget(root, path)) };
  if (!stats?.isFile()) return undefined;
  // Such a file is never read, so it equals only itself.
  if (stats.size > MAX_FILE_BYTES) return { mode: modeOf(stats), oid: `${stats.ino}:${stats.ctimeMs}` };
  let fd: number | undefined;
  try {
    fd = openInside(realpathSync(root), path).fd;
    const hash = blobHash(stats.size);
    for await (const chunk of chunksOf(fd, stats.size)) hash.update(chunk);
    return { mode: modeOf(stats), oid: hash.digest('hex') };
  } catch {
    return undefined;
  } finally {
    if (fd !== undefined) closeSync(fd);
  }
}

interface File {
  mode: string;
  bytes: Buffer;
}

/** Three ways, for the mode and the bytes separately. Undefined is a conflict. */
export async function mergeFiles(store: Store, ours: File, base: File, theirs: File): Promise<File | undefined> {
  if (ours.mode === base.mode && ours.bytes.equals(base.bytes)) return theirs;
  if ([ours, base, theirs].some(({ mode }) => mode === SYMLINK)) return undefined;
  const mode = theirs.mode === base.mode ? ours.mode : theirs.mode;
  if (ours.bytes.equals(base.bytes) || ours.bytes.equals(theirs.bytes)) return { mode, bytes: theirs.bytes };
  const bytes = theirs.bytes.equals(base.bytes)
    ? ours.bytes
    : await mergeText(store, ours.bytes, base.bytes, theirs.bytes);
  return bytes && { mode, bytes };
}

/** Three ways. `ours` may be a file that is not in the store. Undefined is a conflict. */
export async function mergeVersions(store: Store, ours: Version | File, base: Version, theirs: Version) {
  const blob = await readBlobs(store.git, [base.oid, theirs.oid, ...('oid' in ours ? [ours.oid] : [])]);
  const fileOf = (side: Version | File) => ('oid' in side ? { mode: side.mode, bytes: blob(side.oid) } : side);
  const merged = await mergeFiles(store, fileOf(ours), fileOf(base), fileOf(theirs));
  return merged && { mode: merged.mode, oid: await writeBlob(store, merged.bytes) };
}

/**
 * Works out, without writing to it, how a folder as it is now takes some changes.
 * `taken` holds the versions that it took earlier, which are nearer bases than the deltas' own.
 */
export async function planMerge(
  store: Store,
  root: string,
  deltas: Delta[],
  taken: ReadonlyMap<RawPath, Version | null> = new Map(),
): Promise<PendingWrites> {
  const plan: PendingWrites = { writes: [], removals: [], conflicts: [] };
  /** By path in lower case. */
  const removed = new Map<string, Step[]>();
  const remove = (step: Step) => {
    const key = step.path.toLowerCase();
    plan.removals.push(step);
    removed.set(key, [...(removed.get(key) ?? []), step]);
  };
  /** On a file system that ignores case, the old name of a file that is renamed in case alone answers to the new one. */
  const isRemoved = (path: RawPath, stats = statInside(root, path)) =>
    removed.get(path.toLowerCase())?.some(({ seen }) => seen?.ino === stats?.ino) ?? false;

  async function merge(path: RawPath, seen: Stats, base: Version, theirs: Version): Promise<Version | undefined> {
    if (!seen.isFile() || seen.size > MAX_MERGE_BYTES) return undefined;
    return mergeVersions(store, { mode: modeOf(seen), bytes: readInside(realpathSync(root), path) }, base, theirs);
  }

  const baseOf = (path: RawPath, before?: Version) => (taken.has(path) ? (taken.get(path) ?? undefined) : before);

  /** The person's edits follow a file to its new name. */
  async function followRename({ path, oldPath, before, after }: Delta): Promise<Version | undefined> {
    if (oldPath === undefined || !after || taken.has(path)) return undefined;
    const base = baseOf(oldPath, before);
    const [seen, ours] = [statInside(root, oldPath), await versionOnDisk(root, oldPath)];
    const version = seen && ours && base && !isSame(ours, base) ? await merge(oldPath, seen, base, after) : undefined;
    if (version) remove({ path: oldPath, seen });
    return version;
  }

  /** A file that one side renamed and the other deleted. Where one name is in the way of the other, a crash leaves neither. */
  function isRenamedInVain({ path, oldPath, before }: Delta): boolean {
    if (oldPath === undefined || taken.has(path) || !baseOf(oldPath, before)) return false;
    const [from, to] = [oldPath.toLowerCase(), path.toLowerCase()];
    return !isWithin(from, to) && !isWithin(to, from) && !statInside(root, oldPath) && !statInside(root, path);
  }

  /** Whether the path will hold nothing once the removals are done. */
  async function isVacant(path: RawPath): Promise<boolean> {
    const obstacle = obstacleTo(root, path);
    if (obstacle !== undefined) return isRemoved(obstacle);
    const stats = statOf(root, path);
    if (stats === 'unreadable') return false;
    if (!stats?.isDirectory()) return !stats || isRemoved(path, stats);
    let vacant = true;
    const onUnreadable = () => {
      vacant = false;
    };
    const visit = (inner: RawPath, found: Stats) => {
      vacant &&= found.isDirectory() || isRemoved(inner, found);
      return vacant;
    };
    await walk(root, visit, { from: path, onUnreadable });
    return vacant;
  }

  async function planOne({ path, before, after }: Delta): Promise<void> {
    const base = baseOf(path, before);
    const vacant = after ? await isVacant(path) : statInside(root, path)?.isDirectory() !== false;
    const seen = vacant ? undefined : statInside(root, path);
    const ours = seen && (await versionOnDisk(root, path));
    if (!vacant && !ours) plan.conflicts.push(path);
    else if (isSame(ours, after)) return;
    else if (isSame(ours, base) || isSame(ours, before)) {
      if (after) plan.writes.push({ path, seen, version: after });
      else remove({ path, seen });
    } else if (!isSame(base, after)) {
      const version = seen && ours && base && after && (await merge(path, seen, base, after));
      if (!version) plan.conflicts.push(path);
      else if (!isSame(version, ours)) plan.writes.push({ path, seen, version });
    }
  }

  const plain: Delta[] = [];
  for (const delta of deltas) {
    const version = await followRename(delta);
    if (isRenamedInVain(delta)) plan.conflicts.push(delta.path);
    else plain.push(version ? { path: delta.path, after: version } : delta);
  }
  for (const delta of removalsFirst(plain)) {
    if (sliceIsOver()) await nextSlice();
    await planOne(delta);
  }
  return plan;
}
