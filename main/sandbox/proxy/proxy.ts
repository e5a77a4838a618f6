import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { type AddressInfo, createServer } from 'node:net';
import type { Duplex } from 'node:stream';
import { createProxyServer } from './server.ts';
import type { ProxyOptions } from './types.ts';

/** The only way out of a boundary. */
export function createProxy(options: ProxyOptions) {
  const clients = new Set<Duplex>();
  const { server, gate } = createProxyServer(options);
  let closed = false;

  return {
    /** Speaks the HTTP proxy protocol, CONNECT and plain requests, on one client connection. */
    serve(client: Duplex): void {
      client.on('error', () => client.destroy()).once('close', () => clients.delete(client));
      clients.add(client);
      if (closed || client.destroyed) client.destroy();
      else server.emit('connection', client);
    },
    /** Ends the connections to hosts that the rules no longer allow. */
    revoke: () => gate.revoke(),
    close() {
      closed = true;
      gate.close();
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
