import { lookup } from 'node:dns/promises';
import { once } from 'node:events';
import { type ClientRequest, request as httpRequest, type IncomingMessage, type OutgoingHttpHeaders } from 'node:http';
import { connect as connectTcp, isIP, type LookupFunction } from 'node:net';
import { unescape as percentDecode } from 'node:querystring';
import type { Duplex } from 'node:stream';
import { connect as connectTls } from 'node:tls';
import { hostAllowed, isAddress, isInside, normalizeHostPort, splitHostPort } from '#shared/domain/hosts';
import { addressRefusal, unbracketed } from '../../base/network/addresses.ts';
import { trustOf } from '../../base/network/authorities.ts';
import { basicAuthorization, upstreamFor } from '../../base/network/upstream.ts';
import type { ProxyOptions } from './types.ts';

/** The rules said no, as opposed to a host that could not be reached. */
export class HostRefused extends Error {}

/** A server inside the boundary is not up. A reply, even one that tells of a failure, would look as if it were. */
export class NothingListens extends Error {}

const resolveName = async (name: string) => (await lookup(name, { all: true })).map(({ address }) => address);

function upstreamHeaders({ username, password }: URL): OutgoingHttpHeaders {
  return username ? { 'proxy-authorization': basicAuthorization(percentDecode(`${username}:${password}`)) } : {};
}

/** Every connection that leaves for the worker is decided on, reported and made here. */
export class HostFilter {
  /** Each open connection, with the host whose rule it depends on. */
  private readonly open = new Map<Duplex, string | undefined>();
  private closed = false;

  constructor(private readonly options: ProxyOptions) {}

  /** A connection to the host itself, through the person's upstream proxy if they have one. */
  async tunnel(hostPort: string): Promise<Duplex> {
    const { socket, upstream } = await this.dial(hostPort, 'https');
    if (!upstream) return socket;
    const headers = { host: hostPort, ...upstreamHeaders(upstream) };
    const request = httpRequest({ createConnection: () => socket, method: 'CONNECT', path: hostPort, headers });
    const [response, , head] = await once(request.end(), 'connect');
    if (response.statusCode !== 200) {
      socket.destroy();
      throw new Error(`the upstream proxy answered ${response.statusCode}`);
    }
    socket.unshift(head);
    return socket;
  }

  /** Begins a request on a connection of its own. The Host header is always the host that was checked. */
  async request(url: URL, method: string, given: OutgoingHttpHeaders, signal?: AbortSignal): Promise<ClientRequest> {
    const hostPort = normalizeHostPort(url.origin);
    const { socket, upstream } =
      url.protocol === 'https:'
        ? { socket: await this.secure(await this.tunnel(hostPort), url.hostname), upstream: undefined }
        : await this.dial(hostPort, 'http');
    const path = (upstream ? url.origin : '') + url.pathname + url.search;
    const headers = { ...given, host: url.host, ...(upstream && upstreamHeaders(upstream)) };
    return httpRequest({ createConnection: () => socket, method, path, headers, signal });
  }

  /** A whole request, whose reply has begun. */
  async send(
    url: URL,
    method: string,
    headers: OutgoingHttpHeaders,
    body?: unknown,
    signal?: AbortSignal,
  ): Promise<IncomingMessage> {
    const request = await this.request(url, method, headers, signal);
    // After the reply has begun, a failure shows on its stream.
    const [reply] = await once(request.on('error', () => {}).end(body), 'response');
    return reply;
  }

  revoke(): void {
    for (const [socket, hostPort] of this.open) if (!this.stillAllows(hostPort)) socket.destroy();
  }

  close(): void {
    this.closed = true;
    this.revoke();
  }

  private stillAllows(hostPort: string | undefined): boolean {
    return !this.closed && (!hostPort || hostAllowed(this.options.hosts(), hostPort));
  }

  private track(socket: Duplex, hostPort?: string): Duplex {
    // Whoever holds the connection learns of a failure from its closing; unheard, it would end the process.
    socket.on('error', () => {}).once('close', () => this.open.delete(socket));
    this.open.set(socket, hostPort);
    if (this.stillAllows(hostPort)) return socket;
    socket.destroy();
    throw new Error('the call has ended');
  }

  /** The addresses that may be used; none if the name has none here. */
  private async decide(hostPort: string, host: string): Promise<string[]> {
    const { hosts, onAttempt, privateNames = false, resolve = resolveName } = this.options;
    let addresses: string[] = [];
    let reason: string | undefined = 'it is not among the allowed hosts';
    // A lookup carries the name to whoever runs its zone, so only an allowed name is looked up.
    if (hostAllowed(hosts(), hostPort)) {
      addresses = isAddress(host) ? [unbracketed(host)] : await resolve(host).catch(() => []);
      reason = addressRefusal(addresses, isAddress(host) || privateNames);
    }
    onAttempt({ host: hostPort, allowed: !reason, ...(reason && { reason }) });
    if (reason) throw new HostRefused(`Nightjar refused ${hostPort}: ${reason}.`);
    return addresses;
  }

  private async dial(hostPort: string, scheme: 'http' | 'https'): Promise<{ socket: Duplex; upstream?: URL }> {
    const { host, port } = splitHostPort(hostPort);
    const { connectInside, ownServer, env } = this.options;
    if (connectInside && isInside(host)) return { socket: this.track(await connectInside(port)) };
    const own = await ownServer?.(host, port);
    if (own) return { socket: this.track(own) };
    const addresses = await this.decide(hostPort, host);
    // Behind a company's proxy, outside names often resolve only there.
    const upstream = upstreamFor(env, hostPort, scheme);
    if (!upstream && addresses.length === 0) throw new Error('the name does not resolve');
    const checked: LookupFunction = (_name, _options, done) =>
      done(
        null,
        addresses.map((address) => ({ address, family: isIP(address) })),
      );
    const next = upstream ? splitHostPort(upstream.origin) : { host, port };
    const socket = connectTcp({
      host: unbracketed(next.host),
      port: next.port,
      lookup: upstream ? undefined : checked,
      autoSelectFamily: true,
      autoSelectFamilyAttemptTimeout: 2000,
      allowHalfOpen: true,
      noDelay: true,
    });
    await new Promise((resolve, reject) => {
      this.track(socket, hostPort).once('connect', resolve);
      socket.once('close', () => {
        // A name with several addresses fails with one error for each, and no message of its own.
        const { errored } = socket;
        reject(errored instanceof AggregateError ? errored.errors[0] : (errored ?? new Error('the call has ended')));
      });
    });
    return {
      socket: upstream?.protocol === 'https:' ? await this.secure(socket, upstream.hostname) : socket,
      upstream,
    };
  }

  private async secure(socket: Duplex, hostname: string): Promise<Duplex> {
    const host = unbracketed(hostname);
    const secureContext = await trustOf(this.options.env);
    const secured = connectTls({ socket, host, servername: isIP(host) ? undefined : host, secureContext });
    await once(this.track(secured), 'secureConnect');
    return secured;
  }
}
