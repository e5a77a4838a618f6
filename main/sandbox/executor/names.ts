// No resolver can be reached from a private loopback, and a hosts file has no wildcard for `app.localhost`. The C
// library asks the name cache's socket (nscd) first, so the executor answers there, from the hosts file.
import { once } from 'node:events';
import { createServer, isIP } from 'node:net';
import ipaddr from 'ipaddr.js';
import { attempt } from '../../base/attempt.ts';
import { settingsAt } from '../../base/files/paths.ts';
import { entriesFor, type HostsEntry, parseHosts } from '../proxy/loopback.ts';

const SOCKET = '/var/run/nscd/socket';
const VERSION = 2;
const Request = { byName: 4, byName6: 5, byAddress: 6, byAddress6: 7, addressInfo: 14 };
const HEADER_BYTES = 12;
const HOST_NOT_FOUND = 1;

const numbers = (...values: number[]) => Buffer.from(Int32Array.from(values).buffer);
const bytesOf = ({ address }: HostsEntry) => Buffer.from(ipaddr.parse(address).toByteArray());
const familyOf = ({ address }: HostsEntry) => (isIP(address) === 4 ? 2 : 10);
const namesOf = ({ names }: HostsEntry) => names.map((name) => Buffer.from(`${name}\0`));

function addressInfo(found: HostsEntry[]): Buffer[] {
  const [name] = found.flatMap(namesOf);
  if (!name) return [numbers(VERSION, 0, 0, 0, 0, HOST_NOT_FOUND)];
  const addresses = Buffer.concat(found.map(bytesOf));
  const header = numbers(VERSION, 1, found.length, addresses.length, name.length, 0);
  return [header, addresses, Buffer.from(found.map(familyOf)), name];
}

function hostEntry(found: HostsEntry[]): Buffer[] {
  const [first] = found;
  const [name, ...aliases] = first ? namesOf(first) : [];
  if (!first || !name) return [numbers(VERSION, 0, 0, 0, -1, -1, 0, HOST_NOT_FOUND)];
  const header = [VERSION, 1, name.length, aliases.length, familyOf(first), bytesOf(first).length, found.length, 0];
  return [numbers(...header), name, numbers(...aliases.map(({ length }) => length)), ...found.map(bytesOf), ...aliases];
}

/** With no answer, as for users and groups, the library looks in its files. */
function answer(hosts: HostsEntry[], type: number, key: Buffer): Buffer[] {
  const named = (family?: number) =>
    entriesFor(hosts, key.toString('utf8', 0, key.length - 1)).filter(
      ({ address }) => !family || isIP(address) === family,
    );
  if (type === Request.addressInfo) return addressInfo(named());
  if (type === Request.byName || type === Request.byName6) return hostEntry(named(type === Request.byName ? 4 : 6));
  if (type !== Request.byAddress && type !== Request.byAddress6) return [];
  return hostEntry(hosts.filter((entry) => bytesOf(entry).equals(key)).slice(0, 1));
}

/** Where the socket cannot be made, the hosts file alone serves. */
export async function serveNames(): Promise<void> {
  let hosts: HostsEntry[] | undefined;
  const server = createServer((socket) => {
    socket.on('error', () => socket.destroy());
    // A request is written in one piece.
    socket.once('data', (request: Buffer) => {
      hosts ??= parseHosts(settingsAt('/etc/hosts'));
      const reply = attempt(() => answer(hosts ?? [], request.readInt32LE(4), request.subarray(HEADER_BYTES)));
      socket.end(Buffer.concat(reply ?? []));
    });
  });
  await once(server.listen(SOCKET), 'listening').catch(() => {});
}
