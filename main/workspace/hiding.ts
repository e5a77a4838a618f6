import { realpathSync, type Stats } from 'node:fs';
import { homedir } from 'node:os';
import { isAbsolute, relative, resolve, sep } from 'node:path';
import * as z from 'zod';
import { isSecretName, PROTECTED_NAMES } from '#shared/hidden';
import { expandHome } from '#shared/home';
import { isWithin, nameOf, type RawPath, rawOf, textOf } from './paths.ts';
import type { WorkspaceSpec } from './types.ts';

/** What one profile says about the paths of the workspace. */
export const hidingSchema = z.object({ hidden: z.array(z.string()), exposed: z.array(z.string()) });
export type Hiding = z.infer<typeof hidingSchema>;

/** Those of the paths, as a person wrote them, that lie below the origin. */
export function pathsInside(origin: string, paths: string[], follow = (path: string) => [path]): RawPath[] {
  const inside = paths
    .flatMap((path) => follow(resolve(origin, expandHome(path, homedir()))))
    .map((path) => relative(origin, path))
    .filter((path) => path && !isAbsolute(path) && path.split(sep)[0] !== '..');
  return [...new Set(inside)].map((path) => rawOf(path.replaceAll(sep, '/')));
}

export function withRealPath(path: string): string[] {
  try {
    return [path, realpathSync.native(path)];
  } catch {
    return [path];
  }
}

type Spec = Omit<WorkspaceSpec, 'stateDir' | 'inPlace'> & { stateDir?: string };

type SecretLink = { link: RawPath; target: RawPath };

/** A symlink that the worker plants must not be able to expose another file, so none is followed here. */
const exposedBy = ({ origin, profile }: Spec) => pathsInside(origin, [...profile.read, ...profile.write]);

/** The files that are hidden because a symlink such as `.env` leads to them. */
export function linkedTo(spec: Spec, secretLinks: SecretLink[]): RawPath[] {
  const exposed = exposedBy(spec);
  return secretLinks
    .filter(({ link, target }) => !exposed.includes(link) && !exposed.includes(target))
    .map(({ target }) => target);
}

export function hidingOf(spec: Spec, secretLinks: SecretLink[] = []): Hiding {
  const { origin, profile, dataDir, stateDir = dataDir } = spec;
  const named = pathsInside(origin, [...profile.hide, dataDir, stateDir], withRealPath);
  return { hidden: [...named, ...linkedTo(spec, secretLinks)], exposed: exposedBy(spec) };
}

export const isHidden = ({ hidden, exposed }: Hiding, path: RawPath, isFolder: boolean): boolean =>
  hidden.some((folder) => isWithin(path, folder)) ||
  (!isFolder && isSecretName(nameOf(path)) && !exposed.includes(path));

/** Says which paths of the origin go into the private copy. */
export function copyFilter(spec: Spec, { hidden, exposed }: Hiding): (path: RawPath, stats: Stats) => boolean {
  const leftOut = { hidden: [...hidden, ...pathsInside(spec.origin, spec.exclude)], exposed };
  return (path, stats) => !isHidden(leftOut, path, stats.isDirectory());
}

/** Where files wait, in the folder that is being written, until all of them are ready. */
export const STAGING_PREFIX = '.nightjar-staging-';

/** HFS+ skips these characters in a name. NTFS drops trailing dots and spaces, and has short names and streams. */
const folded = (name: string) =>
  textOf(name)
    .replace(/[\u200c-\u200f\u202a-\u202e\u206a-\u206f\ufeff]|[. ]*(:.*)?$/gs, '')
    .toLowerCase();

/** Whether a path is, or lies in, something that no checkpoint holds and that never comes back. */
export const isProtected = (path: RawPath): boolean =>
  path.split('/').some((name, depth) => {
    if (!/^[.\xe2\xef]|~/.test(name)) return false;
    const plain = folded(name);
    if (plain === '.git' || plain === 'git~1') return true;
    return depth === 0 && (PROTECTED_NAMES.includes(plain) || name.startsWith(STAGING_PREFIX));
  });
