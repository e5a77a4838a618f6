// What a command finds around it: its variables, and the files of its private HOME.

import { unlinkSync } from 'node:fs';
import { isAbsolute, join } from 'node:path';
import { expandHome, isAppVariable } from '#shared/domain/profile';

import { homeOf, lstat, makeEntry, makeFolder, settingsAt } from '../../base/files/paths.ts';
import type { BoundarySpec } from '../types.ts';
import { certificatesOf } from './certificates.ts';
import { withoutUrlTokens } from './scrub.ts';

/** Nobody is there to answer, page or watch. */
const UNATTENDED = {
  CI: '1',
  TERM: 'dumb',
  NO_COLOR: '1',
  PAGER: 'cat',
  GIT_PAGER: 'cat',
  EDITOR: 'true',
  GIT_EDITOR: 'true',
  GIT_TERMINAL_PROMPT: '0',
  GIT_OPTIONAL_LOCKS: '0',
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
const CARRIED_GIT = /^(name|email|defaultBranch|autocrlf|eol)$/i;

/** A copy's index holds the inodes of the original, and cannot be refreshed because `.git` is read-only. */
const GIT_CONFIG = '[core]\ncheckStat = minimal\ntrustctime = false\n[safe]\ndirectory = *\n';

function carriedLines(text: string, keys: RegExp): string {
  let section = '';
  let kept = '';
  for (const line of text.split('\n').map((each) => each.trim())) {
    if (/^\[[^\]]*\]$/.test(line)) section = `${line}\n`;
    if (!keys.test(/^([^=]+?)\s*=\s*\S/.exec(line)?.[1] ?? '')) continue;
    kept += `${section}${line}\n`;
    section = '';
  }
  return withoutUrlTokens(kept);
}

interface Furnishings {
  env: NodeJS.ProcessEnv;
  /** Relative to HOME. */
  links: Map<string, string>;
  pnpmStore: string;
  changeable(path: string): boolean;
}

/** Who the person is, and what their git takes for a change. */
function gitFiles({ env, changeable }: Furnishings): [inHome: string, text: string][] {
  const home = homeOf(env);
  const folder = join(env.XDG_CONFIG_HOME || join(home, '.config'), 'git');
  const paths = env.GIT_CONFIG_GLOBAL ? [env.GIT_CONFIG_GLOBAL] : [join(folder, 'config'), join(home, '.gitconfig')];
  const config = paths.map(settingsAt).join('\n');
  const carry = (name: string, key: string): [string, string] => {
    const named = [...config.matchAll(RegExp(`^\\s*${key}\\s*=\\s*"?([^"#;\\r\\n]*)`, 'gim'))].at(-1)?.[1]?.trim();
    const path = named ? expandHome(named, home) : join(folder, name);
    // A command that can change the setting or the file could have any file of the person's carried in.
    const safe = isAbsolute(path) && lstat(path) && ![path, ...paths].some(changeable);
    return [`.config/git/${name}`, safe ? settingsAt(path) : ''];
  };
  return [
    ['.gitconfig', carriedLines(config, CARRIED_GIT)],
    carry('ignore', 'excludesFile'),
    carry('attributes', 'attributesFile'),
  ];
}

/** What a command has put in the place of a file or a link is left to it. */
export function furnishHome(folder: string, furnishings: Furnishings) {
  const { env, links, pnpmStore } = furnishings;
  const files = new Map([
    ['.config/git/config', GIT_CONFIG],
    // pnpm refuses a node_modules that was installed from a store at another path.
    ['.config/pnpm/rc', `store-dir=${pnpmStore}\n`],
    ...gitFiles(furnishings),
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
    // A private copy may be on another disk than the repository above it.
    GIT_DISCOVERY_ACROSS_FILESYSTEM: '1',
    ...(places.objects.length > 0 && {
      GIT_ALTERNATE_OBJECT_DIRECTORIES: places.objects.map((path) => JSON.stringify(path)).join(':'),
    }),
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
