// What a command finds around it: its variables, and the files of its private HOME.

import { unlinkSync } from 'node:fs';
import { userInfo } from 'node:os';
import { join } from 'node:path';
import { isAppVariable } from '#shared/domain/profile';

import { attempt } from '../../base/attempt.ts';
import { homeOf, lstat, makeEntry, makeFolder, settingsAt } from '../../base/files/paths.ts';
import type { BoundarySpec } from '../types.ts';
import { projectFolders } from './caches.ts';
import { certificatesOf } from './certificates.ts';
import { gitFiles, gitVariables } from './git-settings.ts';
import { mavenSettings } from './java.ts';
import { carriedLines } from './scrub.ts';
import { carriedVariables, type Sight, watchesUnlessCi } from './variables.ts';

/** Nobody is there to answer or page. None of these changes what a test finds. */
const UNATTENDED = {
  PAGER: 'cat',
  EDITOR: 'true',
  DEBIAN_FRONTEND: 'noninteractive',
  PYTHONUNBUFFERED: '1',
  PIP_NO_INPUT: '1',
  PIP_DISABLE_PIP_VERSION_CHECK: '1',
  npm_config_update_notifier: 'false',
  npm_config_audit: 'false',
  npm_config_fund: 'false',
  pnpm_config_confirm_modules_purge: 'false',
  COREPACK_ENABLE_DOWNLOAD_PROMPT: '0',
};

const PIP = /^(index-url|extra-index-url|trusted-host)$/;
const GO = /^GO(PROXY|PRIVATE|NOPROXY|NOSUMDB|SUMDB|TOOLCHAIN)$/;
/** The settings that say where packages come from. Every other line stays behind. */
const CARRIED: Record<string, RegExp> = {
  '.npmrc': /^(@[\w.-]+:)?registry$/,
  '.config/pip/pip.conf': PIP,
  '.pip/pip.conf': PIP,
  'Library/Application Support/pip/pip.conf': PIP,
  '.config/go/env': GO,
  'Library/Application Support/go/env': GO,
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
  // pnpm refuses a node_modules that was installed from a store at another path.
  const pnpm = `store-dir=${pnpmStore}\nconfirm-modules-purge=false\n`;
  const files = new Map([
    ['.config/pnpm/rc', pnpm],
    ['Library/Preferences/pnpm/rc', process.platform === 'darwin' ? pnpm : ''],
    ['.m2/settings.xml', mavenSettings(env)],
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

interface Places extends Sight {
  /** The backend has a user database and a loopback of its own. */
  mounts: boolean;
  hasHosts: boolean;
  home: string;
  tmp: string;
  pnpmStore: string;
  /** Absent where the programs are an image's. */
  path?: string[];
  /** Folders in which git finds the objects that it is refused in a repository. */
  objects: string[];
  readable(path: string): boolean;
}

/** What a terminal always has, and an app that was started from the desktop or a container may not. */
function terminalDefaults(env: NodeJS.ProcessEnv, { hostPrograms, readable }: Places): Record<string, string> {
  const user = attempt(() => userInfo().username);
  const isDescribed = hostPrograms && (!env.TERMINFO || readable(env.TERMINFO));
  return {
    TERM: isDescribed && env.TERM && env.TERM !== 'dumb' ? env.TERM : 'xterm-256color',
    LANG: hostPrograms && process.platform === 'darwin' ? 'en_US.UTF-8' : 'C.UTF-8',
    SHELL: '/bin/bash',
    ...(user && { USER: user, LOGNAME: user }),
    ...(!hostPrograms && { TZ: Intl.DateTimeFormat().resolvedOptions().timeZone ?? 'UTC' }),
  };
}

/** Every JVM announces this variable on its standard error, so it is set only where no file can do its work. */
function javaToolOptions(theirs: string | undefined, { mounts, hostPrograms, hasHosts, home, tmp }: Places) {
  // Java ignores HOME and TMPDIR, and Seatbelt takes no dual-stack socket's address for the loopback.
  const ours = mounts
    ? !hostPrograms && hasHosts && `-Duser.home=${home}`
    : `-Duser.home=${home} -Djava.io.tmpdir=${tmp} -Djava.net.preferIPv4Stack=true`;
  return ours && { JAVA_TOOL_OPTIONS: theirs ? `${theirs} ${ours}` : ours };
}

export function commandEnvironment({ env, profile, workspace }: BoundarySpec, places: Places): Record<string, string> {
  const passed: Record<string, string> = Object.fromEntries([
    ...Object.entries(carriedVariables(env, places)),
    ...Object.entries(certificatesOf(env)).filter(([, path]) => places.readable(path)),
    ...profile.env.filter((name) => !isAppVariable(name) && env[name] !== undefined).map((name) => [name, env[name]]),
  ]);
  return {
    ...UNATTENDED,
    ...terminalDefaults(env, places),
    ...(watchesUnlessCi(projectFolders(workspace)) && { CI: 'true' }),
    ...gitVariables(places.objects),
    pnpm_config_store_dir: places.pnpmStore,
    GRADLE_USER_HOME: `${places.home}/.gradle`,
    ...passed,
    ...javaToolOptions(passed.JAVA_TOOL_OPTIONS, places),
    ...(places.path && { PATH: places.path.join(':') }),
    HOME: places.home,
    TMPDIR: places.tmp,
    // For its here-documents, zsh ignores TMPDIR.
    TMPPREFIX: `${places.tmp}/zsh`,
  };
}
