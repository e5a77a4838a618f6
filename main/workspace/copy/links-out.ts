// Links by which the person's folder uses something outside it. They are found before any command can make one.
import { readlinkSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import * as z from 'zod';
import { holdsSecret, isCredentialPath } from '#shared/domain/credentials';
import { attempt } from '../../base/attempt.ts';
import { isWithin, lstat, realPath, smallText } from '../../base/files/paths.ts';
import { entriesIn } from '../../base/files/raw-files.ts';
import { childOf, nameOf, type RawPath, textOf } from '../../base/files/raw-paths.ts';

export const linkOutSchema = z.object({
  link: z.string(),
  /** Absolute, and as the link spells it. */
  target: z.string(),
  /** It leads to installed packages, as when worktrees share them. Those need no permission. */
  isPackages: z.boolean(),
});
export type LinkOut = z.infer<typeof linkOutSchema>;

/** Where `npm link` leaves its links. */
export function linkedPackages(origin: string, nodeModules: RawPath): RawPath[] {
  return entriesIn(origin, nodeModules).flatMap((entry) => {
    const path = childOf(nodeModules, entry.name);
    if (entry.isSymbolicLink()) return path;
    return entry.isDirectory() && entry.name.startsWith('@') ? linkedPackages(origin, path) : [];
  });
}

/** `python -m venv .` makes a whole project look like an environment, and people keep an index's password in one. */
const holdsMore = (folder: string) =>
  entriesIn(folder, '').some(({ name }) => {
    const read = () => smallText(join(folder, textOf(name))) ?? '';
    return name === '.git' || isCredentialPath(name, read) || (name === 'pip.conf' && holdsSecret(read(), 'likely'));
  });

/**
 * A link that git tracks may be a stranger's, so it opens nothing by itself. `open` is the folder that commands have
 * anyway: the origin, or the shared packages that hold these links.
 */
export function linksOut(
  origin: string,
  links: RawPath[],
  isTracked: (path: RawPath) => boolean,
  open = origin,
): LinkOut[] {
  return links.flatMap((link) => {
    const path = join(origin, textOf(link));
    const [real, spelled] = [realPath(path), attempt(() => readlinkSync(path))];
    if (!real || !spelled || isWithin(real, origin) || isWithin(real, open)) return [];
    const isNodeModules = nameOf(link) === 'node_modules' && basename(real) === 'node_modules';
    const isPackages =
      !isTracked(link) && (isNodeModules || lstat(join(real, 'pyvenv.cfg')) !== undefined) && !holdsMore(real);
    const target = resolve(realPath(dirname(path)) ?? origin, spelled);
    // Those of a monorepo lead on to the other checkout's own packages.
    const further = isPackages && isNodeModules ? linksOut(origin, linkedPackages(origin, link), () => true, real) : [];
    return [{ link: textOf(link), target, isPackages }, ...further];
  });
}
