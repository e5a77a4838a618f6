import { readFileSync, realpathSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { statInside } from '../files/raw-files.ts';
import { textOf } from '../files/raw-paths.ts';
import { fieldsOf, type Git, gitAt } from './git.ts';

/** One of the person's repositories, ready to be written to. */
export interface Repository {
  git: Git;
  settings: Map<string, string>;
}

/** Newer versions of git also take hooks from the configuration, wherever `core.hooksPath` points. Each is turned off. */
export async function openRepository(top: string, untrusted: string[]): Promise<Repository> {
  const git = gitAt(join(top, '.git'), untrusted);
  const settings = await settingsOf(git);
  const hooks = [...settings.keys()].flatMap((key) => /^(hook\..*)\.event$/s.exec(key)?.[1] ?? []);
  // On the command line, a name could not hold an equals sign.
  const env: NodeJS.ProcessEnv = { GIT_CONFIG_COUNT: String(hooks.length) };
  for (const [index, hook] of hooks.entries()) {
    env[`GIT_CONFIG_KEY_${index}`] = `${hook}.enabled`;
    env[`GIT_CONFIG_VALUE_${index}`] = 'false';
  }
  return { settings, git: (args, call) => git(args, { ...call, env }) };
}

/** The nearest folder, from this one upwards, that has a `.git`. */
export function topAbove(folder: string): string | undefined {
  if (statInside(folder, '.git')) return folder;
  return dirname(folder) === folder ? undefined : topAbove(dirname(folder));
}

/** The git directory, once git has accepted `top`. In a linked worktree or a submodule, `.git` is a file naming it. */
export function gitDirOf(top: string): string {
  const named = statInside(top, '.git')?.isFile() && readFileSync(join(top, '.git'), 'utf8').replace(/^gitdir: /, '');
  return realpathSync(resolve(top, named ? named.trimEnd() : '.git'));
}

/** Lists the person's settings, which runs nothing. It is the only call that is shown their configuration. */
export async function settingsOf(git: Git): Promise<Map<string, string>> {
  const { XDG_CONFIG_HOME, GIT_CONFIG_GLOBAL, GIT_CONFIG_NOSYSTEM } = process.env;
  const { stdout } = await git(['config', '--list', '--show-scope', '-z'], {
    env: { XDG_CONFIG_HOME, GIT_CONFIG_GLOBAL, GIT_CONFIG_NOSYSTEM },
  });
  const fields = fieldsOf(stdout);
  const settings = new Map<string, string>();
  for (let at = 0; at < fields.length; at += 2) {
    const [key = '', ...value] = textOf(fields[at + 1] ?? '').split('\n');
    if (fields[at] !== 'command') settings.set(key, value.length ? value.join('\n') : 'true');
  }
  return settings;
}

export const isOn = (setting = ''): boolean => /^(true|yes|on|1)$/i.test(setting);

export const settingAsPath = (top: string, setting: string): string =>
  resolve(top, setting.replace(/^~(?=\/)/, homedir));

/** Null if none is checked out. */
export async function branchOf(git: Git): Promise<string | null> {
  const { stdout } = await git(['symbolic-ref', '--quiet', 'HEAD'], { exit: [0, 1, 128] });
  return stdout.toString().trim().replace('refs/heads/', '') || null;
}

/** Undefined if git does not take `.git` for a repository. `head` is absent before the first commit. */
export async function describe(git: Git): Promise<{ commonDir: string; head?: string } | undefined> {
  const { code, stdout } = await git(['rev-parse', '--git-common-dir', '--verify', '--quiet', 'HEAD'], {
    exit: [0, 1, 128],
  });
  if (code === 128) return undefined;
  const lines = stdout.toString().trimEnd().split('\n');
  const head = code === 0 ? lines.pop() : undefined;
  return { commonDir: lines.join('\n'), head };
}
