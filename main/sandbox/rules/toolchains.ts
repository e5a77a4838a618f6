import { existsSync, readlinkSync } from 'node:fs';
import { basename, dirname, isAbsolute, join, resolve } from 'node:path';
import { entriesIn, findProgram, homeOf, isWithin, pathEntries, realPath } from '../../base/files/paths.ts';

export const SYSTEM_FOLDERS =
  process.platform === 'darwin'
    ? [
        ...['/usr', '/bin', '/sbin', '/opt', '/etc', '/nix/store', '/Applications/Xcode.app', '/var/select'],
        ...['/System/Library', '/System/Cryptexes', '/System/Volumes/Preboot/Cryptexes', '/var/db/timezone'],
        ...['Apple', 'Developer', 'Frameworks', 'Java', 'Perl', 'Python', 'Ruby'].map((name) => `/Library/${name}`),
        ...['/var/db/dyld', '/var/db/DarwinDirectory/local/recordStore.data', '/System/iOSSupport'],
        ...['/var/db/xcode_select_link', '/Library/Preferences/com.apple.dt.Xcode.plist'],
      ]
    : [
        ...['/usr', '/bin', '/sbin', '/lib', '/lib32', '/lib64', '/libx32', '/etc', '/opt', '/nix/store', '/gnu/store'],
        ...['/home/linuxbrew/.linuxbrew', '/sys/devices/system/cpu', '/var/cache/fontconfig'],
      ];

/** Where version managers keep what they install, relative to HOME, and the variable that moves each. */
const MANAGED: [inHome: string, variable?: string][] = [
  ['.rustup', 'RUSTUP_HOME'],
  ['.pyenv', 'PYENV_ROOT'],
  ['.nvm', 'NVM_DIR'],
  ['.volta', 'VOLTA_HOME'],
  ['.asdf', 'ASDF_DATA_DIR'],
  ['.rbenv', 'RBENV_ROOT'],
  ['.local/share/mise', 'MISE_DATA_DIR'],
  ['.local/share/uv/python', 'UV_PYTHON_INSTALL_DIR'],
  ['.cache/ms-playwright', 'PLAYWRIGHT_BROWSERS_PATH'],
  ...`.tool-versions .nodenv .goenv .jenv .rvm .sdkman/candidates .ghcup .elan .opam .local/lib
    .local/share/fnm .cache/puppeteer .cache/Cypress .cache/pypoetry/virtualenvs .local/share/virtualenvs
    miniconda3 miniforge3 anaconda3 Library/Caches/ms-playwright Library/Python`
    .split(/\s+/)
    .map((path): [string] => [path]),
];

/** A folder with one of these in it is an installation and nothing else: conda, a venv, a JDK, Go, Maven, Groovy, Flutter. */
const INSTALLATION_MARKS = [
  'conda-meta',
  'pyvenv.cfg',
  'lib/jvm.cfg',
  'pkg/tool',
  'bin/m2.conf',
  'conf/groovy-starter.conf',
  'packages/flutter_tools',
];

/** The version managers that the person has, for the private HOME to link to. */
export function managedFolders(env: NodeJS.ProcessEnv): { inHome: string; path: string }[] {
  return MANAGED.map(([inHome, variable]) => {
    const moved = variable && env[variable];
    return { inHome, path: moved && isAbsolute(moved) ? resolve(moved) : join(homeOf(env), inHome) };
  }).filter(({ path }) => existsSync(path));
}

/** What the programs in a folder need. Its parent may be any folder of the person's, so it is not opened whole. */
export function installationOf(bin: string, home: string): string[] {
  const prefix = dirname(bin);
  if (basename(bin) === '.bin' && basename(prefix) === 'node_modules') return [prefix];
  if (!['bin', 'sbin', 'shims'].includes(basename(bin)) || isWithin(home, prefix)) return [bin];
  const marked = basename(prefix) !== '.local' && INSTALLATION_MARKS.some((mark) => existsSync(join(prefix, mark)));
  return marked ? [prefix] : [bin, ...librariesIn(prefix)];
}

function librariesIn(prefix: string): string[] {
  // Every application keeps its data in ~/.local/share.
  const names = ['lib', 'lib64', 'libexec', 'include', 'boot', ...(basename(prefix) === '.local' ? [] : ['share'])];
  return names.map((name) => join(prefix, name)).filter((path) => existsSync(path));
}

/** What the links in a folder of programs lead to, such as pipx's environments. */
function linkedFrom(bin: string, home: string, trusted: (path: string) => boolean): string[] {
  const targets = entriesIn(bin)
    .filter((entry) => entry.isSymbolicLink() && findProgram(entry.name, [bin]))
    .map(({ name }) => resolve(bin, readlinkSync(join(bin, name))))
    .filter(trusted);
  const programs = targets.flatMap((target) => realPath(target) ?? []);
  const folders = new Set(programs.map(dirname).filter((folder) => folder !== bin && !isWithin(home, folder)));
  // Some toolchains, such as Zig, keep the program at the top, with its libraries beside it.
  const needs = (folder: string) => (basename(folder) === 'bin' ? installationOf(folder, home) : librariesIn(folder));
  const packages = programs.flatMap((program) => /^.*?\/node_modules(?=\/)/.exec(program) ?? []);
  return [...[...folders].flatMap(needs), ...packages, ...targets];
}

/** The paths that make the programs on the PATH work. `trusted` is false where a command could have left a link. */
export function toolchainPaths(env: NodeJS.ProcessEnv, trusted: (path: string) => boolean): string[] {
  const home = realPath(homeOf(env)) ?? homeOf(env);
  const paths = managedFolders(env).map(({ path }) => path);
  // Builds find these by their variables, on the PATH or not.
  for (const prefix of [env.JAVA_HOME, env.GOROOT, env.VIRTUAL_ENV]) {
    const isMarked = prefix && isAbsolute(prefix) && INSTALLATION_MARKS.some((mark) => existsSync(join(prefix, mark)));
    if (isMarked && trusted(resolve(prefix))) paths.push(...installationOf(join(prefix, 'bin'), home));
  }
  for (const entry of pathEntries(env)) {
    const bin = realPath(entry);
    if (!bin || !trusted(entry) || isWithin(home, bin)) continue;
    paths.push(entry, ...installationOf(bin, home));
    // The system's own folders hold thousands of links, all to the system.
    if (!/^\/(usr\/)?s?bin$|^\/nix\//.test(bin)) paths.push(...linkedFrom(bin, home, trusted));
  }
  return [...new Set(paths)];
}
