import {
  createServer,
  type IncomingHttpHeaders,
  type IncomingMessage,
  type ServerResponse,
  STATUS_CODES,
} from 'node:http';
import { type Duplex, pipeline } from 'node:stream';
import { messageOf, NightjarError } from '#shared/base/errors';
import { hostAllowed, normalizeHostPort } from '#shared/domain/hosts';
import { basicAuthorization } from '../../base/network/upstream.ts';
import { splice } from '../channel/wire.ts';
import { isBackgroundTraffic } from './background.ts';
import { HostFilter, HostRefused, NothingListens } from './host-filter.ts';
import type { ProxyOptions } from './types.ts';

const HOP_BY_HOP = [
  'connection',
  'keep-alive',
  'proxy-authenticate',
  'proxy-authorization',
  'proxy-connection',
  'te',
  'upgrade',
];

class Unauthenticated extends Error {}

/** A request's Transfer-Encoding stays: Node frames the body again by it. */
function endToEnd(headers: IncomingHttpHeaders): IncomingHttpHeaders {
  return Object.fromEntries(Object.entries(headers).filter(([name]) => !HOP_BY_HOP.includes(name)));
}

/** A reply is framed anew, in the way that this client understands. */
function replyHeaders({ headers: { 'transfer-encoding': _, ...headers } }: IncomingMessage): IncomingHttpHeaders {
  return endToEnd(headers);
}

function explain(error: unknown): { status: number; text: string } {
  if (error instanceof Unauthenticated) return { status: 407, text: 'This proxy serves only Nightjar.' };
  if (error instanceof NightjarError) return { status: 400, text: error.message };
  if (error instanceof HostRefused) {
    return {
      status: 403,
      text: `${error.message} The sandbox's proxy reaches only what the profile or a grant allows.`,
    };
  }
  return { status: 502, text: `Nightjar's proxy allows this host but could not reach it: ${messageOf(error)}.` };
}

function failure(error: unknown) {
  const { status, text } = explain(error);
  const body = `${text}\n`;
  const headers = {
    'content-type': 'text/plain; charset=utf-8',
    'content-length': String(Buffer.byteLength(body)),
    connection: 'close',
    ...(status === 407 && { 'proxy-authenticate': 'Basic realm="Nightjar"' }),
  };
  // Of a refused CONNECT, most clients show only the status line.
  return { status, phrase: status === 403 ? 'Host refused by Nightjar' : STATUS_CODES[status], headers, body };
}

function responseHead(status: string, headers: IncomingHttpHeaders): string {
  const lines = Object.entries(headers).flatMap(([name, values]) => [values].flat().map((one) => `${name}: ${one}`));
  return [`HTTP/1.1 ${status}`, ...lines, '', ''].join('\r\n');
}

function failRaw(client: Duplex, error: unknown): void {
  const { status, phrase, headers, body } = failure(error);
  if (error instanceof NothingListens) client.destroy();
  else client.resume().end(responseHead(`${status} ${phrase}`, headers) + body);
}

function urlOf({ url = '' }: IncomingMessage): URL {
  if (/^https?:\/\//i.test(url) && URL.canParse(url)) return new URL(url);
  throw new NightjarError('bad-input', "This is Nightjar's proxy. It takes CONNECT, or a whole http:// URL.");
}

/** An HTTP server that listens nowhere: it is handed its connections. */
export function createProxyServer(options: ProxyOptions) {
  const gate = new HostFilter(options);

  /** Turns away what is not worth reporting: a stranger, and a browser's own calls. */
  function screen({ headers, url = '' }: IncomingMessage): void {
    const { credentials, hosts } = options;
    if (credentials && headers['proxy-authorization'] !== basicAuthorization(credentials)) throw new Unauthenticated();
    const target = URL.canParse(url) && url.includes('/') ? new URL(url).origin : url;
    if (isBackgroundTraffic(target, headers['user-agent']) && !hostAllowed(hosts(), target))
      throw new HostRefused(`Nightjar refused ${normalizeHostPort(target)}.`);
  }

  async function forward(request: IncomingMessage, response: ServerResponse): Promise<void> {
    screen(request);
    const outgoing = await gate.request(urlOf(request), request.method ?? 'GET', endToEnd(request.headers));
    const reply = await new Promise<IncomingMessage>((resolve, reject) => {
      request.pipe(outgoing.on('response', resolve).on('error', reject));
      if (request.socket.destroyed) outgoing.destroy();
      response.once('close', () => outgoing.destroy());
    });
    response.writeHead(reply.statusCode ?? 502, replyHeaders(reply));
    pipeline(reply, response, () => {});
  }

  async function connect(request: IncomingMessage, client: Duplex, head: Buffer): Promise<void> {
    screen(request);
    const remote = await gate.tunnel(normalizeHostPort(request.url ?? ''));
    client.write(responseHead('200 Connection established', {}));
    remote.write(head);
    splice(client, remote);
  }

  async function upgrade(request: IncomingMessage, client: Duplex, head: Buffer): Promise<void> {
    screen(request);
    const headers = { ...endToEnd(request.headers), connection: 'upgrade', upgrade: request.headers.upgrade };
    const outgoing = await gate.request(urlOf(request), request.method ?? 'GET', headers);
    outgoing.on('error', () => client.destroy());
    outgoing.on('upgrade', (reply, remote, early) => {
      client.write(responseHead('101 Switching Protocols', reply.headers), 'latin1');
      client.write(early);
      remote.write(head);
      splice(client, remote);
    });
    outgoing.on('response', (reply) => {
      const headers = { ...replyHeaders(reply), connection: 'close' };
      client.resume().write(responseHead(`${reply.statusCode} ${reply.statusMessage}`, headers));
      pipeline(reply, client, () => {});
    });
    outgoing.end();
  }

  const server = createServer({ requireHostHeader: false, maxHeaderSize: 65_536 }, (request, response) =>
    forward(request, response).catch((error) => {
      const { status, phrase, headers, body } = failure(error);
      if (error instanceof NothingListens) response.destroy();
      else response.writeHead(status, phrase, headers).end(body);
    }),
  );
  for (const [event, handle] of Object.entries({ connect, upgrade }))
    server.on(event, (request, client, head) => handle(request, client, head).catch((error) => failRaw(client, error)));
  return { server, gate };
}
