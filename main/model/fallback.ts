// A role's two models: which of them a request goes to, and when that changes.
import { estimateRequest } from './tokens.ts';
import type { CallOptions, ModelFailure, ModelRequest, ModelResult, Wait } from './types.ts';

/** The longest wait for one model while there is another, and the time between tries of one that has failed. */
const PATIENCE_MS = 5 * 60_000;
/** A first model that hangs takes long to try, so the fallback then works this many times as long before the next try. */
const WORK_PER_TRY = 5;

/** One of the two. `complete` is given the options that it must use in place of the caller's. */
export interface Side {
  name: string;
  complete(request: ModelRequest, options: Pick<CallOptions, 'signal' | 'onWait'>): Promise<ModelResult>;
}

export interface Pair {
  first: Side;
  fallback: Side & { window?: number };
  /** Told before the first request to the fallback, and when the first model has answered again. */
  onMove(toFallback: boolean, text: string): void;
  /** Told of an attempt that cost something and was given up. */
  onSpent(usage: NonNullable<Wait['usage']>): void;
}

type Options = Pick<CallOptions, 'signal' | 'clock' | 'deadline' | 'onWait'>;

/** Why a model was given up on, and when it may be asked again. With `refused`, waiting will not mend it. */
interface Outage {
  message: string;
  until: number;
  refused?: boolean;
}

/** It lasts for as long as the run is going, so a resume begins with the first model. */
export class Fallback {
  /** Set while the fallback serves: when to try the first model again. */
  #returnAt?: number;
  /** The first model's outage, if its provider said how long that lasts. */
  #limit?: Outage;

  async complete(pair: Pair, request: ModelRequest, options: Options): Promise<ModelResult> {
    const { clock, signal } = options;
    const { first, fallback } = pair;
    const outages = new Map<Side, Outage>(this.#limit ? [[first, this.#limit]] : []);
    const isOpen = (side: Side) => (outages.get(side)?.until ?? 0) <= clock.now();
    for (;;) {
      if (signal.aborted) return { ok: false, failure: { kind: 'aborted', message: 'The request was stopped.' } };
      const began = clock.now();
      const prefersFirst = began >= (this.#returnAt ?? 0);
      const side = (prefersFirst ? [first, fallback] : [fallback, first]).find(isOpen);
      if (!side) {
        const failure = await waitForEither([...outages.values()], options);
        if (failure) return { ok: false, failure };
        continue;
      }
      if (side === fallback && fallback.window && estimateRequest(request).most > fallback.window) {
        const message = `The request is too large for ${fallback.name}.`;
        return { ok: false, failure: { kind: 'overflow', message, contextTokens: fallback.window } };
      }

      // While the fallback can work, the first model gets one attempt.
      const isTry = side === first && this.#returnAt !== undefined && isOpen(fallback);
      const outcome = await withPatience(side, request, isTry ? 0 : PATIENCE_MS, pair, options);
      if ('ok' in outcome) {
        const hasAnswered = outcome.ok || outcome.failure.kind === 'overflow';
        if (side === first && hasAnswered && this.#returnAt !== undefined) {
          this.#returnAt = this.#limit = undefined;
          pair.onMove(false, `${first.name} answers again, and takes over from ${fallback.name}.`);
        }
        return outcome;
      }

      outages.set(side, outcome);
      if (outages.get(first)?.refused && outages.get(fallback)?.refused) {
        const message = `The fallback, ${fallback.name}, failed too. ${outages.get(fallback)?.message}`;
        return { ok: false, failure: { kind: 'fatal', message: `${outages.get(first)?.message} ${message}` } };
      }
      if (side === fallback) continue;
      if (this.#returnAt === undefined)
        pair.onMove(true, `${fallback.name} takes over from ${first.name}. ${outcome.message}`);
      const now = clock.now();
      this.#returnAt = now + Math.max(PATIENCE_MS, isTry ? WORK_PER_TRY * (now - began) : 0);
      this.#limit = outcome.refused || outcome.until >= options.deadline ? undefined : outcome;
    }
  }
}

async function waitForEither(outages: Outage[], options: Options): Promise<ModelFailure | undefined> {
  const until = Math.min(...outages.map((outage) => outage.until));
  const reason = `Neither the model nor its fallback answers. ${outages.map(({ message }) => message).join(' ')}`;
  // One that has refused is tried again only in case it was mended, which is no reason to stay up for.
  if (outages.every((outage) => outage.refused || outage.until >= options.deadline))
    return { kind: 'deadline', message: reason };
  options.onWait({ reason, until });
  await options.clock.sleepUntil(until, options.signal);
  return undefined;
}

/** Asks one model, and gives up on it if it refuses, or at a wait that would end more than `patience` ms from now. */
async function withPatience(
  side: Side,
  request: ModelRequest,
  patience: number,
  { onSpent }: Pair,
  { clock, signal, deadline, onWait }: Options,
): Promise<ModelResult | Outage> {
  let giveUpAt = clock.now() + patience;
  let hasWaited = false;
  const asking = new AbortController();
  const stop = () => asking.abort();
  let outage: Outage | undefined;
  signal.addEventListener('abort', stop);
  const result = await side
    .complete(request, {
      signal: asking.signal,
      onWait(wait) {
        // The time that a long reply took before it broke off was work.
        if (wait.usage && !hasWaited) giveUpAt = clock.now() + patience;
        hasWaited = true;
        // A correction, or a new connection after the computer slept, is no wait.
        if (wait.until <= Math.max(giveUpAt, clock.now())) return onWait(wait);
        if (wait.usage) onSpent(wait.usage);
        outage = { message: wait.reason, until: wait.until };
        stop();
      },
    })
    .finally(() => signal.removeEventListener('abort', stop));
  if (result.ok || signal.aborted || outage) return outage ?? result;

  const { kind, message } = result.failure;
  const hasTime = clock.now() < deadline;
  if (kind !== 'fatal' && !(kind === 'deadline' && hasTime)) return result;
  if (result.usage) onSpent(result.usage);
  return kind === 'fatal' ? { message, until: clock.now() + PATIENCE_MS, refused: true } : { message, until: deadline };
}
