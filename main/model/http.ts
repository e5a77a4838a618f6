import { Agent, type Dispatcher, Pool, ProxyAgent, request } from 'undici';
import { messageOf } from '#shared/base/errors';
import { isInside, normalizeHostPort } from '#shared/domain/hosts';
import { trustOf } from '../base/network/authorities.ts';
import { basicAuthorization, proxySetFor } from '../base/network/upstream.ts';
import { isStream } from './client.ts';

const CONNECT_MS = 8000;
const DRAIN_MS = 1000;
/** A list of models is the largest answer that is not a stream. */
const MOST_BUFFERED_BYTES = 16 * 2 ** 20;
/** Silence is timed by the run's clock and not here. A connection is kept through a long tool call. */
const TIMEOUTS = { headersTimeout: 0, bodyTimeout: 0, keepAliveTimeout: 600_000 };

/** An `https` endpoint is reached with the person's own proxy and certificate authorities. */
async function dispatcherFor({ protocol, hostname, origin }: URL): Promise<Dispatcher> {
  const secure = protocol === 'https:';
  const secureContext = secure ? await trustOf(process.env) : undefined;
  // TCP probes find a connection that died while the machine slept or the model thought.
  const connect = { secureContext, timeout: CONNECT_MS, keepAliveInitialDelay: 15_000 };
  const proxy = secure && !isInside(hostname) && proxySetFor(process.env, normalizeHostPort(origin), 'https');
  if (!proxy) return new Agent({ ...TIMEOUTS, connect });
  const login = decodeURIComponent(`${proxy.username}:${proxy.password}`);
  return new ProxyAgent({
    ...TIMEOUTS,
    uri: proxy.origin,
    token: login === ':' ? undefined : basicAuthorization(login),
    proxyTls: connect,
    requestTls: connect,
    clientFactory: (url, options) => new Pool(url, { ...options, headersTimeout: CONNECT_MS }),
  });
}

/** Leaving early, as at `[DONE]`, reads the last bytes so that the connection can be used again. */
async function* chunksOf(body: Dispatcher.ResponseData['body'], mostBytes: number): AsyncGenerator<Buffer> {
  let size = 0;
  try {
    for await (const chunk of body.iterator({ destroyOnReturn: false })) {
      yield chunk;
      size += chunk.length;
      if (size > mostBytes) break;
    }
  } finally {
    const timer = setTimeout(() => body.destroy(), DRAIN_MS).unref();
    void body.dump().finally(() => clearTimeout(timer));
  }
}

/**
 * A `fetch` for a provider's SDK. Unlike Node's own it does not copy the request's bytes, has no limit on the wait for
 * an answer, and follows no redirect. It sends none of the SDK's headers, which can hold values from the environment.
 */
export async function createFetch(baseUrl: string, keyHeaders: Record<string, string>): Promise<typeof fetch> {
  const dispatcher = await dispatcherFor(new URL(baseUrl));
  const headers = { 'content-type': 'application/json', 'user-agent': 'Nightjar', ...keyHeaders };
  return (url, { method, body, signal } = {}) =>
    new Promise((resolve, reject) => {
      // undici reports an abort only once it has connected.
      const giveUp = () => reject(signal?.reason);
      signal?.addEventListener('abort', giveUp);
      request(String(url), { dispatcher, method, headers, body: body as Buffer | undefined, signal })
        .then((answer) => toResponse(answer, method), proxyRefusal)
        .then(resolve, reject)
        // Node keeps a combined signal for as long as it has a listener, and this one would keep the whole answer.
        .finally(() => signal?.removeEventListener('abort', giveUp));
    });
}

function toResponse(
  { statusCode: status, headers: received, body }: Dispatcher.ResponseData,
  method?: string,
): Response {
  const headers = new Headers(received as Record<string, string>);
  const mostBytes = method === 'POST' && isStream(status, headers) ? Number.POSITIVE_INFINITY : MOST_BUFFERED_BYTES;
  return new Response([204, 205, 304].includes(status) ? null : chunksOf(body, mostBytes), { status, headers });
}

/** A proxy's status, such as 407, shows whether waiting can help. undici gives it only in the error's message. */
function proxyRefusal(error: unknown): Response {
  const status = Number(/^Proxy response \((\d+)\)/.exec(messageOf(error))?.[1]);
  if (!status) throw error;
  return new Response('the proxy opened no tunnel', { status });
}
