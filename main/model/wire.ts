import type { Endpoint, Image, ToolCall } from '#shared/domain/model';
import type { ModelRequest } from './types.ts';

/** A way in which an endpoint wants its requests to differ. Each is learnt from a refusal. */
export type Quirk =
  | 'no-usage'
  | 'no-schema'
  | 'no-images'
  | 'no-replay'
  | 'no-encrypted-reasoning'
  | 'no-cache-control'
  | 'needs-reasoning'
  | 'needs-signature';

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
  /** The limit on a reply, set only once the endpoint has refused its own default as too large for the window. */
  outputTokens?: number;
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

/** The endpoint's own usage figures. `written` is the part of the input that was written to the cache. */
export type Counts = Partial<Record<'input' | 'cached' | 'written' | 'output' | 'cost', number>>;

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

/** What went wrong with a request, before anything is concluded from it. */
export type Failure =
  /** The endpoint's own error, as its parsed object or as text. One inside a stream has no status. */
  | { kind: 'error'; status?: number; headers?: Headers; body: unknown }
  /** No response came, or it broke off. */
  | { kind: 'unreachable' | 'broken'; cause: unknown };

export interface Access {
  baseUrl: string;
  key: string | undefined;
}

/** Sends one request, with no retry and no time limit. It never throws: with a failure, the draft is what arrived. */
export type Send = (
  body: Buffer,
  listener: { signal: AbortSignal; onText?(delta: string): void; onProgress(progress: Progress): void },
) => Promise<{ draft: Draft; failure?: Failure }>;

/** One model API: how its requests are written and sent. */
export interface WireFormat {
  connect(access: Access): Send;
  /** The name of the request's list that holds the conversation. `settings` gives all its other fields. */
  listField: string;
  settings(request: ModelRequest, target: Target): object;
  system(text: string): object[];
  user(content: Content): object;
  exchange(exchange: Exchange, target: Target): object[];
}
