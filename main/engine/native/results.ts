// Which of an agent's tool results are still held whole, and when it pays to trim them.
import { headAndTail } from '#shared/base/text';
import type { Message, Usage } from '#shared/domain/model';
import type { RunEvent } from '#shared/log/events';
import { estimateTokens } from '../../model/tokens.ts';

type ToolMessage = Extract<Message, { role: 'tool' }>;

/** As shares of the price of input: for a token that the cache holds, and for one that it has to take in again. */
export interface Rates {
  hit: number;
  miss: number;
}

interface Result {
  seq: number;
  /** Equal for the same call made again, and for a recall of its result. */
  call: string;
  step: number;
  /** The steps for which it stays whole, and the step from which it may be trimmed. */
  stay: number;
  due: number;
  failed: boolean;
  cut?: boolean;
}

export const RECALL = 'recall';
/** A result of this size is never cut. */
export const SHORT_RESULT_CHARS = 240;
const RECENT_STEPS = 10;
/** How much longer a result stays each time that it was trimmed and then wanted. */
const LONGER = 4;

const pointerTo = ({ seq }: Result) => `[Trimmed. ${RECALL} id=${seq} shows it.]`;
const stubOf = ({ callId }: ToolMessage, result: Result): Message => ({
  role: 'tool',
  callId,
  text: (result.failed ? 'Failed. ' : '') + pointerTo(result),
});
const isShort = ({ text, images }: ToolMessage) => text.length <= SHORT_RESULT_CHARS && !images?.length;

/** A part of `History`, and like it a fold of the log. */
export class Results {
  /** Whether any result has been cut, so that there is something to recall. */
  anyCut = false;

  #step = 0;
  readonly #bySeq = new Map<number, Result>();
  readonly #latestOfCall = new Map<string, Result>();
  readonly #ofMessage = new WeakMap<Message, Result>();
  /** Those that trimming would shorten, in order, each with the tokens that come before it and that it would save. */
  #held: { result: Result; before: number; saving: number }[] = [];
  /** A short failure stays anyway, so it does not take the place of a long one. */
  #latestFailure?: Result;
  /** Some caches lose more than what follows a change. This is how much more the last trimming lost. */
  #alsoMissed = 0;
  #unchanged?: number;
  #cacheHit = false;

  has(seq: number): boolean {
    return this.#bySeq.has(seq);
  }

  isLatestFailure(message: Message): boolean {
    return this.#latestFailure !== undefined && this.#ofMessage.get(message) === this.#latestFailure;
  }

  /** `tokens` is the estimate for the messages that the reply answers. */
  replied({ input, cached }: Usage, tokens: number): void {
    this.#step++;
    if (this.#unchanged !== undefined && this.#cacheHit)
      this.#alsoMissed = Math.max(0, this.#unchanged - (tokens * cached) / Math.max(1, input));
    this.#unchanged = undefined;
    this.#cacheHit = cached > 0;
  }

  add({ seq, data }: RunEvent<'tool/result'>, message: ToolMessage, before: number): void {
    if (isShort(message)) return;
    const call = this.#bySeq.get(data.recalled ?? 0)?.call ?? data.callHash;
    const earlier = this.#latestOfCall.get(call);
    const step = this.#step;
    const stay = earlier ? earlier.stay * (earlier.cut ? LONGER : 1) : RECENT_STEPS;
    // Only the latest result of a call has the longer stay.
    if (earlier) earlier.due = Math.min(earlier.due, Math.max(step, earlier.step + RECENT_STEPS));
    const failed = data.status !== 'ok' || Boolean(data.exitCode || data.timedOut);
    const result = { seq, call, step, stay, due: step + stay, failed };
    if (failed) {
      if (this.#latestFailure) this.#latestFailure.due = Math.max(this.#latestFailure.due, step);
      this.#latestFailure = result;
    }
    this.#bySeq.set(seq, result);
    this.#latestOfCall.set(call, result);
    this.#ofMessage.set(message, result);
    this.#hold(message, result, before);
  }

  /**
   * The results to trim now, if any. A result that is past its stay costs a little at every step, and trimming it costs
   * a cache miss on all that follows. They go once carrying them has cost as much as that miss. Without knowing how long
   * the run will last, that is never worse than twice the best choice, and for steady output it is the best.
   */
  worthTrimming(tokens: number, { hit, miss }: Rates): number[] {
    const due = this.#held.filter(({ result }) => result.due <= this.#step && result !== this.#latestFailure).reverse();
    let [carried, saved, bestGain, count] = [0, 0, 0, 0];
    for (const [index, { result, before, saving }] of due.entries()) {
      carried += saving * (this.#step - result.due + 1);
      saved += saving;
      const gain = carried * hit - (tokens - before - saved + this.#alsoMissed) * (miss - hit);
      if (gain > bestGain) [bestGain, count] = [gain, index + 1];
    }
    return due
      .slice(0, count)
      .map(({ result }) => result.seq)
      .reverse();
  }

  /** The messages with these results trimmed. */
  trim(messages: readonly Message[], seqs: number[]): Message[] {
    const trimmed = new Set(seqs);
    this.#unchanged = this.#held.find(({ result }) => trimmed.has(result.seq))?.before;
    return messages.map((message) => {
      const result = this.#ofMessage.get(message);
      return message.role === 'tool' && result && trimmed.has(result.seq) ? stubOf(message, result) : message;
    });
  }

  /** For a compaction: the start and the end of a result, after the way to the rest. */
  shortened(message: ToolMessage, limit: number): Message {
    const result = this.#ofMessage.get(message);
    const pointer = result ? `${pointerTo(result)}\n` : '';
    const text = message.text.startsWith(pointer) ? message.text.slice(pointer.length) : message.text;
    const short: Message = {
      role: 'tool',
      callId: message.callId,
      text: pointer + headAndTail(text, limit - pointer.length),
    };
    if (result) this.#ofMessage.set(short, result);
    return short;
  }

  /** Takes note of what a trimming or a compaction has left. */
  replaced(messages: readonly Message[]): void {
    const wasHeld = this.#held;
    this.#held = [];
    let before = 0;
    for (const message of messages) {
      const result = this.#ofMessage.get(message);
      if (result && message.role === 'tool' && !isShort(message)) this.#hold(message, result, before);
      before += estimateTokens(message);
    }
    const savings = new Map(this.#held.map(({ result, saving }) => [result, saving]));
    for (const { result, saving } of wasHeld) if (savings.get(result) !== saving) this.anyCut = result.cut = true;
  }

  #hold(message: ToolMessage, result: Result, before: number): void {
    this.#held.push({ result, before, saving: estimateTokens(message) - estimateTokens(stubOf(message, result)) });
  }
}
