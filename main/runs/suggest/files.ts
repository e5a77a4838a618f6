import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { attempt } from '../../base/attempt.ts';
import { lstat } from '../../base/files/paths.ts';

const MAX_FILE_BYTES = 20_000_000;

/** The text of a plain file at the top of a folder, or nothing. It follows no symlink. */
export type ReadTop = (name: string) => string | undefined;

export function topFilesOf(folder: string): ReadTop {
  return (name) => {
    const stat = lstat(join(folder, name));
    if (!stat?.isFile() || stat.size > MAX_FILE_BYTES) return undefined;
    return attempt(() => new TextDecoder().decode(readFileSync(join(folder, name))));
  };
}
