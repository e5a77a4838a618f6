// A command that the sandbox kept from a host, a local service or a port of its own.
import { refusedHosts } from '../proof/checks.ts';
import { captured, mentions } from './reading.ts';
import type { Obstacle, Scene } from './types.ts';

const LOCAL = String.raw`(?:localhost|127\.0\.0\.1|\[?::1\]?|0\.0\.0\.0)`;
const NO_CONNECTION =
  /ECONNREFUSED|connect EPERM|onnection (?:to .* )?refused|ConnectionRefused|(?:Failed to|Could ?n[o']t|Can't|Unable to) connect|onnection to server .* failed/i;
const LOCAL_PORT = [
  new RegExp(`${LOCAL}[^\\n]{0,30}?(?::|\\bport[ =]|', )(\\d{2,5})\\b`, 'g'),
  /\/dev\/tcp\/[\w.]+\/(\d{2,5})/g,
  /\.s\.PGSQL\.(\d+)/g,
];
/** Node; Go; Python, under the line that binds; Java; Rust and the rest. */
const MAY_NOT_LISTEN =
  /listen (?:EPERM|EACCES)|\b(?:bind|listen)\w*\b.*(?:\n.*){0,3}?(?:Operation not permitted|Permission denied)|(?:Bind|Socket)Exception: (?:Operation not permitted|Permission denied)/i;
/** Tests connect to port 1 or 9 in order to be refused. */
const FIRST_SERVICE_PORT = 20;
const PORT_TAKEN = /EADDRINUSE|Address already in use/i;
const NO_ROUTE =
  /EAI_AGAIN|ENOTFOUND|ENETUNREACH|Could not resolve host|failure in name resolution|UnknownHostException|Network is unreachable/;

/** Tools also call home for updates. A refusal is the cause only if the command complains of it. */
export function refusedHost({ result, text, objective }: Scene): Obstacle[] {
  const hosts = refusedHosts(result);
  if (hosts.length === 0) {
    const advice = 'Only programs that use $HTTPS_PROXY reach a host, and only one that the profile allows.';
    return NO_ROUTE.test(text) ? [{ level: 'doubtful', cause: 'It found no network.', advice }] : [];
  }
  const names = hosts.map((host) => host.replace(/:\d+$/, ''));
  const isNeeded = names.some((name) => `${result.command}\n${text}`.includes(name)) || /\b403\b/.test(text);
  const mayBeTheGoal = /\b(offline|network|mock)/i.test(objective);
  return [
    {
      level: isNeeded && !mayBeTheGoal ? 'certain' : 'doubtful',
      cause: `The sandbox refused ${hosts.join(', ')}.`,
      remedies: hosts.map((name) => ({ kind: 'hosts', name })),
    },
  ];
}

export function cannotListen({ text, state: { boundary, config } }: Scene): Obstacle[] {
  const taken = PORT_TAKEN.test(text) && config.profile.services.find((port) => mentions(text, String(port)));
  if (taken) {
    const advice = `If the check starts that server itself, take ${taken} out of the profile's services.`;
    return [{ level: 'certain', cause: `It cannot listen on port ${taken}, which leads to your own service.`, advice }];
  }
  if (!MAY_NOT_LISTEN.test(text)) return [];
  if (boundary?.backend === 'seatbelt' && !config.profile.openLoopback)
    return [{ level: 'certain', cause: 'It may not listen on localhost.', remedies: [{ kind: 'openLoopback' }] }];
  return [
    {
      level: 'doubtful',
      cause: 'It may not listen where it wants to.',
      advice: 'Use a port from 1024 up, on localhost.',
    },
  ];
}

export function cannotConnect({ result, text, objective, state }: Scene): Obstacle[] {
  const complaints = text.split('\n').filter((line) => NO_CONNECTION.test(line));
  // `curl -s` says nothing but its exit code.
  const isSilent = result.exitCode === 7 && /\bcurl\b/.test(result.command);
  if (complaints.length === 0 && !isSilent) return [];
  const ports =
    [complaints.join('\n'), result.command, text]
      .map((where) =>
        captured(where, LOCAL_PORT)
          .map(Number)
          .filter((port) => port > 0 && port < 65536),
      )
      .find((found) => found.length > 0) ?? [];
  if (ports.length === 0) {
    if (refusedHosts(result).length > 0) return [];
    const advice = "If it needs a service of yours, name its port in the profile's services.";
    return [{ level: 'doubtful', cause: 'A connection was refused.', advice }];
  }
  const startsServer = /[^&>]&(?![&>])/.test(result.command);
  return ports.map((port) => {
    const mayBeOwn =
      startsServer || port < FIRST_SERVICE_PORT || mentions(objective, String(port)) || /\bserver\b/i.test(objective);
    const isOpen = state.config.profile.services.includes(port);
    return {
      level: mayBeOwn ? 'doubtful' : 'certain',
      cause: `It cannot connect to local port ${port}.`,
      ...(isOpen
        ? { advice: 'The profile allows that port, so start the service.' }
        : { remedies: port >= 1024 ? [{ kind: 'services', port }] : [] }),
    };
  });
}
