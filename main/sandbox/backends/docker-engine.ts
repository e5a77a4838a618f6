// Reaching the engine, getting the image, and clearing away what a killed Nightjar left behind.
import { constants, existsSync, readlinkSync } from 'node:fs';
import { hostname } from 'node:os';
import { join } from 'node:path';
import type { Duplex } from 'node:stream';
import { promisify } from 'node:util';
import type Docker from 'dockerode';
import { codeOf, messageOf } from '#shared/base/errors';
import { attempt } from '../../base/attempt.ts';
import { homeOf, mayAccess } from '../../base/files/paths.ts';
import { StartError } from '../boundary/start-error.ts';
import type { BoundarySpec } from '../types.ts';

export interface EngineInfo {
  SecurityOptions?: string[] | null;
  OperatingSystem?: string;
  KernelVersion?: string;
}

function socketOf(env: NodeJS.ProcessEnv): string {
  if (env.DOCKER_HOST) {
    const path = /^(?:unix|npipe):\/\/(.+)/.exec(env.DOCKER_HOST)?.[1];
    if (path) return path;
    const fix =
      'The workspace is mounted from this computer, so point it at a unix:// or npipe:// socket, or unset it.';
    throw new StartError('DOCKER_HOST does not name a local Docker engine.', fix);
  }
  if (process.platform === 'win32') return '//./pipe/docker_engine';
  const inHome = ['.docker/run', '.docker/desktop', '.colima/default', '.orbstack/run', '.rd'];
  const folders = ['/var/run', env.XDG_RUNTIME_DIR ?? '/var/run', ...inHome.map((path) => join(homeOf(env), path))];
  const sockets = folders.map((folder) => join(folder, 'docker.sock')).filter(existsSync);
  // Beside a rootless engine there is often a system's one, which the person may not use.
  return sockets.find((path) => mayAccess(path, constants.W_OK)) ?? sockets[0] ?? '/var/run/docker.sock';
}

export async function connectEngine(env: NodeJS.ProcessEnv): Promise<{ engine: Docker; info: EngineInfo }> {
  const socketPath = socketOf(env);
  const unreachable = (error?: unknown) =>
    new StartError(
      `No Docker engine answers at ${socketPath}${error ? ` (${codeOf(error) ?? messageOf(error)})` : ''}.`,
      codeOf(error) === 'EACCES'
        ? 'Run `sudo usermod -aG docker $USER` and log in again, or use rootless Docker.'
        : 'Install and start Docker, or set DOCKER_HOST to its socket.',
    );
  if (process.platform !== 'win32' && !existsSync(socketPath)) throw unreachable();
  const { default: Engine } = await import('dockerode');
  // dockerode would otherwise take a host and certificates from this process's own environment.
  const options = { socketPath, host: undefined, protocol: 'http' } as const;
  const info = await new Engine({ ...options, timeout: 10_000 }).info().catch((error) => {
    throw unreachable(error);
  });
  if (info.OSType !== 'linux') throw new StartError('Docker is not running Linux.', 'Switch it to Linux containers.');
  return { engine: new Engine(options), info };
}

/** dockerode's own `attach` also sends its options as a body, which some engines pass on to the container's input. */
export function attachTo(engine: Docker, id: string): Promise<Duplex> {
  const options = { stream: true, stdin: true, stdout: true, stderr: true };
  const request = {
    path: `/containers/${id}/attach?`,
    method: 'POST',
    options,
    file: Buffer.alloc(0),
    statusCodes: {},
    hijack: true,
  };
  return promisify(engine.modem.dial).call(engine.modem, request) as Promise<Duplex>;
}

export async function ensureImage(engine: Docker, image: string, spec: BoundarySpec): Promise<void> {
  const [inspection] = await Promise.allSettled([engine.getImage(image).inspect()]);
  if (inspection.status === 'fulfilled') return;
  const fix = `Run \`docker pull ${image}\`, or name an image that you have (--image).`;
  if (spec.pull === false) throw new StartError(`Docker answers, but has no image ${image} yet.`, fix);
  spec.onProgress?.(`Pulling ${image}`);
  const layers = new Map<string, number>();
  let shownMb = 0;
  function onEvent({ id = '', status, progressDetail }: PullEvent): void {
    if (status === 'Downloading') layers.set(id, progressDetail?.current ?? 0);
    const mb = Math.floor([...layers.values()].reduce((sum, bytes) => sum + bytes, 0) / 1e7) * 10;
    if (mb > shownMb) spec.onProgress?.(`Pulling ${image}: ${mb} MB`);
    shownMb = Math.max(mb, shownMb);
  }
  try {
    const stream = await engine.pull(image, { abortSignal: spec.signal });
    const events = await new Promise<PullEvent[]>((resolve, reject) =>
      engine.modem.followProgress(stream, (error, all) => (error ? reject(error) : resolve(all)), onEvent),
    );
    // A pull that fails midway still ends as a success.
    const failure = events.find((event) => event.error);
    if (failure) throw new Error(failure.error);
  } catch (error) {
    throw new StartError(`The image ${image} could not be pulled: ${messageOf(error).trim()}.`, fix);
  }
}

interface PullEvent {
  id?: string;
  status?: string;
  error?: string;
  progressDetail?: { current?: number };
}

/** Where a process id means what it means here. */
const machine = () => `${hostname()} ${attempt(() => readlinkSync('/proc/self/ns/pid')) ?? ''}`.trim();

export const labelsFor = (runId: string) => ({
  'nightjar.run': runId,
  'nightjar.machine': machine(),
  'nightjar.pid': String(process.pid),
});

function isAlive(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return codeOf(error) !== 'ESRCH';
  }
}

/** A container ends when its input closes. This is for one that never started, or whose executor was frozen. */
export async function removeLeftovers(engine: Docker): Promise<void> {
  const ours = await engine.listContainers({ all: true, filters: { label: [`nightjar.machine=${machine()}`] } });
  const left = ours.filter(({ Labels }) => !isAlive(Number(Labels['nightjar.pid'])));
  await Promise.allSettled(left.map(({ Id }) => engine.getContainer(Id).remove({ force: true, v: true })));
}
