import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { createServer as createHttps } from 'node:https';
import { connect, createServer } from 'node:net';
import { Duplex, PassThrough } from 'node:stream';
import { text } from 'node:stream/consumers';
import fc from 'fast-check';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { createProxy } from '#main/sandbox/proxy/proxy';
import type { ProxyOptions } from '#main/sandbox/proxy/types';
import type { HostAttempt } from '#shared/domain/boundary';
import { certificate } from './certificate.ts';
import { listen, site } from './listeners.ts';

async function start(hosts: string[], options: Partial<ProxyOptions> = {}) {
  const attempts: HostAttempt[] = [];
  const resolve = vi.fn(async (): Promise<string[]> => []);
  const proxy = createProxy({
    hosts: () => hosts,
    env: {},
    onAttempt: (one) => attempts.push(one),
    resolve,
    ...options,
  });
  onTestFinished(() => proxy.close());
  // The executor's connections are plain streams, not sockets.
  const open = () => {
    const [up, down] = [new PassThrough(), new PassThrough()];
    proxy.serve(Duplex.from({ readable: up, writable: down }));
    return Duplex.from({ readable: down, writable: up }).on('error', () => {});
  };
  const front = createServer({ allowHalfOpen: true }, (socket) =>
    socket
      .pipe(open())
      .on('close', () => socket.end())
      .pipe(socket),
  );
  const { url } = await listen(front, '127.0.0.1');
  const curl = (...args: string[]) =>
    new Promise<string>((done) => {
      const env = { PATH: process.env.PATH };
      execFile('curl', ['-q', '-sS', '-x', url, ...args], { env, maxBuffer: 1e8 }, (_error, out, err) =>
        done(out + err),
      );
    });
  return { proxy, attempts, resolve, curl, open };
}

const hello = () => site((_request, response) => response.end('hello'));

