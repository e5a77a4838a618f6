import type { IncomingMessage } from 'node:http';
import { pipeline, type Readable } from 'node:stream';
import { MIMEType } from 'node:util';
import { createUnzip } from 'node:zlib';
import { IMAGE_TYPES } from '#shared/domain/images';
import { HostFilter } from '../sandbox/proxy/host-filter.ts';
import { brief, excerpt, hostsOf, webUrl } from './calls.ts';
import { readableText } from './readable.ts';
import type { ExternalOptions, ExternalResult } from './types.ts';

const MAX_MEGABYTES = 5;
const MAX_REDIRECTS = 10;
const HEADERS = {
  accept: 'text/markdown, text/html;q=0.9, */*;q=0.8',
  'accept-encoding': 'gzip',
  'user-agent': 'Mozilla/5.0 (compatible; Nightjar)',
};

async function bodyOf(response: IncomingMessage): Promise<Buffer> {
  const zipped = response.headers['content-encoding'] === 'gzip';
  const stream: Readable = zipped ? pipeline(response, createUnzip(), () => {}) : response;
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of stream) {
    size += chunk.length;
    if (size > MAX_MEGABYTES * 1e6) throw new Error(`The reply is larger than the limit of ${MAX_MEGABYTES} MB.`);
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

async function resultOf(
  response: IncomingMessage,
  url: URL,
  signal: AbortSignal,
  offset?: number,
): Promise<ExternalResult> {
  const ok = (response.statusCode ?? 0) < 300;
  const type = new MIMEType(response.headers['content-type'] || 'text/plain');
  const head = `HTTP ${response.statusCode} ${brief(url.href)}`;
  const body = await bodyOf(response);
  if (IMAGE_TYPES.includes(type.essence)) {
    return { ok, text: head, images: [{ mediaType: type.essence, base64: body.toString('base64') }] };
  }
  const text = new TextDecoder(type.params.get('charset') ?? 'utf-8').decode(body);
  if (type.subtype === 'pdf' || text.includes('\0')) {
    return { ok: false, text: `${head}\nThis is ${brief(type.essence)}, not text. Download it with a command.` };
  }
  const isPage = ['html', 'xhtml+xml'].includes(type.subtype);
  const readable = isPage ? await readableText(text, url, signal) : text;
  return { ok, text: `${head}\n\n${excerpt(readable, offset)}` };
}

/** One GET under the proxy's address rules. It follows redirects only within the hosts that were decided on. */
export async function download(
  first: URL,
  offset: number | undefined,
  { env, connectInside, onHost }: ExternalOptions,
  signal: AbortSignal,
): Promise<ExternalResult> {
  signal.throwIfAborted();
  const hosts = hostsOf(first);
  const gate = new HostFilter({ hosts: () => hosts, env, connectInside, onAttempt: onHost });
  signal.addEventListener('abort', () => gate.close());
  try {
    let url = first;
    for (let redirects = 0; redirects <= MAX_REDIRECTS; redirects++) {
      const response = await gate.send(url, 'GET', HEADERS);
      const { location } = response.headers;
      if (!location || Math.floor((response.statusCode ?? 0) / 100) !== 3)
        return await resultOf(response, url, signal, offset);
      response.destroy();
      const next = webUrl(new URL(location, url).href);
      const needed = hostsOf(next);
      if (next.origin !== url.origin && !(needed.length > 0 && needed.every((host) => hosts.includes(host)))) {
        const text = `This redirects to another host, which is a new decision. To follow it, fetch ${next.href}`;
        return { ok: false, text };
      }
      url = next;
    }
    return { ok: false, text: `The page redirects more than ${MAX_REDIRECTS} times.` };
  } finally {
    gate.close();
  }
}
