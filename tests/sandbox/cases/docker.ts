import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import type { RequestListener } from 'node:http';
import { connect, createServer } from 'node:net';
import { expect, onTestFinished, test } from 'vitest';
import { splice } from '#main/sandbox/channel/wire';
import { checkBackends } from '#main/sandbox/doctor';
import { site } from '../../proxy/listeners.ts';
import { IMAGE, IMAGE_WITHOUT_NODE, type startEngine } from '../docker-engine.ts';
import { makeWorld } from '../world.ts';
import type { Subject } from './subject.ts';

/** Serves one image of one layer, named `served`. */
function imageRegistry(layer: Buffer): RequestListener {
  const digest = (bytes: Buffer) => `sha256:${createHash('sha256').update(bytes).digest('hex')}`;
  const json = (value: object) => Buffer.from(JSON.stringify(value));
  const type = (name: string) => `application/vnd.docker.${name}`;
  const entry = (name: string, bytes: Buffer) => ({ mediaType: type(name), size: bytes.length, digest: digest(bytes) });
  const config = json({ os: 'linux', config: {}, rootfs: { type: 'layers', diff_ids: [digest(layer)] } });
  const mediaType = type('distribution.manifest.v2+json');
  const layers = [entry('image.rootfs.diff.tar.gzip', layer)];
  const manifest = json({ schemaVersion: 2, mediaType, config: entry('container.image.v1+json', config), layers });
  return ({ url = '' }, reply) => {
    const blob = [config, layer].find((bytes) => url.endsWith(digest(bytes)));
    reply.writeHead(url.includes('absent') ? 404 : 200, { 'content-type': mediaType }).end(blob ?? manifest);
  };
}

export function dockerCases({ start, newDriver, uid }: Subject, docker: () => Awaited<ReturnType<typeof startEngine>>) {
  const containers = (runId: string) =>
    docker().engine.listContainers({ all: true, filters: { label: [`nightjar.run=${runId}`] } });

  test('the engine holds the container to the profile, and stop removes it', async () => {
    const box = await start(makeWorld(), { runId: 'held', profile: { limits: { memoryMb: 256, processes: 100 } } });
    const [container] = await containers('held');
    expect(
      await docker()
        .engine.getContainer(container?.Id ?? '')
        .inspect(),
    ).toMatchObject({
      Config: { User: `${uid}:${uid}` },
      HostConfig: { NetworkMode: 'none', CapDrop: ['ALL'], ReadonlyRootfs: true, Memory: 2 ** 29, PidsLimit: 132 },
    });
    await box.stop();
    expect(await containers('held')).toEqual([]);
  });

  test("mounts nothing of Nightjar's own installation, which Docker Desktop does not share", async () => {
    const world = makeWorld();
    await start(world, { runId: 'shared' });
    const [container] = await containers('shared');
    expect(container?.Mounts.filter(({ Source }) => !Source.startsWith(world.home))).toEqual([]);
  });

  test("attaches with no body, which a proxy such as Docker Desktop's would pass to the executor", async () => {
    const world = makeWorld();
    const sent: string[] = [];
    const proxy = createServer({ allowHalfOpen: true }, (socket) => {
      const index = sent.push('') - 1;
      socket.on('data', (chunk) => (sent[index] += chunk.toString('latin1')));
      splice(socket, connect({ path: docker().host.replace('unix://', ''), allowHalfOpen: true }));
    });
    onTestFinished(() => void proxy.close());
    await once(proxy.listen(`${world.outside}/proxy.sock`), 'listening');
    world.env.DOCKER_HOST = `unix://${world.outside}/proxy.sock`;
    await world.start({ backend: 'docker', image: IMAGE });
    // A frame begins with its length.
    expect(/\/attach\?.*?\r\n\r\n(.)/s.exec(sent.join(''))?.[1]).toBe('\0');
  });

  test('after kill -9 a container goes by itself, and one with a frozen executor at the next start', async () => {
    const driver = newDriver();
    onTestFinished(() => void driver.child.kill());
    await start(makeWorld(), { runId: 'plain' }, driver);
    const world = makeWorld();
    void (await start(world, { runId: 'frozen' }, driver)).sh('kill -STOP $PPID; touch frozen');
    await expect.poll(() => world.has('frozen'), { timeout: 20_000 }).toBe(true);
    driver.child.kill('SIGKILL');
    await expect.poll(() => containers('plain'), { timeout: 20_000 }).toEqual([]);
    expect(await containers('frozen')).toHaveLength(1);
    await start(makeWorld());
    expect(await containers('frozen')).toEqual([]);
  });

  test('an image that cannot run the executor is told what it needs', async () => {
    const starting = start(makeWorld(), { runId: 'bare', image: IMAGE_WITHOUT_NODE });
    await expect(starting).rejects.toThrow(/node: not found.*must have bash, mkfifo and Node 20/);
    expect(await containers('bare')).toEqual([]);
  });

  test('an image that is missing is pulled, and a pull that fails says so', async () => {
    const world = makeWorld({ file: 'not a program' });
    world.env.DOCKER_HOST = docker().host;
    const { host } = await site(imageRegistry(execFileSync('tar', ['-C', world.project, '-c', '.'])), '127.0.0.1');
    const progress: string[] = [];
    const pulling = (name: string) =>
      world.start({ backend: 'docker', image: `${host}/${name}:1`, onProgress: (text) => progress.push(text) });
    await expect(pulling('served')).rejects.toThrow(/must have bash/);
    expect(progress).toContain(`Pulling ${host}/served:1`);
    await expect(pulling('absent')).rejects.toThrow(/could not be pulled.*docker pull/s);
  });

  test('doctor launches Docker, and says how to get an image that is missing', async () => {
    const { env, dataDir } = makeWorld();
    const check = (image: string) => checkBackends({ ...env, DOCKER_HOST: docker().host }, dataDir, image);
    expect((await check(IMAGE))[1]).toMatchObject({ name: 'docker', ok: true });
    expect((await check('absent:1'))[1]).toMatchObject({
      ok: false,
      fix: expect.stringContaining('docker pull absent:1'),
    });
  });
}
