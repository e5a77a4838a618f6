import { EventEmitter, getEventListeners, once } from 'node:events';
import type { ServerResponse } from 'node:http';
import { createServer } from 'node:https';
import { connect, type Socket } from 'node:net';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { createFetch } from '#main/model/http';
import { listModels } from '#main/model/list';
import { createModel } from '#main/model/model';
import { certificate } from '../proxy/certificate.ts';
import { listen } from '../proxy/listeners.ts';
import { delta, failure, finish, KEY, MINUTE, open, says, serve, setUp, sse, stream, success } from './support.ts';

const word = delta({ content: 'a' });

// It must come first: undici has one timer for the process, and only a timer made after the faking is faked.
test('no library limits the wait for headers, or for the rest of a reply', async () => {
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] });
  onTestFinished(() => void vi.useRealTimers());
  const events = new EventEmitter();
  const { ask, waits } = await setUp([(response) => events.emit('request', response), says('retried')]);
  const result = ask({}, { onText: () => events.emit('text') });
  const [response] = (await once(events, 'request')) as [ServerResponse];
  await vi.advanceTimersByTimeAsync(20 * MINUTE);
  open(response).write(sse([word]));
  await once(events, 'text');
  await vi.advanceTimersByTimeAsync(20 * MINUTE);
  response.end(sse([finish('stop')]));
  expect([success(await result).reply.text, waits]).toEqual(['a', []]);
});

// The SDKs' signals outlive their requests, so a listener left on one would keep every answer of the night in memory.
test('a finished request leaves no listener on its signal', async () => {
  const { baseUrl } = await serve(says('a'));
  const { signal } = new AbortController();
  const send = await createFetch(baseUrl, {});
  const response = await send(`${baseUrl}/chat/completions`, { method: 'POST', body: '{}', signal });
  expect(await response.text()).toContain('"a"');
  await vi.waitFor(() => expect(getEventListeners(signal, 'abort')).toEqual([]));
});

describe('a stream', () => {
  test('may come with headers that are repeated or are not ASCII', async () => {
    const head = 'HTTP/1.1 200 OK\r\nx-region: 東京\r\nset-cookie: a=1\r\nset-cookie: b=2\r\nconnection: close\r\n\r\n';
    const { ask, waits } = await setUp([
      (response) => response.socket?.end(head + sse([word, finish('stop')])),
      says('retried'),
    ]);
    expect([success(await ask()).reply.text, waits]).toEqual(['a', []]);
  });

  test('may hold comments and empty events, and leave its last event open', async () => {
    const text = `: ping\n\ndata:\n\n${sse([word, finish('stop')]).trimEnd()}`;
    const { ask, waits } = await setUp([(response) => open(response).end(text), says('retried')]);
    expect([success(await ask()).reply.text, waits]).toEqual(['a', []]);
  });

  test('may give an error as plain words', async () => {
    const { ask, waits } = await setUp([(response) => open(response).end('event: error\ndata: words\n\n'), says('ok')]);
    success(await ask());
    expect(waits[0]?.reason).toContain('failed (words)');
  });

  test('that ends some time after [DONE] is not waited for, and keeps its connection', async () => {
    let first: ServerResponse | undefined;
    const { ask, requests } = await setUp([
      (response) => {
        first = response;
        open(response).write(sse([word, finish('stop'), '[DONE]']));
      },
      stream(word, finish('stop')),
    ]);
    success(await ask());
    first?.end();
    await new Promise((resolve) => setTimeout(resolve, 50));
    success(await ask());
    expect(requests[1]?.port).toBe(requests[0]?.port);
  });

  test('that never ends after [DONE] is closed', async () => {
    let closed: Promise<unknown> | undefined;
    const { ask } = await setUp([
      (response) => {
        closed = once(response, 'close');
        open(response).write(sse([word, finish('stop'), '[DONE]']));
      },
    ]);
    success(await ask());
    await closed;
  });
});

describe('through a proxy', () => {
  /** An `https` endpoint that counts as remote, behind a proxy that hands each request for a tunnel to `onTunnel`. */
  async function behindProxy(onTunnel: (socket: Socket, port: number) => void) {
    const tls = certificate();
    const { port } = await listen(
      createServer(tls, (_request, response) =>
        response.setHeader('content-type', 'application/json').end('{"data":[]}'),
      ),
    );
    const proxy = await serve();
    const logins: unknown[] = [];
    proxy.server.on('connect', (request, socket: Socket) => {
      logins.push(request.headers['proxy-authorization']);
      onTunnel(
        socket.on('error', () => {}),
        port,
      );
    });
    onTestFinished(() => void vi.unstubAllEnvs());
    vi.stubEnv('https_proxy', `http://me%40work@127.0.0.1:${proxy.port}`);
    vi.stubEnv('NODE_EXTRA_CA_CERTS', tls.file);
    for (const name of ['NO_PROXY', 'no_proxy']) vi.stubEnv(name, '');
    const { askerFor, endpoint } = await setUp([]);
    const baseUrl = `https://127.0.0.2:${port}/v1`;
    return { baseUrl, logins, ask: askerFor(createModel({ ...endpoint, baseUrl }, KEY)) };
  }

  test("the login is sent, and the certificate is checked against the endpoint's own address", async () => {
    const { baseUrl, logins } = await behindProxy((socket, port) => {
      socket.write('HTTP/1.1 200 OK\r\n\r\n');
      socket.pipe(connect(port, '127.0.0.2').on('error', () => {})).pipe(socket);
    });
    expect(await listModels(baseUrl, KEY, new AbortController().signal)).toEqual([]);
    expect(logins).toEqual([`Basic ${btoa('me@work:')}`]);
  });

  test('a login that is refused is not tried all night', async () => {
    const { ask, logins } = await behindProxy((socket) => socket.end('HTTP/1.1 407 No\r\n\r\n'));
    expect(failure(await ask())).toEqual({ kind: 'fatal', message: expect.stringContaining('407') });
    expect(logins).toHaveLength(1);
  });

  test('a stop ends the wait for a tunnel', async () => {
    const stop = new AbortController();
    const { ask } = await behindProxy(() => stop.abort());
    const started = Date.now();
    expect(failure(await ask({}, { signal: stop.signal })).kind).toBe('aborted');
    expect(Date.now() - started).toBeLessThan(4000);
  });
});
