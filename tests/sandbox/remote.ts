import { execFileSync, type SpawnOptions, spawn } from 'node:child_process';
import { chmodSync, copyFileSync, cpSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { homedir, tmpdir } from 'node:os';
import { join } from 'node:path';
import { buildSync } from 'esbuild';
import { onTestFinished } from 'vitest';
import type { LocalResult } from '#main/sandbox/types';
import type { BoundaryReport } from '#shared/domain/boundary';
import { type Started, type StartOptions, tools, type World } from './world.ts';

/** Not root, and not the 1000 that images assume. */
export const ORDINARY_UID = 4321;

/** The driver, the executor and ripgrep, laid out as in a packaged app, where any user can read them. */
export function buildKit() {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), 'nightjar-kit-')));
  chmodSync(folder, 0o755);
  const ripgrep = `node_modules/@vscode/ripgrep-${process.platform}-${process.arch}`;
  for (const app of ['app.asar', 'app.asar.unpacked']) {
    for (const path of ['dist/executor.cjs', ripgrep]) cpSync(path, join(folder, app, path), { recursive: true });
  }
  // Only Electron could read the archive's copy, so it must not be the one that is used.
  writeFileSync(join(folder, 'app.asar/dist/executor.cjs'), 'process.exit(9)');
  writeFileSync(join(folder, 'app.asar/package.json'), '{"imports":{"#executor":"./dist/executor.cjs"}}');
  const script = join(folder, 'app.asar/driver.cjs');
  buildSync({
    ...{ entryPoints: ['tests/sandbox/driver.ts'], outfile: script, bundle: true, platform: 'node' },
    ...{ external: ['*.node', 'cpu-features'], define: { 'import.meta.url': '__filename' }, logLevel: 'error' },
  });
  const node = process.execPath.startsWith(homedir()) ? join(folder, 'node') : process.execPath;
  if (node !== process.execPath) copyFileSync(process.execPath, node);
  return { script, node, remove: () => rmSync(folder, { recursive: true }) };
}

export type Kit = ReturnType<typeof buildKit>;

type Reply = { id: number; value?: unknown; error?: string; notice?: string };

export function startDriver(kit: Kit, options: SpawnOptions = {}, program = kit.node) {
  const stdio: SpawnOptions['stdio'] = ['ignore', 'inherit', 'inherit', 'ipc'];
  const child = spawn(program, [kit.script], { cwd: '/', env: {}, stdio, ...options });
  const waiting = new Map<number, (reply: Reply) => void>();
  let notices: string[] = [];
  child.on('message', (reply: Reply) => (reply.notice ? notices.push(reply.notice) : waiting.get(reply.id)?.(reply)));

  const ask = <T>(method: string, argument?: unknown) =>
    new Promise<T>((resolve, reject) => {
      const id = waiting.size;
      waiting.set(id, ({ value, error }) => (error ? reject(new Error(error)) : resolve(value as T)));
      child.send({ id, method, argument });
    });

  async function start(world: World, startOptions?: StartOptions) {
    notices = world.notices;
    if (options.uid) execFileSync('chown', ['-hR', `${options.uid}:${options.gid}`, world.base]);
    const { handle, report } = await ask<{ handle: number; report: BoundaryReport }>('start', world.spec(startOptions));
    const boundary: Started = {
      report,
      call: (call) => ask<LocalResult>('call', { handle, call }),
      stop: async () => (child.killed ? undefined : ask('stop', handle)),
    };
    onTestFinished(boundary.stop);
    return tools(boundary);
  }

  return { child, start, peakMiB: () => ask<number>('peakMiB') };
}
