import type { OpenAI } from 'openai/client';
import { APIError } from 'openai/core/error';
import { _iterSSEMessages } from 'openai/core/streaming';
import type { Endpoint } from '#shared/model';
import type { Dialect, Draft } from './dialect.ts';
import { type Access, type Fault, toFault } from './faults.ts';
import { type Fields, fieldsOf, parseJson } from './json.ts';
import { watchSilence } from './silence.ts';
import type { CallOptions } from './types.ts';

/** How long the usage figures may take after the reply itself. */
const LINGER_MS = 3000;
/** More than any model's longest reply. A local server lets a model that repeats itself go on for ever. */
const MOST_EVENTS = 400_000;
/** As far beyond any model, and far within a line of the log. */
const MOST_CHARACTERS = 2_000_000;
/** Aborting without a reason builds an exception, with its stack, on every step. */
const OVER = Symbol('over');

export interface Line extends Access {
  client: Promise<OpenAI>;
  dialect: Dialect;
  endpoint: Endpoint;
}

const sizeOf = ({ text, reasoning, calls }: Draft): number =>
  calls.reduce((size, { name, args }) => size + name.length + args.length, text.length + reasoning.length);

/** An answer of 200 that is no stream: an error in disguise, or a page that is not the API. */
async function notAStream(response: Response): Promise<APIError> {
  const { error } = fieldsOf(parseJson(await response.text()));
  if (error) return new APIError(undefined, error, undefined, response.headers);
  return new APIError(response.status, undefined, 'not a stream of events', response.headers);
}

function toEvent(name: string | null, data: string): Fields {
  const value = data.trim() ? parseJson(data) : {};
  const { error } = fieldsOf(value);
  if (error || name === 'error') throw new APIError(undefined, error ?? value ?? undefined, data, undefined);
  // Skipping it could leave a hole in the reply.
  if (value === undefined) throw new Error('an event was not JSON');
  return fieldsOf(value);
}

/** Sends one request. With a fault, the draft is what had arrived, and is not to be acted on. */
export async function attempt(
  line: Line,
  body: Buffer,
  options: CallOptions,
  stalls: number,
): Promise<{ draft: Draft; fault?: Fault }> {
  const assembler = line.dialect.assemble((delta) => options.onText?.(delta));
  const request = new AbortController();
  const watch = new AbortController();
  const drop = () => request.abort();
  let fault: Fault | undefined;
  let events = 0;
  let linger: NodeJS.Timeout | undefined;
  const hear = watchSilence(line.endpoint, stalls, options.clock, watch.signal, (silence) => {
    if (!linger) fault = silence;
    drop();
  });
  options.signal.addEventListener('abort', drop);
  try {
    const client = await line.client;
    const response = await client.post(line.dialect.path, { body, signal: request.signal }).asResponse();
    if (response instanceof Response) throw await notAStream(response);
    // The package's decoder without its Stream class, which keeps each request in memory until a full collection.
    for await (const { event, data } of _iterSSEMessages(response, request)) {
      if (data === '[DONE]') break;
      const progress = assembler.push(toEvent(event, data));
      if (progress === 'last') break;
      hear(progress);
      if (progress === 'end') linger ??= setTimeout(drop, LINGER_MS);
      if (++events > MOST_EVENTS) return { draft: { ...assembler.draft(), end: 'cut' } };
    }
  } catch (error) {
    // A connection that breaks after the end of the reply takes only the usage figures with it.
    if (!linger || error instanceof APIError) fault ??= toFault(error, line, options.clock.now());
  } finally {
    clearTimeout(linger);
    watch.abort(OVER);
    options.signal.removeEventListener('abort', drop);
  }
  const draft = assembler.draft();
  if (sizeOf(draft) > MOST_CHARACTERS) return { draft: { ...draft, end: 'cut' } };
  // The decoder ends a stream without an error when it is aborted or closed early.
  if (!draft.end)
    fault ??= { kind: 'passing', message: `The reply from ${line.baseUrl} ended before it was complete.` };
  return { draft, fault };
}
