import { once } from 'node:events';
import { createServer } from 'node:net';
import type { Duplex } from 'node:stream';
import type { Settings } from '../channel/protocol.ts';
import { PROXY_PORT, splice } from '../channel/wire.ts';
import { proxyPortBeside } from '../proxy/loopback.ts';
import { javaProxyVariables } from './java.ts';
import { serveNames } from './names.ts';

type Connect = (port: number) => Promise<Duplex>;

async function forward(host: string, port: number, connect: () => Promise<Duplex>): Promise<void> {
  const server = createServer({ allowHalfOpen: true, noDelay: true }, (socket) => {
    socket.on('error', () => socket.destroy());
    connect().then(
      (channel) => splice(socket, channel),
      () => socket.destroy(),
    );
  });
  await once(server.listen(port, host), 'listening');
}

/** Sets up a private loopback. Returns the proxy's address on it. */
async function serveLoopback({ services }: Settings, connect: Connect): Promise<string> {
  const port = proxyPortBeside(services);
  await Promise.all([forward('127.0.0.1', port, () => connect(PROXY_PORT)), serveNames()]);
  return `http://127.0.0.1:${port}`;
}

/** Listens for the proxy and the services on the sandbox's loopback. Returns the variables that name the proxy. */
export async function listenForHost(settings: Settings, connect: Connect): Promise<Record<string, string>> {
  for (const port of settings.services) {
    await forward('127.0.0.1', port, () => connect(port));
    // Not every machine has IPv6.
    await forward('::1', port, () => connect(port)).catch(() => {});
  }
  const url = settings.proxyUrl ?? (await serveLoopback(settings, connect));
  // Clients match these as endings, so a computer named `dev` cannot be listed. The proxy leads other spellings back in.
  const direct = 'localhost,127.0.0.1,::1,0.0.0.0';
  return {
    ...javaProxyVariables(settings.env, new URL(url)),
    HTTP_PROXY: url,
    HTTPS_PROXY: url,
    NO_PROXY: direct,
    http_proxy: url,
    https_proxy: url,
    no_proxy: direct,
    NODE_USE_ENV_PROXY: '1',
  };
}
