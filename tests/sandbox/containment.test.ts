// One suite for every backend. Root runs it on bubblewrap as root, on bubblewrap as an ordinary user and on Docker.
// Anyone else runs it on their system's default backend.
import { afterAll, beforeAll, describe } from 'vitest';
import { dockerCases } from './cases/docker.ts';
import { fileCases } from './cases/files.ts';
import { grantCases } from './cases/grants.ts';
import { networkCases } from './cases/network.ts';
import { processCases } from './cases/processes.ts';
import type { Subject } from './cases/subject.ts';
import { IMAGE, startEngine } from './docker-engine.ts';
import { buildKit, type Kit, ORDINARY_UID, startDriver } from './remote.ts';
import { isRoot } from './world.ts';

const linux = process.platform === 'linux';
const native = linux ? 'bubblewrap' : 'seatbelt';
const modes = [
  { title: isRoot ? `${native}, as root` : native, backend: native, uid: undefined },
  ...(isRoot && linux
    ? ([
        { title: 'bubblewrap, as an ordinary user', backend: 'bubblewrap', uid: ORDINARY_UID },
        { title: 'docker', backend: 'docker', uid: ORDINARY_UID },
      ] as const)
    : []),
] as const;

let kit: Kit;
beforeAll(() => {
  kit = buildKit();
  return kit.remove;
});

describe.each(modes)('$title', ({ backend, uid }) => {
  let driver: ReturnType<typeof startDriver>;
  let docker: Awaited<ReturnType<typeof startEngine>> | undefined;
  beforeAll(async () => {
    if (backend === 'docker') docker = await startEngine();
    driver = subject.newDriver();
  });
  afterAll(async () => {
    driver?.child.kill();
    await docker?.stop();
  });

  const subject: Subject = {
    backend,
    uid: uid ?? process.getuid?.() ?? 0,
    newDriver: (options) =>
      startDriver(kit, {
        uid,
        gid: uid,
        env: { APP_SECRET: 'app-canary', PATH: '/usr/bin:/bin', HOME: '/' },
        ...options,
      }),
    start(world, options, using = driver) {
      world.env.DOCKER_HOST = docker?.host;
      return using.start(world, { backend, image: IMAGE, pull: false, ...options });
    },
  };
  describe('files', () => fileCases(subject));
  describe('grants', () => grantCases(subject));
  describe('network', () => networkCases(subject));
  describe('processes', () => processCases(subject));
  if (backend === 'docker')
    describe('containers', () => dockerCases(subject, () => docker as NonNullable<typeof docker>));
});
