import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import {
  Client,
  type FetchLike,
  ProtocolError,
  SdkHttpError,
  SSEClientTransport,
  StreamableHTTPClientTransport,
  type Transport,
} from '@modelcontextprotocol/client';
import { codeOf, messageOf } from '#shared/base/errors';
import { normalizeHostPort } from '#shared/domain/hosts';
import type { McpServer } from '#shared/domain/mcp';
import { HostFilter } from '../sandbox/proxy/host-filter.ts';
import { timed } from './calls.ts';
import { StdioTransport } from './mcp-stdio.ts';
import { programEnv, takenFromWorkspace } from './programs.ts';
import type { ExternalOptions } from './types.ts';

/** `npx` may have to download the server first. */
const START_SECONDS = 120;
const GOODBYE_MS = 500;

export interface Connection {
  client: Client;
  close(): Promise<void>;
}

/** The client offers a server nothing: no roots, no sampling from the model, no questions to the person. */
async function handshake(transport: Transport, mode: 'legacy' | 'auto', signal: AbortSignal): Promise<Client> {
  // The default logger writes to stdout, which holds the CLI's JSON.
  const client = new Client({ name: 'nightjar', version: '1' }, { logger: {}, versionNegotiation: { mode } });
  try {
    // The client's own limit covers its requests, but not a transport that never opens.
    await timed(START_SECONDS, signal, () => client.connect(transport, { timeout: START_SECONDS * 1000 }));
    return client;
  } catch (error) {
    await transport.close();
    throw error;
  }
}

/** How the protocol says to recognise a server with another revision or transport. */
const speaksOtherwise = (error: unknown) =>
  error instanceof ProtocolError || (error instanceof SdkHttpError && [400, 404, 405].includes(error.status));

/** `initialize` comes first, because some servers exit at the probe of the 2026 revision, which does without it. */
function connected(open: () => Transport, signal: AbortSignal): Promise<Client> {
  return handshake(open(), 'legacy', signal).catch((error) => {
    if (!speaksOtherwise(error)) throw error;
    return handshake(open(), 'auto', signal);
  });
}

async function overStdio(
  { command, args, env }: Extract<McpServer, { command: string }>,
  options: ExternalOptions,
  signal: AbortSignal,
): Promise<Connection> {
  const own = takenFromWorkspace(command, args, options);
  if (own) throw new Error(`${own} is in the workspace, and Nightjar runs nothing from there outside the sandbox`);
  const cwd = join(options.stateDir, 'mcp');
  mkdirSync(cwd, { recursive: true });
  let transport: StdioTransport;
  const client = await connected(() => {
    transport = new StdioTransport({ command, args, cwd, env: { ...programEnv(options), ...env } });
    return transport;
  }, signal).catch((error) => {
    if (codeOf(error) === 'ENOENT') throw new Error(`the program ${command} was not found`);
    throw new Error(`${messageOf(error)} ${transport.complaint}`.trim());
  });
  return { client, close: () => transport.close() };
}

/** Unlike the global fetch, this takes the person's upstream proxy, and no redirect can lead it to another host. */
function fetchThrough(gate: HostFilter): FetchLike {
  return async (url, { method = 'GET', headers, body, signal } = {}) => {
    const all = { 'user-agent': 'Nightjar', ...Object.fromEntries(new Headers(headers)) };
    const reply = await gate.send(new URL(url), method, all, body, signal ?? undefined);
    const empty = [204, 205, 304].includes(reply.statusCode ?? 0);
    if (empty) reply.resume();
    return new Response(empty ? null : (Readable.toWeb(reply) as ReadableStream), {
      status: reply.statusCode,
      headers: Object.entries(reply.headers).map(([name, value]) => [name, String(value)]),
    });
  };
}

async function overHttp(
  server: Extract<McpServer, { url: string }>,
  { env }: ExternalOptions,
  signal: AbortSignal,
): Promise<Connection> {
  const url = new URL(server.url);
  const hosts = [normalizeHostPort(url.origin)];
  const gate = new HostFilter({ hosts: () => hosts, env, privateNames: true, onAttempt() {} });
  const settings = { fetch: fetchThrough(gate), requestInit: { headers: server.headers } };
  const client = await connected(() => new StreamableHTTPClientTransport(url, settings), signal)
    .catch((error) => {
      if (!(error instanceof SdkHttpError && speaksOtherwise(error))) throw error;
      return handshake(new SSEClientTransport(url, settings), 'legacy', signal);
    })
    .catch((error) => {
      gate.close();
      throw error;
    });
  return {
    client,
    async close() {
      // A server keeps what a session holds, such as a browser, until it is told.
      const told = client.transport instanceof StreamableHTTPClientTransport && client.transport.terminateSession();
      await Promise.race([told, sleep(GOODBYE_MS, undefined, { ref: false })]).catch(() => {});
      await client.close().finally(() => gate.close());
    },
  };
}

/** `server` has its variables filled in. */
export function connectServer(server: McpServer, options: ExternalOptions, signal: AbortSignal): Promise<Connection> {
  return 'url' in server ? overHttp(server, options, signal) : overStdio(server, options, signal);
}
