import { homedir } from 'node:os';
import { isAbsolute } from 'node:path';
import { fileURLToPath } from 'node:url';
import { NightjarError } from '#shared/base/errors';
import { expandHome } from '#shared/base/home';
import { attempt } from '../attempt.ts';

/** A path as people type or paste it. A relative one is refused, since the app's working folder is an accident. */
export function typedPath(text: string): string {
  const bare = text.trim().replace(/^(["'])(.+)\1$/, '$2');
  const path = bare.startsWith('file://') ? (attempt(() => fileURLToPath(bare)) ?? bare) : expandHome(bare, homedir());
  if (!isAbsolute(path))
    throw new NightjarError('bad-input', `Give the whole path of ${bare}, from the root or from ~.`);
  return path;
}
