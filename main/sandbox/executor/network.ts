import { once } from 'node:events';
import { type AddressInfo, createServer } from 'node:net';
import type { Duplex } from 'node:stream';
import type { Settings } from '../channel/protocol.ts';
import { PROXY_PORT, splice } from '../channel/wire.ts';

type Connect = (port: number) => Promise<Duplex>;

async function forward(host: string | undefined, port: number, connect: Connect): Promise<number> {
  const server = createServer({ allowHalfOpen: true, noDelay: true }, (socket) => {
    socket.on('error', () => socket.destroy());
    connect(port).then(
      (channel) => splice(socket, channel),
      () => socket.destroy(),
    );
  });
  await once(server.listen(port, host), 'listening');
  return (server.address() as AddressInfo).port;
}

/** Listens for the proxy and the services on the sandbox's loopback. Returns the variables that name the proxy. */
export async function listenForHost(settings: Settings, connect: Connect): Promise<Record<string, string>> {
  for (const port of settings.services) {
    await forward('127.0.0.1', port, connect);
    // Not every machine has IPv6.
    await forward('::1', port, connect).catch(() => {});
  }
  // The proxy takes any free port. It needs no address, since loopback is the only interface here.
  const url = settings.proxyUrl ?? `http://127.0.0.1:${await forward(undefined, PROXY_PORT, connect)}`;
  const direct = 'localhost,127.0.0.1,::1';
  return {
    HTTP_PROXY: url,
    HTTPS_PROXY: url,
    NO_PROXY: direct,
    http_proxy: url,
    https_proxy: url,
    no_proxy: direct,
    NODE_USE_ENV_PROXY: '1',
  };
}
