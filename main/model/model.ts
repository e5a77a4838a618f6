import { randomBytes } from 'node:crypto';
import type { Endpoint, Message, Reply, Usage } from '#shared/model';
import { presetAt } from '#shared/presets';
import { attempt, type Line } from './attempt.ts';
import { Body } from './body.ts';
import { chat } from './chat.ts';
import { createClient } from './client.ts';
import type { Draft, Target } from './dialect.ts';
import type { Fault } from './faults.ts';
import { findFlaw } from './flaws.ts';
import { remedied } from './quirks.ts';
import { responses } from './responses.ts';
import { Backoff } from './retry.ts';
import type { CallOptions, Model, ModelFailure, ModelRequest, ModelResult } from './types.ts';
import { droppedPrompt, hasOutput, usageOf } from './usage.ts';

const MOST_CORRECTIONS = 3;
const MOST_OUTPUT_TOKENS = 16_384;
const ABORTED: ModelFailure = { kind: 'aborted', message: 'The request was stopped.' };

const failed = (failure: ModelFailure, usage?: Usage): ModelResult => ({ ok: false, failure, ...(usage && { usage }) });

function reasonNotToAsk({ signal, clock, deadline, mayRequest }: CallOptions): ModelFailure | undefined {
  if (signal.aborted) return ABORTED;
  if (clock.now() >= deadline) return { kind: 'deadline', message: "The run's end time has passed." };
  return mayRequest() ? undefined : { kind: 'budget', message: 'A budget is spent.' };
}

/** Two replies cut at the same total, from prompts of different lengths, met the end of the window. */
function windowBetween(first: Usage | undefined, second: Usage): number | undefined {
  if (!first || first.estimated || second.estimated || second.input - first.input < 8) return undefined;
  const total = second.input + second.output;
  return Math.abs(first.input + first.output - total) <= 2 ? total : undefined;
}

class EndpointModel implements Model {
  private readonly line: Line;
  private target: Target;
  /** Set only once the endpoint has refused its own default as too large for the window. */
  private outputTokens: number | undefined;
  /** By a conversation's first message, so that the worker's bytes outlast a subagent's or a summary's request. */
  private readonly bodies = new WeakMap<Message, Body>();
  private readonly callIds = new Set<string>();

  constructor(endpoint: Endpoint, key: string | undefined) {
    const { api, baseUrl, model } = endpoint;
    // A failure to load is reported by the first attempt.
    const client = createClient(baseUrl, key);
    client.catch(() => {});
    this.line = { baseUrl, key, endpoint, client, dialect: api === 'chat' ? chat : responses };
    const origin = `${api} ${baseUrl} ${model}`;
    this.target = { endpoint, provider: presetAt(baseUrl)?.id, origin, quirks: [], unreadable: new WeakSet() };
  }

  async complete(request: ModelRequest, options: CallOptions): Promise<ModelResult> {
    const [first] = request.messages;
    const kept = first && this.bodies.get(first);
    if (!kept) this.noteCallIds(request.messages);
    const body = kept ?? new Body(this.line.dialect);
    if (first) this.bodies.delete(first);
    const result = await this.retry(request, options, body);
    if (first) this.bodies.set(first, body);
    return result;
  }

  private async retry(request: ModelRequest, options: CallOptions, body: Body): Promise<ModelResult> {
    const { clock, signal } = options;
    const { endpoint } = this.line;
    const backoff = new Backoff(options);
    let { target } = this;
    let correction: string | undefined;
    let corrections = 0;
    let lastCut: Usage | undefined;
    for (;;) {
      const reason = reasonNotToAsk(options);
      if (reason) return failed(reason);
      const { outputTokens } = this;
      const bytes = body.write(request, target, { correction, outputTokens });
      const { draft, fault } = await attempt(this.line, bytes, options, backoff.stalls);
      backoff.answered ||= hasOutput(draft) || !fault;

      if (fault) {
        const usage = hasOutput(draft) ? usageOf(draft, request, endpoint) : undefined;
        if (signal.aborted) return failed(ABORTED, usage);
        const next = usage ? undefined : this.adapt(fault, request, target, outputTokens);
        if (next) {
          target = next;
          continue;
        }
        const { kind, message } = fault;
        if (kind === 'overflow') return failed({ kind, message, contextTokens: fault.contextTokens }, usage);
        if (kind === 'fatal' || kind === 'refused') return failed({ kind: 'fatal', message }, usage);
        if (backoff.forgives(fault)) continue;
        const until = backoff.next(fault);
        if (typeof until !== 'number') return failed(until, usage);
        options.onWait({ reason: message, until, usage });
        await clock.sleepUntil(until, signal);
        continue;
      }

      // A change is kept only once it has worked, so that a wrong guess does not cost the night its images.
      if (target.quirks.length > this.target.quirks.length) this.target = target;
      const usage = usageOf(draft, request, endpoint);
      if (signal.aborted) return failed(ABORTED, usage);
      const flaw = findFlaw(draft, request);
      if (!flaw) {
        const reply = this.toReply(draft, options);
        return { ok: true, reply, usage, ...(droppedPrompt(draft, request) && { promptDropped: true }) };
      }
      const message = `The model ${flaw.what}`;
      if (draft.end === 'cut') {
        const contextTokens = windowBetween(lastCut, usage);
        if (contextTokens) return failed({ kind: 'overflow', message: `${message}.`, contextTokens }, usage);
        lastCut = usage;
      }
      if (corrections++ === MOST_CORRECTIONS) {
        return failed({ kind: 'fatal', message: `${message}, also when asked again. ${flaw.advice}` }, usage);
      }
      correction = flaw.correction;
      options.onWait({ reason: `${message}, and is being asked again.`, until: clock.now(), usage });
    }
  }

  /** The target for a request that the endpoint might take in place of the one that it refused. */
  private adapt(
    fault: Fault,
    request: ModelRequest,
    target: Target,
    sentOutput: number | undefined,
  ): Target | undefined {
    if (fault.kind === 'overflow') {
      const { contextTokens, outputTokens } = fault;
      if (!contextTokens || !outputTokens) return undefined;
      const allowance = Math.min(Math.floor(contextTokens / 4), MOST_OUTPUT_TOKENS);
      if (allowance >= (sentOutput ?? outputTokens)) return undefined;
      this.outputTokens = allowance;
      return (fault.inputTokens ?? 0) + allowance <= contextTokens ? target : undefined;
    }
    if (fault.kind === 'fatal' || !fault.evidence) return undefined;
    return remedied(target, fault.evidence, request, fault.kind === 'refused');
  }

  private noteCallIds(messages: readonly Message[]): void {
    for (const message of messages) {
      if (message.role === 'assistant') for (const { id } of message.calls) this.callIds.add(id);
    }
  }

  private toReply({ text, calls, replay }: Draft, { isCallIdUsed }: CallOptions): Reply {
    const withIds = calls.map((call) => {
      let { id } = call;
      // Nine letters and digits is the one form that every endpoint takes.
      while (!id || this.callIds.has(id) || isCallIdUsed?.(id)) id = randomBytes(5).toString('hex').slice(1);
      this.callIds.add(id);
      return { id, name: call.name, args: call.args.trim() ? call.args : '{}' };
    });
    const { origin } = this.target;
    return {
      text: text.toWellFormed(),
      calls: withIds,
      ...(replay !== undefined && { replay: { origin, data: replay } }),
    };
  }
}

export const createModel = (endpoint: Endpoint, key: string | undefined): Model =>
  new EndpointModel(endpoint, key?.trim() || undefined);
