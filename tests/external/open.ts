import { once } from 'node:events';
import { mkdtempSync, readdirSync, readFileSync, realpathSync, rmSync } from 'node:fs';
import { connect } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { openExternals } from '#main/external/externals';
import type { ExternalOptions } from '#main/external/types';
import type { HostAttempt } from '#shared/domain/boundary';
import { defaultProfile } from '#shared/domain/profile';

/** Plays the sandbox's own loopback, so that a test can tell it from the host's. */
export const INSIDE = '127.0.0.3';

export function folder(): string {
  const path = realpathSync(mkdtempSync(join(tmpdir(), "nightjar 夜's-")));
  onTestFinished(() => rmSync(path, { recursive: true, force: true, maxRetries: 5 }));
  return path;
}

export async function open(given: Partial<ExternalOptions> = {}) {
  const attempts: HostAttempt[] = [];
  const notices: string[] = [];
  const stateDir = folder();
  const externals = await openExternals({
    profile: defaultProfile(),
    servers: {},
    stateDir,
    async connectInside(port) {
      const socket = connect(port, INSIDE);
      await once(socket, 'connect');
      return socket;
    },
    isOwnPort: () => true,
    onHost: (attempt) => attempts.push(attempt),
    onNotice: (text) => notices.push(text),
    ...given,
    env: { PATH: process.env.PATH, HOME: stateDir, CHROME_PATH: process.env.CHROME_PATH, ...given.env },
  });
  onTestFinished(() => externals.close());
  function prepare(name: string, args: unknown) {
    const tool = externals.tools.find(({ spec }) => spec.name === name);
    if (!tool) throw new Error(`There is no ${name}. ${notices}`);
    return tool.prepare(args);
  }
  const call = (name: string, args: unknown, signal = new AbortController().signal) => prepare(name, args).run(signal);
  return { ...externals, attempts, notices, stateDir, prepare, call };
}

/** The living processes whose command line holds a text. Linux only. */
export function processesNaming(text: string): string[] {
  return readdirSync('/proc').filter((pid) => {
    try {
      return readFileSync(`/proc/${pid}/cmdline`, 'utf8').includes(text);
    } catch {
      return false;
    }
  });
}
