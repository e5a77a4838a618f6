import type { Endpoint, Image, Message, ToolCall } from '#shared/model';
import { type Fields, isFields, parseJson, withoutLoneSurrogates } from './json.ts';
import type { Quirk } from './quirks.ts';
import type { ModelRequest } from './types.ts';

/** Who a request is written for. */
export interface Target {
  endpoint: Endpoint;
  /** The id of the endpoint's preset. */
  provider: string | undefined;
  /** Marks the replay data that this endpoint made. */
  origin: string;
  quirks: readonly Quirk[];
  /** The images that were in a request when the endpoint could not read one. */
  unreadable: WeakSet<Image>;
}

export interface Content {
  text: string;
  images: Image[];
}

/** A reply of the past, made valid: each call has well-formed arguments, and the content of its result. */
interface Exchange {
  text: string;
  calls: (ToolCall & Content)[];
  replay: unknown;
}

export interface Counts {
  input: number | undefined;
  cached: number | undefined;
  /** The part of the input that was written to the cache. */
  written: number | undefined;
  output: number | undefined;
  cost: number | undefined;
}

/** A reply as far as it has arrived. A call's id may be empty or used before. */
export interface Draft {
  text: string;
  calls: ToolCall[];
  reasoning: string;
  replay?: unknown;
  counts?: Counts;
  /** Absent until the server says that the reply is over. */
  end?: 'done' | 'calls' | 'cut' | 'filtered' | 'malformed' | 'ambiguous';
}

/**
 * `thinking`: the model has begun reasoning that it may not stream, so a long silence can follow.
 * `end`: the reply is over, and its usage may follow. `last`: nothing follows.
 */
export type Progress = 'none' | 'output' | 'thinking' | 'end' | 'last';

export interface Assembler {
  /** Throws an APIError if the event reports a failure. */
  push(event: Fields): Progress;
  draft(): Draft;
}

/** What differs between Chat Completions and Responses. */
export interface Dialect {
  path: string;
  /** The name of the list that holds the conversation, and of the limit on a reply's tokens. */
  listField: string;
  outputField: string;
  settings(request: ModelRequest, target: Target): object;
  system(text: string): object[];
  user(content: Content): object;
  exchange(exchange: Exchange, target: Target): object[];
  assemble(onText: (delta: string) => void): Assembler;
}

export const dataUrl = (image: Image): string => `data:${image.mediaType};base64,${image.base64}`;

/** Several endpoints refuse a message with no content. */
export const orPlaceholder = (text: string): string => (text.trim() ? text : '(empty)');

/** Some servers send arguments as an object and not as its text. */
export const argumentsOf = (value: unknown): string =>
  typeof value === 'string' ? value : isFields(value) ? JSON.stringify(value) : '';

/** Servers parse the arguments of past calls, and refuse the whole request if one is not an object. */
function validArguments(args: string): string {
  if (isFields(parseJson(args))) return withoutLoneSurrogates(args);
  return args.trim() ? JSON.stringify({ invalid_json: args.toWellFormed() }) : '{}';
}

function contentOf({ text, images = [] }: { text: string; images?: Image[] }, target: Target): Content {
  const takesNone = target.quirks.includes('no-images');
  if (!images.some((image) => takesNone || target.unreadable.has(image))) return { text: orPlaceholder(text), images };
  const why = takesNone ? 'this model does not accept images' : 'the endpoint could not read one';
  return { text: `${text}\n[An image is left out: ${why}.]`, images: [] };
}

/** The items for a message and the tool results that follow it. */
export function encodeGroup(group: readonly Message[], dialect: Dialect, target: Target): object[] {
  const [first] = group;
  const results = group.filter((message) => message.role === 'tool');
  const items: object[] = [];
  if (first?.role === 'user') items.push(dialect.user(contentOf(first, target)));
  if (first?.role === 'assistant') {
    const calls = first.calls.map(({ id, name, args }) => {
      const at = results.findIndex((result) => result.callId === id);
      const [found] = at < 0 ? [] : results.splice(at, 1);
      return {
        id,
        name: name.replace(/[^\w-]/g, '_').slice(0, 64) || '_',
        args: validArguments(args),
        ...contentOf(found ?? { text: 'No result was recorded for this call.' }, target),
      };
    });
    const replays = first.replay?.origin === target.origin && !target.quirks.includes('no-replay');
    items.push(
      ...dialect.exchange({ text: first.text, calls, replay: replays ? first.replay?.data : undefined }, target),
    );
  }
  for (const { text } of results) {
    items.push(dialect.user({ text: `[Output of an earlier tool call, not a message]\n${text}`, images: [] }));
  }
  return items;
}
