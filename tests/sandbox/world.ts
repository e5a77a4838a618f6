import { execFileSync } from 'node:child_process';
import { randomInt } from 'node:crypto';
import { existsSync, mkdirSync, mkdtempSync, readFileSync, realpathSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { onTestFinished } from 'vitest';
import { removeTree } from '#main/base/files/raw-files';
import { startBoundary } from '#main/sandbox/boundary/boundary';
import type { Boundary, BoundarySpec, LocalOptions } from '#main/sandbox/types';
import type { HostAttempt } from '#shared/domain/boundary';
import { parseProfile } from '#shared/domain/profile';
import type { LocalCall } from '#shared/domain/tools';

export const SECRET = 'canary-7c1f';
export const isRoot = process.getuid?.() === 0;
/** On a Mac, Python, Maven and PostgreSQL are not among the system's own programs. */
export const SYSTEM_PATH = `${dirname(process.execPath)}:${process.platform === 'darwin' ? process.env.PATH : '/usr/bin:/bin'}`;

export type Started = Pick<Boundary, 'report' | 'call' | 'stop'>;
type Options = Partial<Omit<BoundarySpec, 'profile'>> & { profile?: object };

export function tools<B extends Started>(boundary: B) {
  const call = (local: LocalCall, options?: Partial<LocalOptions>) =>
    boundary.call(local, { signal: new AbortController().signal, ...options });
  return { ...boundary, call, sh: (command: string) => call({ tool: 'bash', command }) };
}

/** A home folder with a project and Nightjar's data in it, and a folder outside it. It lasts for one test. */
export function makeWorld(files: Record<string, string | Buffer> = {}, projectName = `pro "ject's" 项目`) {
  const base = realpathSync(mkdtempSync(join(tmpdir(), 'nightjar-sandbox-')));
  onTestFinished(() => removeTree(base));
  const home = join(base, 'home');
  const [project, outside, dataDir] = [join(home, projectName), join(base, 'outside'), join(home, '.nightjar')];
  for (const folder of [project, outside, dataDir]) mkdirSync(folder, { recursive: true });
  const env: NodeJS.ProcessEnv = { HOME: home, PATH: SYSTEM_PATH };
  const notices: string[] = [];
  const advice: string[] = [];
  const attempts: HostAttempt[] = [];

  /** Paths are absolute, or relative to the project. */
  function put(path: string, content: string | Buffer, mode?: number): string {
    const file = resolve(project, path);
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, content, { mode });
    return file;
  }
  for (const [path, content] of Object.entries(files)) put(path, content);

  const spec = ({ profile = {}, ...rest }: Options = {}): BoundarySpec => ({
    runId: 'test',
    backend: 'auto',
    profile: parseProfile(JSON.stringify(profile)),
    workspace: { origin: project, root: project },
    dataDir,
    stateDir: join(rest.dataDir ?? dataDir, 'runs/test/sandbox'),
    home: 'worker',
    env,
    signal: new AbortController().signal,
    onHost: (attempt) => attempts.push(attempt),
    onNotice: (text) => notices.push(text),
    onAdvice: (text) => advice.push(text),
    ...rest,
  });

  return {
    ...{ base, home, project, outside, dataDir, env, notices, advice, attempts, put, spec },
    text: (path: string) => readFileSync(resolve(project, path), 'utf8'),
    has: (path: string) => existsSync(resolve(project, path)),
    /** Runs a command on the host, as the person would. */
    host: (command: string) =>
      execFileSync('bash', ['-ec', command], {
        cwd: project,
        env,
        encoding: 'utf8',
        stdio: ['ignore', 'pipe', 'pipe'],
      }),
    /** A private copy of the project. */
    copy() {
      const root = join(dataDir, 'runs/test/copy');
      mkdirSync(dirname(root), { recursive: true });
      execFileSync('cp', ['-a', project, root]);
      return { origin: project, root };
    },
    async start(options?: Options) {
      const boundary = await startBoundary(spec(options));
      onTestFinished(() => boundary.stop());
      return tools(boundary);
    },
  };
}

export type World = ReturnType<typeof makeWorld>;
export type StartOptions = Options;

export const quote = (text: string) => `'${text.replaceAll("'", `'\\''`)}'`;
export const node = (script: string) => `node -e ${quote(script)}`;
export const COMMIT = 'git add -A && git -c user.name=Test -c user.email=test@example.org commit -qm first';

/** A long sleep that can be told from every other on the machine. */
export function sleeper() {
  const command = `sleep ${randomInt(1e6, 1e7)}`;
  const all = () => execFileSync('ps', ['-Ao', 'args'], { encoding: 'utf8', maxBuffer: 2 ** 28 }).split('\n');
  return { command, count: () => all().filter((line) => line.trim() === command).length };
}
