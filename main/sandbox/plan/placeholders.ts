// A mount needs something to stand on, and opening the folder instead would open more than was granted.
import { mkdirSync, rmdirSync, unlinkSync, utimesSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { lstat, trace, within } from '../paths.ts';
import { readEntries, writeEntries } from '../state-file.ts';
import { attempt } from '../system-error.ts';

const outermostMissing = (path: string): string => (lstat(dirname(path)) ? path : outermostMissing(dirname(path)));

/** Removes those of the last boundary, which a crash may have left, unless a command wrote to them. */
export function sweepPlaceholders(stateDir: string): void {
  const record = join(stateDir, 'placeholders.json');
  const all = Object.entries(readEntries(record));
  if (all.length === 0) return;
  for (const [path, outermost] of all.toReversed()) {
    if (trace(path).real !== path) continue;
    if (lstat(path)?.isFile() && lstat(path)?.mtimeMs === 0 && lstat(path)?.size === 0) unlinkSync(path);
    for (let made = path; within(outermost, made); made = dirname(made)) attempt(() => rmdirSync(made));
  }
  writeEntries(record, {});
}

/** Makes an empty file or folder where there is nothing. */
export function makePlaceholder(stateDir: string, path: string, folder: boolean): void {
  if (lstat(path)) return;
  if (trace(path).real !== path) throw new Error(`${path} now leads through a link.`);
  const record = join(stateDir, 'placeholders.json');
  writeEntries(record, { ...readEntries(record), [path]: outermostMissing(path) });
  mkdirSync(folder ? path : dirname(path), { recursive: true });
  if (folder) return;
  writeFileSync(path, '', { flag: 'wx' });
  // Any write, even of nothing, moves this time.
  utimesSync(path, 0, 0);
}
