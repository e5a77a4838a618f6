import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { onTestFinished, vi } from 'vitest';
import { removeTree } from '#main/base/files/raw-files';
import type { WorkspaceSpec } from '#main/workspace/types';
import { openWorkspace } from '#main/workspace/workspace';
import type { AcceptChoice } from '#shared/domain/changes';
import { defaultProfile, type Profile } from '#shared/domain/profile';

/** Null removes the path. */
export type Files = Record<string, string | Buffer | null | { link: string }>;

export function put(root: string, files: Files): void {
  for (const [path, content] of Object.entries(files)) {
    const file = join(root, path);
    if (content === null) {
      fs.rmSync(file, { recursive: true });
      continue;
    }
    fs.mkdirSync(dirname(file), { recursive: true });
    if (typeof content === 'string' || Buffer.isBuffer(content)) fs.writeFileSync(file, content);
    else fs.symlinkSync(content.link, file);
  }
}

export const textAt = (root: string, path: string): string => fs.readFileSync(join(root, path), 'utf8');

export const modeAt = (root: string, path: string): number => fs.lstatSync(join(root, path)).mode & 0o777;

/** Every file and symlink below a folder, with its mode and bytes. */
export function contentsOf(root: string, folder = ''): Record<string, string> {
  const at = (path: string) => Buffer.concat([Buffer.from(root), Buffer.from(path, 'latin1')]);
  const entries = fs.readdirSync(at(folder), 'latin1').flatMap((name) => {
    const path = `${folder}/${name}`;
    const stats = fs.lstatSync(at(path));
    if (stats.isDirectory()) return Object.entries(contentsOf(root, path));
    const bytes = stats.isSymbolicLink() ? fs.readlinkSync(at(path), 'latin1') : fs.readFileSync(at(path), 'latin1');
    return [[path, `${stats.mode.toString(8)} ${bytes}`]];
  });
  return Object.fromEntries(entries);
}

export const git = (cwd: string, ...args: string[]): string =>
  execFileSync('git', ['-c', 'protocol.file.allow=always', ...args], {
    cwd,
    encoding: 'utf8',
    stdio: 'pipe',
  }).trimEnd();

export function commitAll(folder: string, files: Files = {}): void {
  put(folder, files);
  if (!fs.existsSync(join(folder, '.git'))) git(folder, 'init', '-q', '-b', 'main');
  git(folder, 'add', '-A');
  git(folder, 'commit', '-q', '--allow-empty', '-m', 'Commit');
}

export const lines = (changed: Record<number, string> = {}): string =>
  Array.from({ length: 20 }, (_, index) => `${changed[index] ?? `line ${index}`}\n`).join('');

export const signal = new AbortController().signal;

type Options = Partial<Omit<WorkspaceSpec, 'profile'>> & { profile?: Partial<Profile> };

/** A person's folder, with a home folder and a data folder of the test's own beside it. */
export function project(files: Files = {}) {
  const base = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), 'nightjar-workspace-')));
  const [origin, home, dataDir] = [join(base, `the "项目" folder`), join(base, 'home'), join(base, 'data')];
  fs.mkdirSync(origin);
  put(origin, files);
  put(home, { '.gitconfig': '[user]\nname = Tester\nemail = tester@example.org\n' });
  vi.stubEnv('HOME', home);
  vi.stubEnv('XDG_CONFIG_HOME', undefined);
  vi.stubEnv('GIT_CONFIG_GLOBAL', undefined);
  onTestFinished(async () => {
    vi.unstubAllEnvs();
    await removeTree(base);
  });

  const specOf = (options: Options = {}): WorkspaceSpec => ({
    origin,
    dataDir,
    stateDir: join(dataDir, 'run'),
    inPlace: false,
    exclude: [],
    ...options,
    profile: { ...defaultProfile(), ...options.profile },
  });

  async function start(options: Options = {}) {
    const spec = specOf(options);
    const workspace = openWorkspace(spec);
    const first = (await workspace.prepare({ signal })).id;
    const now = async () => (await workspace.checkpoint()).id;
    return {
      spec,
      workspace,
      root: workspace.root,
      first,
      now,
      changed: async () => (await workspace.changes(first, await now())).map(({ status, path }) => `${status} ${path}`),
      accept: async (choice: AcceptChoice = {}) =>
        workspace.accept(first, await now(), { message: 'Do the work', ...choice }),
    };
  }

  return { base, origin, home, dataDir, specOf, start };
}
