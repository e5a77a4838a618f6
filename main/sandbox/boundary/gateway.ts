// The host's end of the connections that commands make: to the proxy, and to the named services.
import type { Duplex } from 'node:stream';
import type { HostAttempt, Refusal } from '#shared/domain/boundary';
import { dial, PROXY_PORT } from '../channel/wire.ts';
import { createProxy, listeningProxy } from '../proxy/proxy.ts';
import type { CompiledProfile } from '../rules/types.ts';
import type { BoundarySpec } from '../types.ts';

const MAX_REFUSALS = 20;

export function createGateway({ env, onHost }: BoundarySpec, { hosts, services }: CompiledProfile) {
  const refusals = new Map<string, Refusal>();
  const options = { hosts: () => hosts, env, onAttempt };
  let proxy = createProxy(options);

  function onAttempt(attempt: HostAttempt): void {
    const { host, allowed, reason = 'The profile does not allow this host.' } = attempt;
    if (!allowed && refusals.size < MAX_REFUSALS) refusals.set(host, { kind: 'hosts', target: host, reason });
    onHost(attempt);
  }

  return {
    /** The executor names the port, so it is checked here. */
    onChannel(port: number, channel: Duplex, accept: () => void): void {
      if (port === PROXY_PORT) {
        accept();
        proxy.serve(channel);
      } else if (services.includes(port)) {
        dial(port, channel, accept);
      } else {
        channel.destroy();
      }
    },

    async listenForProxy(): Promise<{ port: number; url: string }> {
      const listening = await listeningProxy(options);
      const { port, login } = listening;
      proxy = listening;
      return { port, url: `http://${login.username}:${login.password}@127.0.0.1:${port}` };
    },

    /** The hosts refused since the last time. */
    takeRefusals(): Refusal[] {
      const taken = [...refusals.values()];
      refusals.clear();
      return taken;
    },

    close: () => proxy.close(),
  };
}
