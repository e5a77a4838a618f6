import { spawn } from 'node:child_process';
import { homedir } from 'node:os';
import { delimiter, dirname, sep } from 'node:path';
import { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { messageOf, NightjarError } from '#shared/base/errors';
import type { Health } from '#shared/domain/boundary';
import { findTrustedProgram } from '../files/paths.ts';

interface GitCall {
  /** The exit codes that the caller handles, by default only 0. Any other is an error. */
  exit?: number[];
  input?: Buffer | string | AsyncIterable<Buffer>;
  /** Takes the output as it comes, in place of `stdout`. */
  consume?(output: AsyncIterable<Buffer>): Promise<void>;
  config?: string[];
  env?: NodeJS.ProcessEnv;
  signal?: AbortSignal;
}

export type Git = (args: string[], call?: GitCall) => Promise<{ code: number; stdout: Buffer }>;

const LINES_AT_ONCE = 2000;
const OLDEST = [2, 32] as const;
const NO_GIT = 'Nightjar needs git, and found none on the PATH outside the workspace.';
const INSTALL = `Install git ${OLDEST.join('.')} or later and put it on the PATH.`;

/** The command line outranks a repository's own configuration, which git cannot be told to skip. */
const INERT = ['core.hooksPath=/dev/null', 'core.fsmonitor=', 'gc.auto=0', 'maintenance.auto=false'];

const ISOLATED = {
  GIT_CONFIG_NOSYSTEM: '1',
  GIT_CONFIG_GLOBAL: '/dev/null',
  GIT_ATTR_NOSYSTEM: '1',
  GIT_NO_REPLACE_OBJECTS: '1',
  GIT_OPTIONAL_LOCKS: '0',
  // A partial clone would otherwise fetch missing objects with a command that its configuration names.
  GIT_NO_LAZY_FETCH: '1',
  GIT_ALLOW_PROTOCOL: 'none',
  LC_ALL: 'C',
};

const buffer = async (output: Readable) => Buffer.concat(await output.toArray());

/** Runs git on one git directory. The program is never taken from an `untrusted` folder. */
export function gitAt(gitDir: string, untrusted: string[]): Git {
  return async (args, { exit = [0], ...call } = {}) => {
    call.signal?.throwIfAborted();
    const program = findTrustedProgram('git', untrusted);
    if (!program) throw new NightjarError('failed', `${NO_GIT} ${INSTALL}`);
    const config = [...INERT, ...(call.config ?? [])].flatMap((setting) => ['-c', setting]);
    const child = spawn(program, [`--git-dir=${gitDir}`, ...config, ...args], {
      cwd: sep,
      env: {
        PATH: [dirname(program), '/usr/bin', '/bin'].join(delimiter),
        // Git dies without it if a repository's configuration has a path that begins with `~`.
        HOME: homedir(),
        SystemRoot: process.env.SystemRoot,
        ...ISOLATED,
        ...call.env,
      },
      // Ctrl-C at a terminal goes to the whole group, and must not kill the checkpoint that the pause is about to need.
      detached: process.platform !== 'win32',
      windowsHide: true,
    });
    const kill = () => child.kill('SIGKILL');
    const killAndThrow = (error: unknown) => {
      kill();
      throw error;
    };
    call.signal?.addEventListener('abort', kill);
    const [exited, stderr, stdout, fed] = await Promise.allSettled([
      new Promise<number | null>((resolve, reject) => child.on('error', reject).on('close', resolve)),
      buffer(child.stderr),
      (call.consume ?? buffer)(child.stdout).catch(killAndThrow),
      call.input === undefined ? child.stdin.destroy() : pipeline(Readable.from(call.input), child.stdin),
    ]);
    call.signal?.removeEventListener('abort', kill);
    call.signal?.throwIfAborted();
    if (exited.status === 'rejected') throw exited.reason;
    if (stdout.status === 'rejected') throw stdout.reason;
    if (exited.value !== null && exit.includes(exited.value)) {
      return { code: exited.value, stdout: stdout.value ?? Buffer.alloc(0) };
    }
    const said = stderr.status === 'fulfilled' ? stderr.value.toString().trim() : '';
    const cause = [said, fed.status === 'rejected' && messageOf(fed.reason)].filter(Boolean).join('; ');
    throw new NightjarError('failed', `git ${args[0]} failed: ${cause || `exit code ${exited.value}`}`);
  };
}

/** Input for git, of which a large history has millions of lines. */
export async function* asLines(lines: string[]): AsyncGenerator<Buffer> {
  for (let at = 0; at < lines.length; at += LINES_AT_ONCE)
    yield Buffer.from(`${lines.slice(at, at + LINES_AT_ONCE).join('\n')}\n`, 'latin1');
}

/** The fields of git's `-z` output, with one character for each byte. */
export const fieldsOf = (output: Buffer): string[] => output.toString('latin1').split('\0').slice(0, -1);

export async function checkGit(): Promise<Health> {
  try {
    const detail = (await gitAt(sep, [])(['version'])).stdout.toString().trim();
    const [major = 0, minor = 0] = detail.match(/\d+/g)?.map(Number) ?? [];
    const ok = major > OLDEST[0] || (major === OLDEST[0] && minor >= OLDEST[1]);
    return { name: 'git', ok, detail, ...(!ok && { fix: INSTALL }) };
  } catch (error) {
    return { name: 'git', ok: false, detail: messageOf(error), fix: INSTALL };
  }
}
