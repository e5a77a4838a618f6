// What every wire format does with its provider's SDK: send a request, and read the stream of events that answers it.

import { createParser, type EventSourceMessage } from 'eventsource-parser';
import { type Fields, fieldsOf, parseJson } from './json.ts';
import type { Assembler, Client, Failure, Send, WireFormat } from './wire.ts';

/** An SDK's timeout cannot be turned off, so it is the longest that a timer takes. The key is added by `createFetch`. */
export const SDK_OPTIONS = { apiKey: 'unused', timeout: 2 ** 31 - 1, maxRetries: 0, logLevel: 'off' } as const;

export class RequestFailed extends Error {
  constructor(readonly failure: Failure) {
    super(failure.kind);
  }
}

/** An error that the endpoint reports inside a stream. */
export const reported = (body: unknown): RequestFailed => new RequestFailed({ kind: 'error', body });

export const toFailure = (error: unknown): Failure =>
  error instanceof RequestFailed ? error.failure : { kind: 'broken', cause: error };

/** A body that is not JSON is only in the message of an SDK's error, after the status. */
export const bodyIn = ({ message }: Error): string => message.replace(/^\d{3} (status code \(no body\))?/, '');

/** The SDKs' own streams fail on an empty event, and after the last one they wait for the server to close. */
async function* eventsOf(response: Response): AsyncGenerator<EventSourceMessage> {
  const { status, headers } = response;
  if (!response.body || !isStream(status, headers)) {
    // A success that is no stream is an error in disguise, or a page that is not the API.
    const { error } = fieldsOf(parseJson(await response.text()));
    const answer = error ? { body: error } : { status, body: 'not a stream of events' };
    throw new RequestFailed({ kind: 'error', headers, ...answer });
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
  if (error || event === 'error') throw reported(error || value || data);
  // Skipping it could leave a hole in the reply.
  if (value === undefined) throw new Error('an event was not JSON');
  return fieldsOf(value);
}

async function read(response: Response, assembler: Assembler, { onProgress }: Parameters<Send>[1]): Promise<void> {
  for await (const event of eventsOf(response)) {
    const progress = event.data === '[DONE]' ? 'last' : assembler.push(parseEvent(event));
    if (progress === 'last') return;
    onProgress(progress);
  }
}

export function createSend(format: WireFormat, ...access: Parameters<WireFormat['connect']>): Send {
  let client: Client | undefined;
  return async (body, listener) => {
    const assembler = format.assemble(listener.onText);
    try {
      client ??= await format.connect(...access);
      await read(await client.post(body, listener.signal), assembler, listener);
      return { draft: assembler.draft() };
    } catch (error) {
      return { draft: assembler.draft(), failure: toFailure(error) };
    }
  };
}

/** Some servers give a stream no content type. */
export const isStream = (status: number, headers: Headers): boolean =>
  status === 200 && !/json|html/.test(headers.get('content-type') ?? '');
