import ipaddr from 'ipaddr.js';
import { NightjarError } from '#shared/base/errors';
import { hostAllowed, isAddress, splitHostPort } from '#shared/domain/hosts';
import { reachOf, unbracketed } from './addresses.ts';

/** An entry of NO_PROXY: `*`, a range of addresses, or a host that stands for its subdomains too. */
function exempts(entry: string, hostPort: string): boolean {
  const { host, port } = splitHostPort(hostPort);
  if (entry === '*') return true;
  if (ipaddr.isValidCIDR(entry)) {
    const range = ipaddr.parseCIDR(entry);
    const address = isAddress(host) ? ipaddr.parse(unbracketed(host)) : undefined;
    return address?.kind() === range[0].kind() && address.match(range);
  }
  const name = entry.toLowerCase().replace(/^\*?\./, '');
  return hostAllowed([name], hostPort) || [host, `${host}:${port}`].some((form) => form.endsWith(`.${name}`));
}

/** The proxy that the person's variables name for this host, if any. */
export function proxySetFor(env: NodeJS.ProcessEnv, hostPort: string, scheme: 'http' | 'https'): URL | undefined {
  const variable = (name: string) => (env[name] || env[name.toUpperCase()])?.trim();
  const setting = variable(`${scheme}_proxy`) || variable('all_proxy');
  const entries = variable('no_proxy')?.match(/[^\s,]+/g) ?? [];
  if (!setting || entries.some((entry) => exempts(entry, hostPort))) return undefined;
  const url = setting.includes('://') ? setting : `http://${setting}`;
  if (/^https?:/i.test(url) && URL.canParse(url)) return new URL(url);
  // The setting may hold a password, and the worker reads this message.
  const names = `${scheme.toUpperCase()}_PROXY or ALL_PROXY`;
  throw new NightjarError('bad-input', `The proxy in ${names} must be an http:// or https:// URL.`);
}

/** Loopback is never sent to the person's proxy, which would connect to its own loopback and not to ours. */
export function upstreamFor(env: NodeJS.ProcessEnv, hostPort: string, scheme: 'http' | 'https'): URL | undefined {
  const { host } = splitHostPort(hostPort);
  const loopback = host === 'localhost' || (isAddress(host) && reachOf(host) === 'loopback');
  return loopback ? undefined : proxySetFor(env, hostPort, scheme);
}

export const basicAuthorization = (credentials: string): string =>
  `Basic ${Buffer.from(credentials).toString('base64')}`;
