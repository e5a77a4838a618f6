// Git reads a repository's objects through a git directory of Nightjar's, so that none of the repository's settings,
// hooks, replacements or alternates is involved, and nothing is written to it.
import { once } from 'node:events';
import { copyFileSync, mkdirSync, mkdtempSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { createInterface } from 'node:readline';
import { Readable } from 'node:stream';
import { entriesIn } from '../../base/files/paths.ts';
import type { RawPath } from '../../base/files/raw-paths.ts';
import { asLines, fieldsOf, type Git, gitAt } from '../../base/git/git.ts';
import type { ObjectStore, Part } from './object-store.ts';

export type Reader = ReturnType<typeof openReader>;

type ObjectType = 'commit' | 'tree' | 'blob';

/** What git writes goes to `objects` in the reader's `dir`. */
export function openReader(store: ObjectStore, scratch: string, untrusted: string[], signal: AbortSignal) {
  const dir = mkdtempSync(join(scratch, 'reader-'));
  for (const folder of ['objects/info', 'objects/pack', 'refs', 'view'])
    mkdirSync(join(dir, folder), { recursive: true });
  // On Windows only a junction can be made without a privilege.
  for (const folder of store.folders)
    symlinkSync(join(store.gitDir, 'objects', folder), join(dir, 'view', folder), 'junction');
  const settings = 'repositoryformatversion = 1\nbare = true\nmultiPackIndex = false';
  writeFileSync(join(dir, 'config'), `[core]\n${settings}\n[extensions]\nobjectformat = ${store.algorithm}\n`);
  writeFileSync(join(dir, 'HEAD'), 'ref: refs/heads/none\n');
  writeFileSync(join(dir, 'objects/info/alternates'), '../view\n');
  const git: Git = (args, call) => gitAt(dir, untrusted)(args, { ...call, signal });
  return { dir, git };
}

/** Whether or not a ref still leads to them: a dropped stash or an amended commit can be read all the same. */
export async function objectsIn(
  { git }: Reader,
  parts: Part[],
  isWanted: (type: string, oid: string) => boolean,
): Promise<Record<ObjectType, string[]>> {
  const found = { commit: [] as string[], tree: [] as string[], blob: [] as string[] };
  function onLine(line: string): void {
    const [type = '', oid = ''] = line.split(' ');
    if (isWanted(type, oid)) found[type as ObjectType].push(oid);
  }
  await git(['cat-file', '--buffer', '--batch-check=%(objecttype) %(objectname)'], {
    input: asLines(parts.flatMap((part) => part.oids())),
    consume: async (output) => void (await once(createInterface(Readable.from(output)).on('line', onLine), 'close')),
  });
  return found;
}

/** The regular files that these indexes hold. */
export async function stagedIn({ dir, git }: Reader, indexes: string[]): Promise<{ oid: string; path: RawPath }[]> {
  const lines: string[][] = [];
  for (const index of indexes) {
    // Git looks for the other half of a split index in the git directory.
    for (const entry of entriesIn(dirname(index)))
      if (entry.isFile() && entry.name.startsWith('sharedindex.'))
        copyFileSync(join(dirname(index), entry.name), join(dir, entry.name));
    lines.push(fieldsOf((await git(['ls-files', '-s', '-z'], { env: { GIT_INDEX_FILE: index } })).stdout));
  }
  return lines.flat().flatMap((line) => {
    const [, oid, path] = /^100\d+ (\w+) \d\t(.*)/s.exec(line) ?? [];
    return oid && path ? [{ oid, path }] : [];
  });
}
