// The addresses and names that lead to the boundary's own loopback. Both the host and the executor use it.
import { isIP } from 'node:net';

export interface HostsEntry {
  address: string;
  names: string[];
}

/** Above the ports that Linux hands out, and known beforehand so that settings files can name it. */
const USUAL_PROXY_PORT = 61_128;

/** Where the proxy listens on a private loopback. */
export function proxyPortBeside(services: number[]): number {
  let port = USUAL_PROXY_PORT;
  while (services.includes(port)) port++;
  return port;
}

export const isLoopback = (address: string): boolean =>
  address === '::1' || (isIP(address) === 4 && address.startsWith('127.'));

/** The lines of a hosts file. */
export const parseHosts = (text: string): HostsEntry[] =>
  text.split('\n').flatMap((line) => {
    const [address = '', ...names] = line.replace(/#.*/s, '').trim().split(/\s+/);
    return isIP(address) && names.length > 0 ? [{ address, names }] : [];
  });

const plain = (name: string) => name.toLowerCase().replace(/\.$/, '');

/** The lines that give this name. Any name under `localhost` has that of the loopback, as RFC 6761 says. */
export function entriesFor(hosts: HostsEntry[], name: string): HostsEntry[] {
  const wanted = plain(name);
  const listed = hosts.filter(({ names }) => names.some((each) => plain(each) === wanted));
  return listed.length === 0 && /(^|\.)localhost$/.test(wanted) ? [{ address: '127.0.0.1', names: [wanted] }] : listed;
}

/** The loopback address that a host in its normal form stands for, if any. Connecting to "any address" goes there. */
export function loopbackAddressOf(host: string, hosts: () => HostsEntry[]): string | undefined {
  const address = host
    .replace(/^\[(.*)\]$/, '$1')
    .replace(/^::ffff:(\w+):(\w+)$/, (_, high: string, low: string) =>
      Buffer.from(high.padStart(4, '0') + low.padStart(4, '0'), 'hex').join('.'),
    );
  if (address === '0.0.0.0') return '127.0.0.1';
  if (address === '::') return '::1';
  return (isIP(address) ? [address] : entriesFor(hosts(), host).map((entry) => entry.address)).find(isLoopback);
}
