// Only a path that exists can be mounted, and mounting its folder instead would open more than was granted.
import { mkdirSync, rmdirSync, unlinkSync, utimesSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { attempt } from '../../base/attempt.ts';
import { isWithin, lstat, trace } from '../../base/files/paths.ts';
import { readEntries, writeEntries } from '../boundary/state-file.ts';

/** How many of this process's boundaries use each placeholder. Any other on record was left by a killed process. */
const users = new Map<string, number>();

const outermostMissing = (path: string): string => (lstat(dirname(path)) ? path : outermostMissing(dirname(path)));

/** Removes the placeholders that no boundary uses, unless a command wrote to them. */
export function sweepPlaceholders(stateDir: string): void {
  const record = join(stateDir, 'placeholders.json');
  const all = Object.entries(readEntries(record));
  if (all.length === 0) return;
  for (const [path, outermost] of all.toReversed()) {
    if (users.get(path) || trace(path).real !== path) continue;
    if (lstat(path)?.isFile() && lstat(path)?.mtimeMs === 0 && lstat(path)?.size === 0) unlinkSync(path);
    for (let made = path; isWithin(made, outermost); made = dirname(made)) attempt(() => rmdirSync(made));
  }
  writeEntries(record, Object.fromEntries(all.filter(([path]) => users.get(path))));
}

/** Makes an empty file or folder where there is nothing, and returns the function that releases it. */
export function makePlaceholder(stateDir: string, path: string, folder: boolean): () => void {
  if (!lstat(path)) {
    if (trace(path).real !== path) throw new Error(`${path} now leads through a link.`);
    const record = join(stateDir, 'placeholders.json');
    writeEntries(record, { ...readEntries(record), [path]: outermostMissing(path) });
    mkdirSync(folder ? path : dirname(path), { recursive: true });
    if (!folder) {
      writeFileSync(path, '', { flag: 'wx' });
      // Any write, even of nothing, moves this time.
      utimesSync(path, 0, 0);
    }
  }
  users.set(path, (users.get(path) ?? 0) + 1);
  return () => {
    users.set(path, (users.get(path) ?? 0) - 1);
    sweepPlaceholders(stateDir);
  };
}
