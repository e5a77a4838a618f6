import { constants, copyFileSync } from 'node:fs';
import { hostname } from 'node:os';
import { basename, join } from 'node:path';
import { type Duplex, PassThrough } from 'node:stream';
import type Docker from 'dockerode';
import { messageOf } from '#shared/base/errors';
import { toGuest } from '../../base/files/paths.ts';
import { StartError } from '../boundary/start-error.ts';
import { OWN } from '../rules/types.ts';
import { attachTo, connectEngine, type EngineInfo, ensureImage, labelsFor, removeLeftovers } from './docker-engine.ts';
import { compileMounts } from './mounts.ts';
import { EXECUTOR_THREADS, executorCommand, executorFile, keepTail, ripgrepFile } from './runtime.ts';
import { hostsText, passwdText, writeSystemFiles } from './system-files.ts';
import type { Backend, Launch, Launched } from './types.ts';

/** It has Node, git, Python and a C compiler. */
const DEFAULT_IMAGE = 'node:24-bookworm';
/** Added to the limit on memory, since the kernel counts the executor's too. */
const EXECUTOR_MEMORY_MB = 256;

/** The image's own users cannot be read before it runs, and no command can become one of them. */
const OTHER_USERS = 'root:x:0:0:root:/root:/bin/bash\nnobody:x:65534:65534:nobody:/nonexistent:/usr/sbin/nologin\n';

const imageNeeds = (image = DEFAULT_IMAGE) =>
  `The image ${image} must have bash, mkfifo and Node 20 or later on its PATH, as ${DEFAULT_IMAGE} does.`;

function failure(error: unknown, image?: string): StartError {
  const said = messageOf(error).trim();
  const sharing =
    "Share the workspace and Nightjar's data with Docker: in Docker Desktop, under Resources, File sharing.";
  const fix = /mounts denied|bind source path/i.test(said) ? sharing : imageNeeds(image);
  return new StartError(`The docker sandbox could not start: ${said}.`, fix);
}

const bind = (Source: string, Target: string, ReadOnly = true) => ({ Type: 'bind', Source, Target, ReadOnly }) as const;

/** What an engine's own set-up calls for, so that the person's files can be written and system calls are filtered. */
export function settingsFor(info: EngineInfo, platform: NodeJS.Platform = process.platform) {
  const has = (option: string) => String(info.SecurityOptions).includes(option);
  const isLinuxDesktop =
    platform === 'linux' && info.OperatingSystem === 'Docker Desktop' && !/microsoft/i.test(info.KernelVersion ?? '');
  return {
    // Under these the container's root is the person.
    User:
      has('name=rootless') || isLinuxDesktop ? '0:0' : `${process.getuid?.() ?? 1000}:${process.getgid?.() ?? 1000}`,
    UsernsMode: has('name=userns') ? 'host' : '',
    SecurityOpt: [
      'no-new-privileges',
      // Docker Desktop's default.
      ...(has('profile=unconfined') ? ['seccomp=builtin'] : []),
      // The other way to mount the person's files would be to relabel them.
      ...(has('name=selinux') ? ['label=disable'] : []),
    ],
  };
}

function containerOptions({ spec, compiled }: Launch, info: EngineInfo): Docker.ContainerCreateOptions {
  const { User, ...security } = settingsFor(info);
  /** Docker Desktop shares the home folder, and not the one that Nightjar is installed in. */
  function shared(file: string): string {
    const copy = join(compiled.scratch, basename(file));
    copyFileSync(file, copy, constants.COPYFILE_FICLONE);
    return copy;
  }
  const { mounts, pins } = compileMounts(compiled);
  const [uid = 0, gid = 0] = User.split(':').map(Number);
  const system = writeSystemFiles(compiled, [
    ['/etc/hosts', hostsText()],
    ['/etc/passwd', passwdText(OTHER_USERS, compiled, uid, gid)],
  ]).filter(({ path }) => !mounts.some((mount) => mount.path === path));
  const ripgrep = ripgrepFile('linux');
  const memory = (compiled.limits.memoryMb + EXECUTOR_MEMORY_MB) * 2 ** 20;
  return {
    Image: spec.image ?? DEFAULT_IMAGE,
    Entrypoint: executorCommand('bash', 'node', `${OWN}/executor.cjs`),
    Cmd: [],
    Healthcheck: { Test: ['NONE'] },
    User,
    // Linux takes no longer name.
    Hostname: hostname().slice(0, 63),
    WorkingDir: '/',
    Labels: labelsFor(spec.runId),
    // If Nightjar dies, the executor's input closes, it exits, and the engine removes the container.
    OpenStdin: true,
    StdinOnce: true,
    AttachStdin: true,
    AttachStdout: true,
    AttachStderr: true,
    HostConfig: {
      AutoRemove: true,
      Init: true,
      NetworkMode: 'none',
      CapDrop: ['ALL'],
      ...security,
      ReadonlyRootfs: true,
      IpcMode: 'private',
      ShmSize: 2 ** 30,
      Tmpfs: { '/var/run/nscd': 'size=4k,mode=1777' },
      Memory: memory,
      MemorySwap: memory,
      PidsLimit: compiled.limits.processes + EXECUTOR_THREADS,
      // The engine would otherwise keep a copy of every result.
      LogConfig: { Type: 'none', Config: {} },
      Mounts: [
        ...[...mounts, ...pins].map(({ source, path, kind }) => bind(source, toGuest(path), kind !== 'write')),
        ...system.map(({ source, path }) => bind(source, path)),
        bind(shared(executorFile()), `${OWN}/executor.cjs`),
        ...(ripgrep ? [bind(shared(ripgrep), `${OWN}/bin/rg`)] : []),
      ],
    },
  };
}

async function launch(request: Launch): Promise<Launched> {
  const { spec, compiled } = request;
  const { engine, info } = await connectEngine(spec.env);
  await Promise.all([ensureImage(engine, spec.image ?? DEFAULT_IMAGE, spec), removeLeftovers(engine)]);
  const container = await engine.createContainer(containerOptions(request, info)).catch((error) => {
    throw failure(error, spec.image);
  });
  let stream: Duplex | undefined;

  async function kill(): Promise<void> {
    stream?.destroy();
    // Either fails if the engine is already removing the container, or has done so.
    await container
      .remove({ force: true, v: true })
      .catch(() => container.wait({ condition: 'removed' }).catch(() => {}));
  }

  try {
    const input = await attachTo(engine, container.id);
    stream = input;
    const [output, errors] = [new PassThrough(), new PassThrough()];
    engine.modem.demuxStream(input, output, errors);
    const complaint = keepTail(errors);
    const ended = new Promise<string>((resolve) => {
      const finish = () => setImmediate(() => resolve(complaint() || 'its container ended'));
      input.on('end', finish).on('close', finish).on('error', finish);
    });
    await container.start();
    const ripgrep = ripgrepFile('linux') && `${OWN}/bin/rg`;
    return { input, output, ended, kill, settings: { pipeDir: '/dev/shm', ripgrep, services: compiled.services } };
  } catch (error) {
    await kill();
    throw failure(error, spec.image);
  }
}

export const docker: Backend = {
  name: 'docker',
  mounts: true,
  overlays: false,
  hostPrograms: false,
  unsupported: ["Commands run on Linux with the image's programs and not yours, so setup has to install dependencies."],
  launch,
  diagnose: (_, spec) => imageNeeds(spec.image),
};
