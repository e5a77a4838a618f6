// Runs the person's own git, gh and glab, with their settings and credentials, and with nothing from the run's work.
import { spawn } from 'node:child_process';
import { realpathSync } from 'node:fs';
import { delimiter } from 'node:path';
import { stripVTControlCharacters } from 'node:util';
import type { Clock } from '#shared/base/clock';
import { NightjarError } from '#shared/base/errors';
import { headAndTail } from '#shared/base/text';
import { attempt } from '../../base/attempt.ts';
import { findTrustedProgram, homeOf, isWithin, pathEntries } from '../../base/files/paths.ts';
import { withoutSecrets } from '../../base/secrets/redact.ts';

const SILENCE_MS = 120_000;
const KEPT_CHARS = 4_000_000;
const NO_PROMPTS = {
  GIT_TERMINAL_PROMPT: '0',
  GCM_INTERACTIVE: 'never',
  GH_PROMPT_DISABLED: '1',
  GH_NO_UPDATE_NOTIFIER: '1',
  GLAB_NO_PROMPT: '1',
  NO_COLOR: '1',
};
/** Set by a git that has started the person's shell, and about another repository. */
const OF_A_REPOSITORY = /^GIT_(DIR|WORK_TREE|COMMON_DIR|INDEX_FILE|OBJECT_DIRECTORY|NAMESPACE|CONFIG_PARAMETERS)$/;

export const withoutUser = (text: string): string => text.replace(/(?<=\w:\/\/)[^/\s]*@/g, '');

/** Whether a command line or a list of paths names something in one of these folders, also by way of a link. */
function leadsInto(text: string, folders: string[], env: NodeJS.ProcessEnv): boolean {
  const expanded = text.replace(/(?:~|\$HOME|\$\{HOME\})(?=\/)/g, () => homeOf(env));
  const paths = [expanded, ...(expanded.match(/\/[^\s"':;=]+/g) ?? [])].filter((path) => path.startsWith('/'));
  const real = paths.flatMap((path) => attempt(() => realpathSync(path)) ?? []);
  return folders.some(
    (folder) => expanded.includes(`${folder}/`) || [...paths, ...real].some((path) => isWithin(path, folder)),
  );
}

interface Setting {
  env: NodeJS.ProcessEnv;
  /** Folders that the run's work is in, or can be accepted into. */
  untrusted: string[];
  gitDir: string;
  /** An empty folder, so that a relative path finds nothing. */
  cwd: string;
  clock: Clock;
}

/** It outranks every file of configuration, also for the git that `gh` or `glab` starts. */
function withConfig(env: NodeJS.ProcessEnv, config: [string, string][]): NodeJS.ProcessEnv {
  const own = Number(env.GIT_CONFIG_COUNT) || 0;
  const pairs = config.flatMap(([key, value], at) => [
    [`GIT_CONFIG_KEY_${own + at}`, key],
    [`GIT_CONFIG_VALUE_${own + at}`, value],
  ]);
  return { ...env, ...Object.fromEntries(pairs), GIT_CONFIG_COUNT: String(own + config.length) };
}

export type Programs = ReturnType<typeof programsOf>;

export function programsOf({ env: given, untrusted, gitDir, cwd, clock }: Setting) {
  const isTrusted = (text = '') => !leadsInto(text, untrusted, given);
  // Git's own numbered settings are looked at with the rest of its configuration.
  const kept = Object.entries(given).filter(
    ([name, value]) => !OF_A_REPOSITORY.test(name) && (/^GIT_CONFIG_(KEY|VALUE)_/.test(name) || isTrusted(value)),
  );
  const PATH = pathEntries(given).filter(isTrusted).join(delimiter);
  const env = { ...Object.fromEntries(kept), ...NO_PROMPTS, PATH, GIT_DIR: gitDir };
  const find = (name: string) => findTrustedProgram(name, untrusted, env);

  /** It has no terminal and no input, so a prompt fails at once. Whatever waits all the same is ended. */
  async function run(name: string, args: string[], config: [string, string][] = []) {
    const program = find(name);
    if (!program) throw new NightjarError('failed', `There is no ${name} on the PATH outside the workspace.`);
    const child = spawn(program, args, {
      cwd,
      env: withConfig(env, config),
      stdio: ['ignore', 'pipe', 'pipe'],
      detached: process.platform !== 'win32',
      windowsHide: true,
    });
    const output = { stdout: '', stderr: '' };
    let heardAt = clock.now();
    for (const stream of ['stdout', 'stderr'] as const)
      child[stream].setEncoding('utf8').on('data', (chunk) => {
        output[stream] = (output[stream] + chunk).slice(-KEPT_CHARS);
        heardAt = clock.now();
      });
    const over = new AbortController();
    async function silence(): Promise<'silent'> {
      while (!over.signal.aborted && clock.now() < heardAt + SILENCE_MS)
        await clock.sleepUntil(heardAt + SILENCE_MS, over.signal);
      return 'silent';
    }
    const ended = new Promise<number | null>((resolve, reject) => {
      child.on('error', reject).on('close', resolve);
      // A shared SSH connection outlives the push, and keeps its output open.
      child.on('exit', (code) => setTimeout(resolve, 1000, code).unref());
    });
    const code = await Promise.race([ended, silence()]).finally(() => over.abort());
    if (code === 'silent') attempt(() => child.pid && process.kill(-child.pid, 'SIGKILL')) ?? child.kill('SIGKILL');
    child.stdout.destroy();
    child.stderr.destroy();
    const said = stripVTControlCharacters(`${output.stderr}\n${output.stdout}`).replace(/^.*\r(?!\n)/gm, '');
    const why = code === 'silent' ? `${name} was silent for two minutes, and may have waited for a password.` : said;
    return {
      ok: code === 0,
      stdout: output.stdout,
      why: headAndTail(withoutSecrets(withoutUser(why.trim())), 2000) || `${name} ended with exit code ${code}.`,
    };
  }
  return { cwd, run, isTrusted, has: (name: string) => find(name) !== undefined };
}
