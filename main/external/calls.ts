import type * as z from 'zod';
import { expectKnownArguments, messageOf, NightjarError, parseInput } from '#shared/base/errors';
import { MAX_RESULT_BYTES } from '#shared/base/text';
import { isInside, normalizeHostPort, splitHostPort } from '#shared/domain/hosts';
import type { ExternalResult } from './types.ts';

const MAX_URL_LENGTH = 8000;
const ROOM_FOR_NOTES = 8000;

export function parseArgs<Schema extends z.ZodObject>(schema: Schema, args: unknown): z.infer<Schema> {
  expectKnownArguments(args ?? {}, Object.keys(schema.shape));
  return parseInput(schema, args);
}

export function webUrl(text: string): URL {
  const bare = !/^[a-z][a-z\d+.-]*:(?!\d)/i.test(text.trim());
  const whole = bare ? `https://${text.trim()}` : text;
  const url = whole.length <= MAX_URL_LENGTH && URL.canParse(whole) ? new URL(whole) : undefined;
  if (!url || !/^https?:$/.test(url.protocol) || url.username || url.password || /^\s*[/.]/.test(text)) {
    const wanted = `an http:// or https:// URL of at most ${MAX_URL_LENGTH} characters, with no user name or password`;
    throw new NightjarError('bad-input', `The url must be ${wanted}.`);
  }
  // Servers print these as their address.
  if (['0.0.0.0', '[::]'].includes(url.hostname)) url.hostname = 'localhost';
  if (bare && isInside(url.hostname)) url.protocol = 'http:';
  return url;
}

/** The outside hosts that a URL needs. Nearly every site sends port 80 on to 443, which should not cost a second request. */
export function hostsOf(url: URL): string[] {
  if (isInside(url.hostname)) return [];
  const upgraded = url.protocol === 'http:' && !url.port ? [url.hostname] : [];
  return [...upgraded, url.origin].map(normalizeHostPort);
}

export const insidePortOf = (url: URL): number | undefined =>
  isInside(url.hostname) ? splitHostPort(url.origin).port : undefined;

/** As much of a text as fits in a result, and how to get the rest. */
export function excerpt(text: string, offset = 0, more = (next: number) => `read on with offset ${next}`): string {
  if (offset > 0 && offset >= text.length) return `[The text has only ${text.length} characters.]`;
  const room = new Uint8Array(MAX_RESULT_BYTES - ROOM_FOR_NOTES);
  const end = offset + new TextEncoder().encodeInto(text.slice(offset), room).read;
  const rest = end < text.length ? `\n[${text.length - end} more characters: ${more(end)}.]` : '';
  return text.slice(offset, end).toWellFormed() + rest;
}

/** A note from outside, cut so that several fit beside an excerpt. */
export const brief = (text: string): string => text.slice(0, 300).toWellFormed();

/** Runs `work` under a time limit. It ends at once when stopped, whatever `work` waits for. */
export async function timed<T>(
  seconds: number,
  stop: AbortSignal,
  work: (signal: AbortSignal) => Promise<T>,
): Promise<T> {
  if (stop.aborted) throw new Error('The call was stopped before it began.');
  const controller = new AbortController();
  const { signal } = controller;
  const onStop = () => controller.abort(new Error('The call was stopped. It may have taken effect.'));
  const onTime = () => controller.abort(new Error(`There was no result within ${seconds} s.`));
  const timer = setTimeout(onTime, seconds * 1000);
  stop.addEventListener('abort', onStop);
  try {
    return await new Promise((resolve, reject) => {
      signal.addEventListener('abort', () => reject(signal.reason));
      work(signal).then(resolve, reject);
    });
  } finally {
    clearTimeout(timer);
    stop.removeEventListener('abort', onStop);
  }
}

/** A timed call, whose failure is a result. */
export const limited = (
  seconds: number,
  stop: AbortSignal,
  work: (signal: AbortSignal) => Promise<ExternalResult>,
): Promise<ExternalResult> =>
  timed(seconds, stop, work).catch((error) => ({ ok: false, text: excerpt(messageOf(error), 0, () => 'left out') }));
