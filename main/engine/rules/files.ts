// The only way by which a project's file becomes a rule: it lies in the repository, and the worker could read it too.
import { readFileSync } from 'node:fs';
import { join, relative, resolve, sep } from 'node:path';
import { isCredentialPath } from '#shared/domain/credentials';
import { attempt } from '../../base/attempt.ts';
import { entriesIn, isWithin, lstat, realPath, trace } from '../../base/files/paths.ts';
import { rawOf } from '../../base/files/raw-paths.ts';
import { isProtected } from '../../workspace/copy/hiding.ts';

const MAX_FILE_BYTES = 1_000_000;
const ENCODINGS: Record<string, string> = { fffe: 'utf-16le', feff: 'utf-16be' };

export interface Source {
  /** Links are resolved in `origin`, and files are read from `root`. */
  origin: string;
  root: string;
  mayRead(realPath: string): boolean;
}

/** `fault` completes a sentence that begins with the file's name. */
export type Reading = { target: string; text: string } | { fault: string; isAbsent?: boolean };

/** Where a path really leads, unless that is out of the repository. */
export function targetOf({ origin }: Source, path: string): string | undefined {
  if (path.startsWith('~/')) return undefined;
  const { real } = trace(resolve(origin, path));
  return isWithin(real, origin) ? relative(origin, real).replaceAll(sep, '/') : undefined;
}

export function readRule(source: Source, path: string): Reading {
  const { origin, root, mayRead } = source;
  const target = targetOf(source, path);
  if (target === undefined) return { fault: 'leads out of the repository' };
  const stats = lstat(join(origin, target));
  if (!stats) return { fault: 'does not exist', isAbsent: true };
  if (stats.isDirectory()) return { fault: 'is a folder', isAbsent: true };
  if (isCredentialPath(target)) return { fault: 'may hold secrets' };
  if (isProtected(rawOf(target)) || !mayRead(join(origin, target))) return { fault: 'is hidden' };

  const file = join(root, target);
  if (realPath(file) !== file) return { fault: 'is left out of the copy' };
  if (stats.size > MAX_FILE_BYTES) return { fault: 'is larger than 1 MB' };
  const bytes = lstat(file)?.isFile() && attempt(() => readFileSync(file));
  if (!bytes) return { fault: 'cannot be read' };
  const text = new TextDecoder(ENCODINGS[bytes.toString('hex', 0, 2)]).decode(bytes);
  if (/[\0\ufffd]/.test(text)) return { fault: 'is not text in UTF-8 or UTF-16' };
  return { target, text: text.replace(/\r\n?/g, '\n').trim() };
}

/** The names in a folder of the repository, in order. */
export function namesIn(source: Source, folder: string): string[] {
  const target = targetOf(source, folder);
  const entries = target === undefined ? [] : entriesIn(join(source.origin, target));
  return entries.map(({ name }) => name).sort();
}