describe('the proxy', () => {
  it('carries plain requests and tunnels to an allowed host, and reports each', async () => {
    const { host, url } = await hello();
    const { curl, attempts } = await start([host]);
    expect(await curl(url, url)).toBe('hellohello');
    expect(await curl('--proxytunnel', url)).toBe('hello');
    expect(attempts).toEqual(Array(3).fill({ host, allowed: true }));
  });

  it('leaves TLS to the two ends', async () => {
    const tls = certificate();
    const { host } = await listen(createHttps(tls, (_request, response) => response.end('secret')));
    const { curl } = await start([host]);
    expect(await curl('--cacert', tls.file, `https://${host}`)).toBe('secret');
  });

  it('refuses another host or port, explains why, and sends it nothing', async () => {
    const [allowed, other] = [await hello(), await hello()];
    const { curl, attempts } = await start([allowed.host]);
    expect(await curl(other.url)).toContain(`Nightjar refused ${other.host}: it is not among the allowed hosts`);
    expect(await curl('--proxytunnel', other.url)).toContain('403');
    expect(attempts).toMatchObject(Array(2).fill({ host: other.host, allowed: false }));
    expect(other.sockets).toEqual([]);
  });

  it('judges each request of a kept connection by itself', async () => {
    const [allowed, other] = [await hello(), await hello()];
    const { curl } = await start([allowed.host]);
    expect(await curl(allowed.url, other.url)).toMatch(/^helloNightjar refused/);
  });

  it('never looks up a name that is not allowed', async () => {
    const { curl, resolve } = await start(['*.allowed.test']);
    await curl('http://secret.other.test/');
    expect(resolve).not.toHaveBeenCalled();
    expect(await curl('http://a.allowed.test/')).toContain('could not reach it: the name does not resolve');
  });

  it('refuses an allowed name that leads to loopback', async () => {
    const { port, sockets } = await hello();
    const { curl } = await start(['name.test'], { resolve: async () => ['127.0.0.2'] });
    expect(await curl(`http://name.test:${port}`)).toContain(
      'loopback address 127.0.0.2, which must be named literally',
    );
    expect(sockets).toEqual([]);
  });

  it('connects to the address that it checked, with no second lookup', async () => {
    const { port } = await hello();
    const resolve = vi.fn(async () => ['127.0.0.2']);
    const { curl } = await start(['name.test'], { resolve, privateNames: true });
    expect(await curl(`http://name.test:${port}`)).toBe('hello');
    expect(resolve).toHaveBeenCalledOnce();
  });

  it('passes bodies, cookies and the checked Host, and keeps proxy headers back', async () => {
    const { host, url } = await site(async (request, response) => {
      response.setHeader('set-cookie', ['a=1', 'b=2']);
      response.end(JSON.stringify([request.headers.host, request.headers['proxy-authorization'], await text(request)]));
    });
    const { curl } = await start([host]);
    const reply = await curl(
      '-i',
      '-U',
      'a:b',
      '-H',
      'Host: other.test',
      '-H',
      'Transfer-Encoding: chunked',
      '-d',
      '夜',
      url,
    );
    expect(reply).toContain('set-cookie: a=1\r\nset-cookie: b=2');
    expect(reply).toContain(JSON.stringify([host, null, '夜']));
  });

  it('delivers a large reply whole', async () => {
    const { host, url } = await site((_request, response) => response.end('x'.repeat(8e6)));
    const { curl } = await start([host]);
    expect((await curl(url)).length).toBe(8e6);
    expect((await curl('--proxytunnel', '-H', 'Connection: close', url)).length).toBe(8e6);
  });

  it('keeps bytes sent with the CONNECT, and answers after the client has finished sending', async () => {
    const { host } = await listen(
      createServer({ allowHalfOpen: true }, (socket) => {
        let got = '';
        socket.on('data', (data) => (got += data)).on('end', () => socket.end(`got ${got}`));
      }),
    );
    const client = (await start([host])).open();
    client.end(`CONNECT ${host} HTTP/1.1\r\n\r\nearly`);
    expect(await text(client)).toMatch(/^HTTP\/1.1 200.*got early$/s);
  });

  it('carries a protocol upgrade', async () => {
    const { host, url, server } = await hello();
    server.on('upgrade', (_request, socket) =>
      socket.end('HTTP/1.1 101 OK\r\nConnection: upgrade\r\nUpgrade: x\r\n\r\nframe'),
    );
    const client = (await start([host])).open();
    client.write(`GET ${url}/ HTTP/1.1\r\nConnection: upgrade\r\nUpgrade: x\r\n\r\n`);
    expect(await text(client)).toMatch(/^HTTP\/1.1 101.*frame$/s);
  });

  it('says so when an allowed host hangs up', async () => {
    const { host, url } = await listen(createServer((socket) => socket.destroy()));
    expect(await (await start([host])).curl(url)).toContain('allows this host but could not reach it');
  });

  it('sends nothing when the attempt cannot be recorded', async () => {
    const { host, url, sockets } = await hello();
    const onAttempt = () => {
      throw new Error('the disk is full');
    };
    expect(await (await start([host], { onAttempt })).curl(url)).toContain('the disk is full');
    expect(sockets).toEqual([]);
  });

  it.each(['revoke', 'close'] as const)('ends an open tunnel on %s', async (action) => {
    const { host, sockets } = await hello();
    const hosts = [host];
    const { open, proxy } = await start(hosts);
    const client = open();
    client.write(`CONNECT ${host} HTTP/1.1\r\n\r\n`);
    await once(client, 'data');
    hosts.pop();
    proxy[action]();
    await expect.poll(() => sockets[0]?.destroyed, { timeout: 20_000 }).toBe(true);
  });

  it('serves only clients with its credentials, where it has some', async () => {
    const { host, url } = await hello();
    const { curl, attempts } = await start([host], { credentials: 'a:b' });
    expect(await curl('-U', 'a:wrong', url)).toContain('serves only Nightjar');
    expect(attempts).toEqual([]);
    expect(await curl('-U', 'a:b', url)).toBe('hello');
  });

  it('allows nothing and keeps working whatever a client sends', async () => {
    const { open, attempts, curl } = await start([]);
    const method = fc.constantFrom('GET ', 'GET http://', 'CONNECT ', '');
    await fc.assert(
      fc.asyncProperty(method, fc.string(), async (verb, target) => {
        const reply = await text(open().end(`${verb}${target} HTTP/1.1\r\n\r\n`)).catch(() => '');
        expect(reply).toMatch(/^(HTTP\/1.1 4|$)/);
      }),
      { seed: 1, numRuns: 200 },
    );
    expect(attempts.filter(({ allowed }) => allowed)).toEqual([]);
    expect(await curl((await hello()).url)).toContain('Nightjar refused');
  });
});

describe("the person's upstream proxy", () => {
  it('gets allowed names with its password, also names that only it can resolve', async () => {
    const registry = await hello();
    const upstream = await site((request, response) => response.end(request.headers['proxy-authorization']));
    upstream.server.on('connect', (request, client) => {
      upstream.paths.push(request.url ?? '');
      client.write('HTTP/1.1 200 OK\r\n\r\n');
      client.pipe(connect(registry.port, '127.0.0.2')).pipe(client);
    });
    const { curl } = await start(['registry.test'], { env: { ALL_PROXY: `http://me:p%40ss@${upstream.host}` } });
    expect(await curl('http://registry.test/a')).toBe(`Basic ${btoa('me:p@ss')}`);
    expect(await curl('--proxytunnel', 'http://registry.test/')).toBe('hello');
    expect(await curl('http://other.test/')).toContain('Nightjar refused');
    expect(upstream.paths).toEqual(['http://registry.test/a', 'registry.test:80']);
  });

  it('is reached over TLS with their own certificate authority', async () => {
    const tls = certificate();
    const { host } = await listen(createHttps(tls, (request, response) => response.end(request.url)));
    const { curl } = await start(['a.test'], { env: { http_proxy: `https://${host}`, SSL_CERT_FILE: tls.file } });
    expect(await curl('http://a.test/x')).toBe('http://a.test/x');
  });

  it('is named when it refuses a tunnel', async () => {
    const upstream = await hello();
    upstream.server.on('connect', (_request, client) => client.end('HTTP/1.1 407 No\r\n\r\n'));
    const client = (await start(['a.test'], { env: { https_proxy: upstream.host } })).open();
    client.write('CONNECT a.test:443 HTTP/1.1\r\n\r\n');
    expect(await text(client)).toContain('the upstream proxy answered 407');
  });
});
