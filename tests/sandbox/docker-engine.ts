import { execFileSync, spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync, copyFileSync, mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join, relative } from 'node:path';
import Docker from 'dockerode';
import { vi } from 'vitest';
import { ORDINARY_UID } from './remote.ts';

export const IMAGE = 'nightjar-test:1';
export const IMAGE_WITHOUT_NODE = 'nightjar-test-bare:1';

const output = (program: string, ...args: string[]) => execFileSync(program, args, { encoding: 'utf8' });

function addProgram(root: string, from: string, to: string): void {
  const libraries = output('ldd', from).match(/\/\S+/g) ?? [];
  // A program may look for its libraries beside itself, as conda's Node does, so they keep their place relative to it.
  const placeOf = (path: string) =>
    path.startsWith(`${dirname(from)}/`) ? join(dirname(to), relative(dirname(from), path)) : path;
  for (const [source, target] of [[from, to], ...libraries.map((path) => [path, placeOf(path)])] as [
    string,
    string,
  ][]) {
    mkdirSync(dirname(join(root, target)), { recursive: true });
    copyFileSync(source, join(root, target));
  }
}

async function importImage(engine: Docker, root: string, name: string): Promise<void> {
  const [repo, tag] = name.split(':');
  const progress = await engine.importImage(spawn('tar', ['-C', root, '-c', '.']).stdout, { repo, tag });
  await once(progress.resume(), 'end');
}

/** An engine of the test's own, with no network, and images made from this machine's programs. It needs root. */
export async function startEngine() {
  const folder = mkdtempSync(join(tmpdir(), 'nightjar-docker-'));
  chmodSync(folder, 0o755);
  const at = (name: string) => join(folder, name);
  writeFileSync(at('daemon.json'), JSON.stringify({ 'deprecated-key-path': at('key.json') }));
  const host = `unix://${at('docker.sock')}`;
  const args = [
    ...['--host', host, '--data-root', at('data'), '--exec-root', at('exec'), '--pidfile', at('pid')],
    ...['--config-file', at('daemon.json'), '--group', String(ORDINARY_UID)],
    ...['--bridge=none', '--iptables=false', '--ip-forward=false', '--ip-masq=false'],
  ];
  const daemon = spawn('dockerd', args, { stdio: 'ignore', env: { PATH: '/usr/sbin:/usr/bin:/sbin:/bin' } });
  const exited = once(daemon, 'exit');
  async function stop(): Promise<void> {
    daemon.kill();
    await exited;
    spawnSync('umount', [at('exec/netns/default'), at('data')]);
    rmSync(folder, { recursive: true, force: true });
  }

  const engine = new Docker({ socketPath: at('docker.sock'), host: undefined });
  try {
    const root = at('image');
    addProgram(root, '/bin/bash', '/bin/bash');
    copyFileSync('/bin/busybox', join(root, 'bin/busybox'));
    const applets = output('/bin/busybox', '--list').trim().split('\n');
    for (const name of applets.filter((each) => each !== 'busybox')) symlinkSync('busybox', join(root, 'bin', name));
    await vi.waitFor(() => engine.ping(), { timeout: 60_000, interval: 100 });
    await importImage(engine, root, IMAGE_WITHOUT_NODE);
    addProgram(root, process.execPath, '/usr/bin/node');
    await importImage(engine, root, IMAGE);
  } catch (error) {
    await stop();
    throw error;
  }
  return { host, engine, stop };
}
