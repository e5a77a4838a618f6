// The ports on which programs on this Mac listen.
import { execFile } from 'node:child_process';
import { StartError } from '../boundary/start-error.ts';

/** lsof sees only the person's own programs. netstat sees everyone's, but macOS 27 may show an app none. */
const LISTINGS = [
  ['/usr/sbin/netstat', '-an'],
  ['/usr/sbin/lsof', '-nPw', '-i'],
];
const NETSTAT = /^(?:tcp|udp)\d*\s+\d+\s+\d+\s+\S+\.(\d+)\s+\*\.\*(?:\s|$)/gm;
const LSOF = /\s(?:TCP|UDP) [^\s>]+:(\d+)(?: \(LISTEN\))? *$/gm;

/** Those of the sockets that have no peer, in what either program prints. */
export const portsIn = (listing: string): number[] => [
  ...new Set([...listing.matchAll(NETSTAT), ...listing.matchAll(LSOF)].map(([, port]) => Number(port))),
];

/** `known` is a port of Nightjar's own. A list without it cannot be trusted to hold the others. */
export async function listeningPorts(known: number, listings = LISTINGS): Promise<number[]> {
  const outputs = listings.map(
    ([program = '', ...args]) =>
      new Promise<string>((resolve) =>
        execFile(program, args, { env: {}, timeout: 20_000, maxBuffer: 2 ** 26 }, (_, stdout) => resolve(stdout)),
      ),
  );
  const ports = portsIn((await Promise.all(outputs)).join('\n'));
  if (ports.includes(known)) return ports;
  throw new StartError(
    'Neither netstat nor lsof lists the ports on which your programs listen, so those cannot be kept closed.',
    'Take openLoopback out of the profile, or choose the Docker backend.',
  );
}
