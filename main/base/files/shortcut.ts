// Short names without spaces for a run's folders, where they cannot be mounted elsewhere. A socket's path may be 104
// bytes on macOS, and neither a shebang nor MAVEN_OPTS can hold the space in "Application Support".
import { readlinkSync, rmSync, symlinkSync } from 'node:fs';
import { NightjarError } from '#shared/base/errors';
import { attempt } from '../attempt.ts';
import { sha256 } from '../digest.ts';
import { lstat } from './paths.ts';

const users = new Map<string, number>();

/** The same folder always has the same one, so that a file may hold it. `part` names something that belongs to it. */
export const shortcutTo = (folder: string, part = ''): string =>
  `/tmp/nightjar-${sha256(`${folder}\0${part}`).slice(0, 12)}`;

/** Makes the link, and returns what removes it once nobody else uses it. In /tmp only its owner can replace it. */
export function makeShortcut(path: string, target: string): () => void {
  const found = lstat(path);
  if (found && found.uid !== process.getuid?.()) {
    throw new NightjarError('sandbox-error', `${path} belongs to another user. Have it removed, and resume.`);
  }
  if (attempt(() => readlinkSync(path)) !== target) {
    rmSync(path, { force: true });
    symlinkSync(target, path);
  }
  users.set(path, (users.get(path) ?? 0) + 1);
  return () => {
    const left = (users.get(path) ?? 1) - 1;
    if (left > 0) return void users.set(path, left);
    users.delete(path);
    rmSync(path, { force: true });
  };
}
