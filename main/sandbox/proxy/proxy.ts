import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { type AddressInfo, createServer } from 'node:net';
import type { Duplex } from 'node:stream';
import type { createProxyServer } from './server.ts';
import type { Proxy as HostProxy, ProxyOptions } from './types.ts';

/** The only way out of a boundary. Most runs never use it, so HTTP and TLS load with the first connection. */
export function createProxy(options: ProxyOptions): HostProxy {
  const clients = new Set<Duplex>();
  let started: ReturnType<typeof createProxyServer> | undefined;
  let closed = false;

  return {
    serve(client) {
      client.on('error', () => client.destroy()).once('close', () => clients.delete(client));
      clients.add(client);
      import('./server.ts')
        .then(({ createProxyServer }) => {
          if (closed || client.destroyed) return client.destroy();
          started ??= createProxyServer(options);
          return started.server.emit('connection', client);
        })
        .catch((error) => client.destroy(error));
    },
    revoke: () => started?.gate.revoke(),
    close() {
      closed = true;
      started?.gate.close();
      for (const client of clients) client.destroy();
    },
  };
}

/** A proxy on a port of the host's loopback. Any program on this computer can reach that, so it asks for a password. */
export async function listeningProxy(options: ProxyOptions) {
  const login = { username: 'nightjar', password: randomUUID() };
  const proxy = createProxy({ ...options, credentials: `${login.username}:${login.password}` });
  const listener = createServer({ allowHalfOpen: true }, proxy.serve);
  await once(listener.listen(0, '127.0.0.1'), 'listening');
  return {
    ...proxy,
    login,
    port: (listener.address() as AddressInfo).port,
    close() {
      listener.close();
      proxy.close();
    },
  };
}
