// What a repository's `objects` folder holds, read from its files without running git.
import { hash } from 'node:crypto';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { entriesIn, lstat, smallText } from '../../base/files/paths.ts';

/** A pack, or a folder of loose objects. */
export interface Part {
  /** The same name means the same objects. */
  name: string;
  /** Whether it may hold objects that no commit leads to: loose ones, or those of a cruft pack. */
  mayHoldStrays: boolean;
  has(oid: string): boolean;
  /** In the order in which git reads them fastest. */
  oids(): string[];
}

export type ObjectStore = ReturnType<typeof openObjectStore>;

export const hashOf = (value: unknown): string => hash('sha1', JSON.stringify(value));

export const oidBytes = (algorithm: string): number => (algorithm === 'sha1' ? 20 : 32);

const INDEX_SIGNATURE = 'ff744f6300000002';
const FIRST_OID = 8 + 256 * 4;

/** A pack's index has counts by first byte, then the sorted ids, a checksum for each, and each one's offset. */
function packAt(file: string, name: string, width: number): Part {
  function read() {
    const bytes = readFileSync(file);
    if (bytes.length < FIRST_OID || bytes.toString('hex', 0, 8) !== INDEX_SIGNATURE)
      throw new Error(`${name} is damaged or of an unknown format`);
    const count = bytes.readUInt32BE(FIRST_OID - 4);
    if (bytes.length < FIRST_OID + count * (width + 8)) throw new Error(`${name} is cut short`);
    return { bytes, count };
  }
  let index: ReturnType<typeof read> | undefined;
  return {
    name,
    mayHoldStrays: existsSync(file.replace(/idx$/, 'mtimes')),
    has(oid) {
      index ??= read();
      const [{ bytes }, wanted] = [index, Buffer.from(oid, 'hex')];
      const startOf = (byte: number) => FIRST_OID + (byte && bytes.readUInt32BE(4 + byte * 4)) * width;
      return bytes.subarray(startOf(wanted.readUInt8()), startOf(wanted.readUInt8() + 1)).includes(wanted);
    },
    oids() {
      index ??= read();
      const { bytes, count } = index;
      const offsetOf = (at: number) => bytes.readUInt32BE(FIRST_OID + count * (width + 4) + at * 4);
      return Array.from({ length: count }, (_, at) => at)
        .sort((a, b) => offsetOf(a) - offsetOf(b))
        .map((at) => bytes.toString('hex', FIRST_OID + at * width, FIRST_OID + (at + 1) * width));
    },
  };
}

/** A link could lead git, on the host, into any other repository of the person's. */
function filesIn(objects: string, folder: string): string[] {
  const entries = lstat(join(objects, folder))?.isDirectory()
    ? readdirSync(join(objects, folder), { withFileTypes: true })
    : undefined;
  if (!entries?.every((entry) => entry.isFile() || entry.isDirectory()))
    throw new Error(`objects/${folder} is or holds a link`);
  return entries.map(({ name }) => name);
}

/** Where in a git directory each work tree keeps its own state. */
export const foldersOfWorkTrees = (gitDir: string): string[] => [
  '',
  ...entriesIn(join(gitDir, 'worktrees')).map(({ name }) => join('worktrees', name)),
];

export function openObjectStore(gitDir: string) {
  const algorithm = /^\s*objectformat\s*=\s*sha256/im.test(smallText(join(gitDir, 'config')) ?? '') ? 'sha256' : 'sha1';
  const objects = join(gitDir, 'objects');
  /** The folders of `objects` that hold the parts. */
  const folders = readdirSync(objects).filter((name) => /^([\da-f]{2}|pack)$/.test(name));
  const parts = folders.flatMap((folder): Part[] => {
    const names = filesIn(objects, folder);
    if (folder === 'pack') {
      // On a disk that is not its own, macOS keeps each file's attributes beside it, as `._NAME`.
      const packs = names.filter(
        (name) => /^(?!\._).*\.idx$/s.test(name) && names.includes(name.replace(/idx$/, 'pack')),
      );
      return packs.map((name) => packAt(join(objects, folder, name), name, oidBytes(algorithm)));
    }
    const oids = names.filter((name) => /^[\da-f]+$/.test(name)).map((name) => folder + name);
    return oids.length > 0
      ? [{ name: hashOf(oids), mayHoldStrays: true, has: (oid) => oids.includes(oid), oids: () => oids }]
      : [];
  });
  /** The index of each work tree, by a name that changes with it. */
  const indexes = foldersOfWorkTrees(gitDir).flatMap((folder) => {
    const file = join(gitDir, folder, 'index');
    const stats = lstat(file);
    return stats?.isFile() ? [[hashOf([folder, stats.size, Math.floor(stats.mtimeMs)]), file] as const] : [];
  });
  return { gitDir, algorithm, folders, parts, indexes: new Map(indexes) };
}
