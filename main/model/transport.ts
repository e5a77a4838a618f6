import type { ClientRequest, IncomingMessage } from 'node:http';

const CONNECT_MS = 8000;
const DRAIN_MS = 1000;
/** A list of models is the largest answer that is not a stream. */
const MOST_BUFFERED_BYTES = 16 * 2 ** 20;

/** TCP probes find a connection that died while the machine slept or the model thought. */
const KEEP_ALIVE = { keepAlive: true, keepAliveMsecs: 15_000 };

/** A kept connection failed before any answer. llama.cpp, for one, closes it after a stream without saying so. */
export class StaleConnection extends Error {}

function limitConnecting(request: ClientRequest, fail: (error: Error) => void): void {
  if (request.reusedSocket) return;
  const timer = setTimeout(() => fail(new Error(`no connection within ${CONNECT_MS / 1000} s`)), CONNECT_MS).unref();
  const stop = () => clearTimeout(timer);
  request.once('close', stop).once('socket', (socket) => {
    if (request.protocol === 'https:') socket.once('secureConnect', stop);
    else if (socket.connecting) socket.once('connect', stop);
    else stop();
  });
}

/** Leaving early, as at `[DONE]`, reads the last bytes so that the connection can be used again. */
async function* chunksOf(message: IncomingMessage): AsyncGenerator<Buffer> {
  try {
    yield* message.iterator({ destroyOnReturn: false });
  } finally {
    if (!message.complete) setTimeout(() => message.complete || message.destroy(), DRAIN_MS).unref();
    message.resume();
  }
}

async function toResponse(message: IncomingMessage, streams: boolean): Promise<Response> {
  const status = message.statusCode ?? 0;
  const headers = { get: (name: string) => message.headers[name.toLowerCase()]?.toString() ?? null };
  if (streams && status === 200 && !/json|html/.test(headers.get('content-type') ?? '')) {
    // The client reads no more than this of a stream's response, and a real one costs as much as the rest of a step.
    return { ok: true, status, headers, body: chunksOf(message) } as unknown as Response;
  }
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of message) {
    chunks.push(chunk);
    size += chunk.length;
    if (size > MOST_BUFFERED_BYTES) break;
  }
  const all = Object.keys(message.headers).map((name): [string, string] => [name, headers.get(name) ?? '']);
  return new Response(size > 0 ? Buffer.concat(chunks) : null, { status, headers: all });
}

/**
 * A `fetch` for the openai client that sends a body's bytes as they are, on a kept connection. Unlike Node's own it has
 * no limit on the wait for an answer, and follows no redirect. It sends `headers` in place of the client's, which can
 * hold values from the environment.
 */
export async function createFetch(baseUrl: string, headers: Record<string, string>): Promise<typeof fetch> {
  const base = new URL(baseUrl);
  const secure = base.protocol === 'https:';
  const agent = secure
    ? await (await import('./secure-agent.ts')).secureAgent(base, KEEP_ALIVE)
    : new (await import('node:http')).Agent(KEEP_ALIVE);
  const { request: open } = await (secure ? import('node:https') : import('node:http'));
  return (url, { method, body, signal } = {}) =>
    new Promise((resolve, reject) => {
      const request = open(String(url), { method, headers, agent });
      // A request that still waits for a proxy has no socket, and destroying it reports nothing.
      const fail = (error: Error) => {
        request.destroy();
        reject(error);
      };
      limitConnecting(request, fail);
      const abort = () => fail(new Error('aborted'));
      signal?.addEventListener('abort', abort, { once: true });
      request.on('close', () => signal?.removeEventListener('abort', abort));
      request.on('error', (error) => reject(request.reusedSocket ? new StaleConnection(error.message) : error));
      request.on('response', (message) => {
        // The body's bytes are about to be written over, so an answer that came early must end their sending.
        message.once('end', () => request.writableFinished || request.destroy());
        toResponse(message, request.method === 'POST').then(resolve, reject);
      });
      request.end(body);
    });
}
