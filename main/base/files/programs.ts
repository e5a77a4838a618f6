import { accessSync, constants, realpathSync, statSync } from 'node:fs';
import { delimiter, isAbsolute, join, resolve, sep } from 'node:path';

/** A program on the PATH that the host may run: neither it nor the way to it lies in an `untrusted` folder. */
export function findTrustedProgram(name: string, untrusted: string[]): string | undefined {
  const isTrusted = (path: string) => !untrusted.some((folder) => (path + sep).startsWith(folder + sep));
  for (const folder of (process.env.PATH ?? '').split(delimiter).filter(isAbsolute)) {
    const program = join(folder, process.platform === 'win32' ? `${name}.exe` : name);
    try {
      accessSync(program, constants.X_OK);
      const places = [folder, realpathSync(folder), realpathSync(program)];
      if (statSync(program).isFile() && places.every(isTrusted)) return program;
    } catch {
      // This folder does not have it.
    }
  }
  return undefined;
}

export const pathEntries = (env: NodeJS.ProcessEnv): string[] => [
  ...new Set(
    (env.PATH ?? '')
      .split(delimiter)
      .filter(isAbsolute)
      .map((entry) => resolve(entry)),
  ),
];
