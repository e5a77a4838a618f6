import { NightjarError } from '../base/errors.ts';

/** `host` is in the URL standard's form: lower case, punycode, dotted IPv4, IPv6 in brackets. It has no final dot. */
interface HostRule {
  wildcard: boolean;
  host: string;
  port?: number;
}

const MAX_LENGTH = 2048;
const SCHEME_PORTS = new Map(Object.entries({ http: 80, https: 443, ws: 80, wss: 443, ssh: 22, git: 9418 }));
const NAME = /^(?=.{1,253}$)[a-z0-9_-]{1,63}(\.[a-z0-9_-]{1,63})*$/;
/** `org`, and a country's own top level such as `co.uk`. */
const TOP_LEVEL = /^([^.]+|(ac|co|com|edu|go|gov|ne|net|or|org)\.[a-z]{2})$/;

/** Whether a host in its normal form is an IP address. */
export const isAddress = (host: string): boolean => /^(\[|[\d.]+$)/.test(host);

/** The three hosts that mean the sandbox's own loopback. */
export const isInside = (host: string): boolean => ['localhost', '127.0.0.1', '[::1]'].includes(host);

function normalHost(text: string): string | undefined {
  // The URL parser would drop or decode these, and so read another host than the one that a person sees.
  if (/[\s%\\@/?#]/.test(text)) return undefined;
  try {
    // Twice, because a few names turn into punycode that is not itself valid.
    const host = new URL(new URL(`http://${text}`).origin).hostname.replace(/\.$/, '');
    return host.startsWith('[') || NAME.test(host) ? host : undefined;
  } catch {
    return undefined;
  }
}

/** A rule, or what is wrong with the text. */
function read(text: string): HostRule | string {
  if (text.length > MAX_LENGTH) return 'it is too long';
  const [, scheme, authority = '', path = ''] =
    /^(?:([a-z][a-z\d+.-]*):\/\/)?([^/?#\\]*)(.*)$/is.exec(text.trim()) ?? [];
  if (!scheme && /^\/\d+$/.test(path)) return 'name each address, not a range';
  const place = scheme ? authority.slice(authority.lastIndexOf('@') + 1) : authority;
  const bracketed = /^[^[]*:.*:/.test(place) ? `[${place}]` : place;
  const [, wildcard, name = '', digits] = /^(\*?\.)?(\[[^\]]*\]|[^:]*)(?::(\d+))?$/.exec(bracketed) ?? [];
  if (name === '*') return 'no rule can allow every host';
  const host = normalHost(name);
  if (!host) return 'write it like example.org, *.example.org or example.org:443';
  const port = digits ? Number(digits) : SCHEME_PORTS.get(scheme?.toLowerCase() ?? '');
  if (port !== undefined && (port < 1 || port > 65535)) return 'a port is a number from 1 to 65535';
  if (wildcard && isAddress(host)) return 'an address takes no wildcard';
  if (wildcard && TOP_LEVEL.test(host)) return 'no rule can allow a whole top-level domain';
  return { wildcard: Boolean(wildcard), host, port };
}

const refuse = (text: string, why: string) =>
  new NightjarError('bad-input', `${JSON.stringify(text.slice(0, 100))} is not a usable host: ${why}.`);

/** A rule in its normal form: `example.org`, `*.example.org:443`, `[::1]:80`. A URL gives its host and port. */
export function parseHostRule(text: string): string {
  const rule = read(text);
  if (typeof rule === 'string') throw refuse(text, rule);
  return `${rule.wildcard ? '*.' : ''}${rule.host}${rule.port ? `:${rule.port}` : ''}`;
}

/** One host and one port, from `host:port` or a URL. A host with no port means 443. */
export function splitHostPort(text: string): { host: string; port: number } {
  const rule = read(text);
  if (typeof rule === 'string') throw refuse(text, rule);
  if (rule.wildcard) throw refuse(text, 'name one host, with no wildcard');
  return { host: rule.host, port: rule.port ?? 443 };
}

/** The one spelling of a `host:port`. Throws `bad-input`. */
export function normalizeHostPort(text: string): string {
  const { host, port } = splitHostPort(text);
  return `${host}:${port}`;
}

/** A rule with no port allows every port. `*.example.org` leaves out `example.org`. What cannot be read allows nothing. */
export function hostAllowed(rules: readonly string[], hostPort: string): boolean {
  const target = read(hostPort);
  if (typeof target === 'string' || target.wildcard) return false;
  return rules.map(read).some((rule) => {
    if (typeof rule === 'string' || (rule.port && rule.port !== (target.port ?? 443))) return false;
    return rule.wildcard ? target.host.endsWith(`.${rule.host}`) : target.host === rule.host;
  });
}
