import { join } from 'node:path';
import { entriesIn, isWithin, lstat, realPath, smallText } from '../base/files/paths.ts';
import { ancestorsOf } from '../base/files/raw-paths.ts';

/** A look at a run's files from its folder. Nothing is run, and no link leads it out of them. */
export class ProjectFiles {
  readonly here: string;
  /** The run's folder, and those above it up to the top. */
  readonly upward: string[];

  constructor(
    readonly root: string,
    folder = '',
  ) {
    this.here = join(root, folder);
    this.upward = ['', ...ancestorsOf(`${folder}/`)].reverse().map((path) => join(root, path));
  }

  has(path: string): boolean {
    return lstat(join(this.here, path)) !== undefined;
  }

  /** Where that path is, in the folder or above it. */
  nearest(path: string): string | undefined {
    return this.upward.map((folder) => join(folder, path)).find(lstat);
  }

  namesIn(path: string): string[] {
    const real = realPath(join(this.here, path));
    return real && isWithin(real, this.root) ? entriesIn(real).map(({ name }) => name) : [];
  }

  /** The texts of the files with this name, in the folder and above it. */
  texts(name: string): string[] {
    return this.upward.flatMap((folder) => (realPath(folder) === folder && smallText(join(folder, name))) || []);
  }
}
