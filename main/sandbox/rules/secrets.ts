// Working in place, the person's `.env` files and sockets have to be found, since a mount can hide only what it names.
// A private copy is made without them. The same search finds the configuration of every repository.

import { basename, join, relative } from 'node:path';
import { setImmediate as breathe } from 'node:timers/promises';
import { isEnvName } from '#shared/domain/credentials';
import { entriesIn, isWithin, lstat, realPath } from '../../base/files/paths.ts';
import { readEntries, writeEntries } from '../boundary/state-file.ts';
import type { BoundarySpec } from '../types.ts';
import { gitConfigsIn } from './git.ts';

export const SKIPPED = new Set(['.git', 'node_modules', 'site-packages', '__pycache__']);

/** Reads synchronously, which is several times quicker, and lets the app breathe between batches. */
async function find(root: string, dataDir: string): Promise<{ found: string[]; gitConfigs: string[] }> {
  const found: string[] = [];
  const gitConfigs: string[] = [];
  const addRepository = (gitDir: string) =>
    gitConfigs.push(...gitConfigsIn(gitDir).map((path) => relative(root, path)));
  const folders = [root];
  for (const [index, folder] of folders.entries()) {
    if (index % 200 === 199) await breathe();
    const entries = entriesIn(folder);
    const isBare = ['HEAD', 'objects', 'refs'].every((name) => entries.some((entry) => entry.name === name));
    if (isBare) addRepository(folder);
    for (const entry of entries) {
      if (!entry.isDirectory()) {
        if (entry.isSocket() || isEnvName(entry.name)) found.push(join(folder, entry.name));
      } else if (entry.name === '.git') {
        addRepository(join(folder, entry.name));
      } else if (!SKIPPED.has(entry.name) && join(folder, entry.name) !== dataDir) {
        folders.push(join(folder, entry.name));
      }
    }
  }
  return { found, gitConfigs };
}

const stampOf = (path: string) => String(lstat(path)?.mtimeMs);

const HIDDEN = 'hidden';
/** Of a repository that a command made, which has none of the person's secrets. */
const MADE = 'made';
/** In every record, so that one with no repository can be told from one that is missing or torn. */
const SEARCHED = join('.git', 'config');
const NO_SECRETS = { paths: [], madeByRun: [] as string[], remember: async () => {} };

/**
 * What was hidden once stays hidden, whatever a command does to the link or the folder that led to it. `remember` notes
 * the files that the run made itself, which later boundaries leave alone until the person changes them.
 */
export async function findSecrets({ workspace: { origin, root }, dataDir, stateDir, secrets }: BoundarySpec) {
  const record = join(stateDir, 'git-configs.json');
  const seen = readEntries(record);
  // Only commands change a private copy, so it is searched once a run.
  if (root !== origin && SEARCHED in seen) return { ...NO_SECRETS, gitConfigs: Object.keys(seen) };
  const { found, gitConfigs: present } = await find(root, dataDir);
  const gitConfigs = [...new Set([SEARCHED, ...Object.keys(seen), ...present])];
  const repositories = Object.fromEntries(gitConfigs.map((path) => [path, seen[path] ?? HIDDEN]));
  writeEntries(record, repositories);
  if (root !== origin) return { ...NO_SECRETS, gitConfigs };
  const file = join(stateDir, 'secrets.json');
  const known = readEntries(file);
  const theirs = new Set(found.filter((path) => known[path] !== stampOf(path)));
  const paths = [...theirs, ...(secrets?.() ?? []).filter((path) => !isEnvName(basename(path)))]
    .flatMap((path) => realPath(path) ?? [])
    .filter((path) => isWithin(path, root) && !lstat(path)?.isDirectory())
    .concat(Object.keys(known).filter((path) => known[path] === HIDDEN));
  const hidden = Object.fromEntries(paths.map((path) => [path, HIDDEN]));
  if (paths.length > 0) writeEntries(file, { ...known, ...hidden });
  return {
    paths: Object.keys(hidden),
    /** Relative to the workspace. */
    gitConfigs,
    madeByRun: gitConfigs.filter((path) => seen[path] === MADE),
    async remember(): Promise<void> {
      const now = await find(root, dataDir);
      const made = now.found.filter((path) => !theirs.has(path));
      writeEntries(record, { ...Object.fromEntries(now.gitConfigs.map((path) => [path, MADE])), ...repositories });
      writeEntries(file, { ...Object.fromEntries(made.map((path) => [path, stampOf(path)])), ...hidden });
    },
  };
}
