// The host's end of the connections that commands make: to the proxy, and to the named services.
import type { Duplex } from 'node:stream';
import type { HostAttempt, Refusal } from '#shared/domain/boundary';
import { hostAllowed, isAddress } from '#shared/domain/hosts';
import { hostsText } from '../backends/system-files.ts';
import { dial, PROXY_PORT } from '../channel/wire.ts';
import { NothingListens } from '../proxy/host-filter.ts';
import { type HostsEntry, loopbackAddressOf, parseHosts } from '../proxy/loopback.ts';
import { createProxy, listeningProxy } from '../proxy/proxy.ts';
import type { CompiledProfile } from '../rules/types.ts';
import type { BoundarySpec } from '../types.ts';

const MAX_REFUSALS = 20;

export function createGateway(
  { env, onHost }: BoundarySpec,
  { hosts, services }: CompiledProfile,
  connectInside: (port: number, address: string) => Promise<Duplex>,
) {
  const refusals = new Map<string, Refusal>();
  const options = { hosts: () => hosts, env, onAttempt, ownServer };
  let proxy = createProxy(options);
  let isLoopbackShared = false;
  let names: HostsEntry[] | undefined;

  /** The executor connects, so this reaches nothing that a command could not. */
  async function ownServer(host: string, port: number): Promise<Duplex | undefined> {
    const address = loopbackAddressOf(host, () => {
      names ??= parseHosts(hostsText());
      return names;
    });
    if (!address) return undefined;
    const mayBeOutside =
      isLoopbackShared ||
      hostAllowed(hosts, `${host}:${port}`) ||
      (isAddress(host) && address !== '127.0.0.1' && address !== '::1');
    return connectInside(port, address).catch(() => (mayBeOutside ? undefined : Promise.reject(new NothingListens())));
  }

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
      isLoopbackShared = true;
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
