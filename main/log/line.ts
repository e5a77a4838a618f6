import * as z from 'zod';
import { sourceSchema } from '#shared/log/source';
import { attempt } from '../base/attempt.ts';
import { sha256 } from '../base/digest.ts';
import type { Logged, LogKind } from './kind.ts';

export const MAX_LINE_BYTES = 32 * 1024 * 1024;

const envelopeSchema = z.strictObject({
  seq: z.int(),
  time: z.iso.datetime(),
  type: z.string(),
  source: sourceSchema,
  data: z.unknown(),
  hash: z.string().length(64),
});

const hashField = (digest: string) => `,"hash":"${digest}"}`;
const HASH_FIELD_LENGTH = hashField('').length + 64;

/** The hash covers the hash before it and this line as it would be written without its own. */
export function encodeLine(previous: string, event: Omit<Logged, 'hash'>): { line: string; hash: string } {
  const body = JSON.stringify(event);
  const digest = sha256(previous + body);
  return { line: `${body.slice(0, -1)}${hashField(digest)}\n`, hash: digest };
}

export const chainHolds = (previous: string, line: string, event: Logged): boolean =>
  sha256(`${previous}${line.slice(0, -HASH_FIELD_LENGTH)}}`) === event.hash;

/** The event on a line, or why there is none. */
export function decodeLine<Event extends Logged>(
  { schemas }: LogKind<unknown, Event>,
  line: string,
): { event: Event } | { fault: string; unreadable?: true } {
  const json: unknown = attempt(() => JSON.parse(line));
  if (json === undefined) return { fault: 'it is not JSON', unreadable: true };
  const envelope = envelopeSchema.safeParse(json);
  if (envelope.success && !Object.hasOwn(schemas, envelope.data.type))
    return { fault: 'it is not a valid event (see its type)' };
  const { error } = envelope.success
    ? schemas[envelope.data.type as Event['type']].safeParse(envelope.data.data)
    : envelope;
  const issue = error?.issues[0];
  return issue
    ? { fault: `it is not a valid event (see its ${issue.path.join('.') || 'fields'})` }
    : { event: json as Event };
}
