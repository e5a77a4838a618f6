// Which folders a run may work on, and how much of a repository it takes.
import { realpathSync, statSync } from 'node:fs';
import { homedir } from 'node:os';
import { relative, resolve, sep } from 'node:path';
import { NightjarError } from '#shared/base/errors';
import { expandHome } from '#shared/base/home';
import { credentialStores } from '#shared/domain/credentials';
import type { Folders } from '#shared/domain/folder';
import { isTooWide, type Profile } from '#shared/domain/profile';
import { isWithin, realPath } from '../../base/files/paths.ts';
import { topAbove } from '../../base/git/repository.ts';
import { belongsToRepository } from '../../workspace/copy/freeze.ts';

const badInput = (message: string) => new NightjarError('bad-input', message);
const realHome = () => realPath(homedir()) ?? homedir();

/** The real path of a folder that a run may work on. Only the native call undoes the letter case that was typed. */
export function workspaceFolder(dataDir: string, folder: string): string {
  const stat = statSync(folder, { throwIfNoEntry: false });
  if (!stat) throw badInput(`The folder ${folder} does not exist.`);
  if (!stat.isDirectory()) throw badInput(`${folder} is not a folder.`);
  const origin = realpathSync.native(folder);
  if (isWithin(realHome(), origin))
    throw badInput(`${origin} holds your whole home folder. Choose the project's own folder.`);
  if (isWithin(origin, dataDir))
    throw badInput(`${origin} is inside Nightjar's data. Choose the project's own folder.`);
  return origin;
}

/** People also keep their home folder, `~/.config` and `/etc` in git. Those are no project's repository. */
function isProject(top: string): boolean {
  const home = realHome();
  return !isTooWide('write', top) && ![home, ...credentialStores(home)].some((path) => isWithin(path, top));
}

/** `chosen` is a real path. With `narrow`, or a profile that hides a folder above it, the run has that folder alone. */
export async function foldersOf(
  dataDir: string,
  chosen: string,
  { narrow, profile }: { narrow?: boolean; profile?: Profile } = {},
): Promise<Folders> {
  const top = topAbove(chosen);
  const isHiddenAbove = profile?.hide.some((path) => isWithin(chosen, resolve(chosen, expandHome(path, realHome()))));
  if (narrow || isHiddenAbove || !top || top === chosen || !isProject(top)) return { origin: chosen };
  if (!(await belongsToRepository(chosen, [top, dataDir]))) return { origin: chosen };
  return { origin: top, folder: relative(top, chosen).replaceAll(sep, '/') };
}
