// What a command finds around it: its variables, and the files of its private HOME.

import { unlinkSync } from 'node:fs';
import { join } from 'node:path';
import { isAppVariable } from '#shared/domain/profile';

import { homeOf, lstat, makeEntry, makeFolder, settingsAt } from '../../base/files/paths.ts';
import type { BoundarySpec } from '../types.ts';
import { certificatesOf } from './certificates.ts';
import { gitFiles, gitVariables } from './git-settings.ts';
import { carriedLines } from './scrub.ts';

/** Nobody is there to answer, page or watch. */
const UNATTENDED = {
  CI: '1',
  TERM: 'dumb',
  NO_COLOR: '1',
  PAGER: 'cat',
  EDITOR: 'true',
  DEBIAN_FRONTEND: 'noninteractive',
  PYTHONUNBUFFERED: '1',
  PIP_NO_INPUT: '1',
  PIP_DISABLE_PIP_VERSION_CHECK: '1',
  npm_config_update_notifier: 'false',
  npm_config_audit: 'false',
  npm_config_fund: 'false',
  COREPACK_ENABLE_DOWNLOAD_PROMPT: '0',
};

/** The settings that say where packages come from. Every other line stays behind. */
const CARRIED: Record<string, RegExp> = {
  '.npmrc': /^(@[\w.-]+:)?registry$/,
  '.config/pip/pip.conf': /^(index-url|extra-index-url|trusted-host)$/,
  '.pip/pip.conf': /^(index-url|extra-index-url|trusted-host)$/,
  '.cargo/config.toml': /^(replace-with|registry|index)$/,
};
interface Furnishings {
  env: NodeJS.ProcessEnv;
  /** Relative to HOME. */
  links: Map<string, string>;
  pnpmStore: string;
  changeable(path: string): boolean;
}

/** What a command has put in the place of a file or a link is left to it. */
export function furnishHome(folder: string, furnishings: Furnishings) {
  const { env, links, pnpmStore } = furnishings;
  const files = new Map([
    // pnpm refuses a node_modules that was installed from a store at another path.
    ['.config/pnpm/rc', `store-dir=${pnpmStore}\n`],
    ...gitFiles(env, furnishings.changeable),
  ]);
  for (const [inHome, keys] of Object.entries(CARRIED)) {
    files.set(inHome, carriedLines(settingsAt(join(homeOf(env), inHome)), keys));
  }
  for (const [inHome, text] of files) if (text) makeEntry(folder, join(folder, inHome), { text });
  for (const [inHome, target] of links) {
    const path = join(folder, inHome);
    makeFolder(folder, join(path, '..'));
    if (lstat(path)?.isSymbolicLink()) unlinkSync(path);
    makeEntry(folder, path, { target });
  }
}

interface Places {
  home: string;
  tmp: string;
  pnpmStore: string;
  /** Absent where the programs are an image's. */
  path?: string[];
  /** Folders in which git finds the objects that it is refused in a repository. */
  objects: string[];
  readable(path: string): boolean;
}

export function commandEnvironment({ env, profile }: BoundarySpec, places: Places): Record<string, string> {
  const pointers = { ...certificatesOf(env), JAVA_HOME: (places.path && env.JAVA_HOME) ?? '' };
  const passed = [
    ...Object.entries(pointers).filter(([, path]) => places.readable(path)),
    ...profile.env.filter((name) => !isAppVariable(name) && env[name] !== undefined).map((name) => [name, env[name]]),
  ];
  return {
    ...UNATTENDED,
    LANG: places.path && process.platform === 'darwin' ? 'en_US.UTF-8' : 'C.UTF-8',
    SHELL: '/bin/bash',
    ...gitVariables(places.objects),
    XDG_CONFIG_HOME: `${places.home}/.config`,
    pnpm_config_store_dir: places.pnpmStore,
    // Java takes the home folder from the user database, and not from HOME.
    GRADLE_USER_HOME: `${places.home}/.gradle`,
    ...(!/\s/.test(places.home) && { MAVEN_OPTS: `-Duser.home=${places.home}` }),
    ...Object.fromEntries(passed),
    ...(places.path && { PATH: places.path.join(':') }),
    HOME: places.home,
    TMPDIR: places.tmp,
    // For its here-documents, zsh ignores TMPDIR.
    TMPPREFIX: `${places.tmp}/zsh`,
  };
}
