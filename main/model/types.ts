import type { Clock } from '#shared/base/clock';
import type { Image, Message, Reply, ToolSpec, Usage } from '#shared/domain/model';

export interface ModelRequest {
  system: string;
  messages: readonly Message[];
  /** The same array for as long as the tools are the same: its serialised bytes are cached by identity. */
  tools?: readonly ToolSpec[];
  /**
   * Asks for JSON of this shape where the endpoint can promise it. The caller still validates the reply. The schema
   * must be strict: each object requires all its properties and allows no other.
   */
  jsonSchema?: { name: string; schema: Record<string, unknown> };
}

export interface Wait {
  reason: string;
  until: number;
  /** What the failed attempt probably cost, if any of its reply arrived. */
  usage?: Usage;
}

export interface CallOptions {
  signal: AbortSignal;
  clock: Clock;
  /** No attempt starts at or after this time, and no wait that would end after it. */
  deadline: number;
  /** Whether this endpoint has answered in this run. One that has not is given up on if its URL looks wrong. */
  hasAnswered: boolean;
  /** Nobody is there to mend a wrong URL, so a server that cannot be found is waited for as well. */
  unattended?: boolean;
  /** Asked before every attempt, the first too. */
  mayRequest(): boolean;
  /** Told before every wait. The text streamed so far is void. */
  onWait(wait: Wait): void;
  onText?(delta: string): void;
  /** Told what the person should know, though the request went through. */
  onNotice?(text: string): void;
  /** For ids from before a restart that compaction has taken out of `messages`. The model knows all others. */
  isCallIdUsed?(id: string): boolean;
}

export type ModelFailure = { message: string } & (
  | { kind: 'overflow'; contextTokens?: number }
  | { kind: 'aborted' | 'deadline' | 'budget' }
  /** Waiting will not help: a bad key, no credit, an unknown model, a wrong URL, a request that is refused. */
  | { kind: 'fatal' }
);

export type ModelResult =
  /** `promptDropped`: the server's own count shows that it read only part of the prompt. It would not take the `unseen`. */
  | { ok: true; reply: Reply; usage: Usage; promptDropped?: boolean; unseen?: Image[] }
  /** `usage`: what the last attempt cost, if any of its reply arrived. Earlier attempts were told to `onWait`. */
  | { ok: false; failure: ModelFailure; usage?: Usage };

/** One endpoint. It retries by itself, and a failure is a value. */
export interface Model {
  complete(request: ModelRequest, options: CallOptions): Promise<ModelResult>;
}

/** A model with the run's budgets, clock and log already bound to it. */
export type Ask = (request: ModelRequest) => Promise<ModelResult>;
