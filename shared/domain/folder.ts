// A person chooses a folder. If it lies inside a repository, the run has all of that, and works in the folder.
import type { Profile } from './profile.ts';

export interface Folders {
  /** What the run copies, or works on in place. */
  origin: string;
  /** The way from there to the chosen folder, with forward slashes. */
  folder?: string;
}

export function chosenFolder({ origin, folder }: Folders): string {
  if (!folder) return origin;
  return origin.startsWith('/') ? `${origin}/${folder}` : `${origin}\\${folder.replaceAll('/', '\\')}`;
}

/** A person writes paths from the chosen folder. This gives one that begins at the origin, unless it is absolute. */
export const fromOrigin = ({ folder }: Folders, path: string): string =>
  !folder || /^([/\\]|~([/\\]|$)|[a-z]:[/\\])/i.test(path) ? path : `./${folder}/${path}`;

/** The other way, for a path inside the origin. */
export function fromChosen({ folder }: Folders, path: string): string {
  const [from, to] = [folder?.split('/') ?? [], path.split('/')];
  const shared = from.findIndex((name, index) => name !== to[index]);
  const kept = shared < 0 ? from.length : shared;
  return [...from.slice(kept).map(() => '..'), ...to.slice(kept)].join('/') || '.';
}

/** The profile as the sandbox and the copy take it. It also hides the file that holds the run's hidden tests. */
export function profileFromOrigin(folders: Folders & { planFile?: string }, profile: Profile): Profile {
  const moved = (paths: string[]) => paths.map((path) => fromOrigin(folders, path));
  return {
    ...profile,
    read: moved(profile.read),
    write: moved(profile.write),
    hide: moved(profile.hide).concat(folders.planFile ?? []),
  };
}
