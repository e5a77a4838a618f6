import { createParser, type EventSourceMessage } from 'eventsource-parser';
import { APIConnectionError, APIError, OpenAI } from 'openai';
import { presetAt } from '#shared/domain/presets';
import { createFetch, isStream } from '../http.ts';
import { type Fields, fieldsOf, parseJson } from '../json.ts';
import type { Access, Draft, Failure, Progress, Send } from '../wire.ts';

/** The client's timeout cannot be turned off, so it is the longest that a timer takes. */
const TIMEOUT_MS = 2 ** 31 - 1;

/** Builds one reply from its events. */
export interface Assembler {
  /** Throws an APIError if the event reports a failure. */
  push(event: Fields): Progress;
  draft(): Draft;
}

export async function createClient({ baseUrl, key }: Access): Promise<OpenAI> {
  const fetch = await createFetch(baseUrl, {
    ...(key && { authorization: `Bearer ${key}` }),
    // Anthropic's list of models is not part of its compatible API.
    ...(key && presetAt(baseUrl)?.id === 'anthropic' && { 'x-api-key': key, 'anthropic-version': '2023-06-01' }),
  });
  return new OpenAI({ baseURL: baseUrl, apiKey: 'unused', fetch, timeout: TIMEOUT_MS, maxRetries: 0, logLevel: 'off' });
}

export function toFailure(error: unknown): Failure {
  if (error instanceof APIConnectionError) return { kind: 'unreachable', cause: error.cause ?? error };
  if (!(error instanceof APIError)) return { kind: 'broken', cause: error };
  // A body that is not JSON is only in the message, after the status.
  const body = error.error || error.message.replace(/^\d{3} (status code \(no body\))?/, '');
  return { kind: 'error', status: error.status, headers: error.headers, body };
}

/** The package's own Stream fails on an empty event, and after `[DONE]` it waits for the server to close. */
async function* eventsOf(response: Response): AsyncGenerator<EventSourceMessage> {
  if (!response.body || !isStream(response.status, response.headers)) {
    // A success that is no stream is an error in disguise, or a page that is not the API.
    const { error } = fieldsOf(parseJson(await response.text()));
    throw new APIError(
      error ? undefined : response.status,
      error || undefined,
      'not a stream of events',
      response.headers,
    );
  }
  const events: EventSourceMessage[] = [];
  const parser = createParser({ onEvent: (event) => events.push(event) });
  const decoder = new TextDecoder();
  for await (const chunk of response.body) {
    parser.feed(decoder.decode(chunk, { stream: true }));
    yield* events.splice(0);
  }
  // Some servers leave out the blank line after their last event.
  parser.feed('\n\n');
  yield* events;
}

function parseEvent({ event, data }: EventSourceMessage): Fields {
  const value = data.trim() ? parseJson(data) : {};
  const { error } = fieldsOf(value);
  if (error || event === 'error') throw new APIError(undefined, error ?? value ?? undefined, data, undefined);
  // Skipping it could leave a hole in the reply.
  if (value === undefined) throw new Error('an event was not JSON');
  return fieldsOf(value);
}

export function createSend(
  access: Access,
  path: string,
  assemble: (onText?: (delta: string) => void) => Assembler,
): Send {
  let client: OpenAI | undefined;
  return async (body, { signal, onText, onProgress }) => {
    const assembler = assemble(onText);
    try {
      client ??= await createClient(access);
      for await (const event of eventsOf(await client.post(path, { body, signal }).asResponse())) {
        const progress = event.data === '[DONE]' ? 'last' : assembler.push(parseEvent(event));
        if (progress === 'last') break;
        onProgress(progress);
      }
      return { draft: assembler.draft() };
    } catch (error) {
      return { draft: assembler.draft(), failure: toFailure(error) };
    }
  };
}
