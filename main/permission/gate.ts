import { NightjarError } from '#shared/base/errors';
import { headAndTail } from '#shared/base/text';
import type { Needs } from '#shared/domain/boundary';
import { Halt } from '#shared/domain/halt';
import { covers } from '#shared/domain/request';
import { HOST } from '#shared/log/source';
import { type OpenRequest, pendingOf, type RunState } from '#shared/log/state';
import { waitWords } from '#shared/words/standing';
import { digestOf } from '../base/digest.ts';
import type { ExternalTool } from '../external/types.ts';
import type { Journal } from '../log/journal.ts';
import type { Ask } from '../model/types.ts';
import type { Facts } from './facts.ts';
import { flowWithJobs, runningJobs, runWithJobs } from './jobs.ts';
import { describeCall, notRun, type ToolOutcome } from './outcome.ts';
import {
  type CallContext,
  type Exact,
  type PreparedCall,
  prepareExternal,
  prepareLocal,
  type SandboxCall,
} from './prepare.ts';
import { review } from './reviewer.ts';

const DENIALS_BEFORE_PARK = 3;
const MAX_PENDING = 20;

export interface GateContext extends CallContext {
  journal: Journal;
  facts: Facts;
  reviewer: Ask;
  externals: ExternalTool[];
}

export function parked(state: RunState): Halt {
  const pending = pendingOf(state);
  if (pending.length === 0) return new Halt('parked', 'No request is left to decide. Resume to go on.');
  const unavailable = pending.some((request) => request.opinion?.decision === 'unavailable');
  return new Halt('parked', `${waitWords(pending.length)}${unavailable ? ' (reviewer unavailable)' : ''}.`);
}

export type Passage = Pick<Gate, 'local' | 'external'>;

/** Every action of an agent passes here: it runs, is refused, or becomes an exact request. */
export class Gate {
  constructor(readonly context: GateContext) {}

  /** `reason` is what the agent said along with the call. */
  async local(call: SandboxCall, needs: Needs | undefined, reason: string): Promise<ToolOutcome> {
    return this.#carryOut(await prepareLocal(call, needs, this.context), reason);
  }

  external(tool: ExternalTool, args: unknown, reason: string): Promise<ToolOutcome> {
    return this.#carryOut(prepareExternal(tool, args, this.context), reason);
  }

  /**
   * For the calls that follow one that parks the run. Their requests join it, so that the person decides them together.
   * Nothing runs, not even with the reviewer's leave, since it may depend on the call that waits.
   */
  readonly queue: Passage = {
    local: async (call, needs, reason) => this.#enqueue(await prepareLocal(call, needs, this.context), reason),
    external: async (tool, args, reason) => this.#enqueue(prepareExternal(tool, args, this.context), reason),
  };

  /** Runs what a person approved while the run was stopped, and tells the worker of every decision. */
  async settle(): Promise<void> {
    const { journal, signal } = this.context;
    for (const request of journal.state.requests.filter(({ status }) => status !== 'pending')) {
      signal.throwIfAborted();
      const startedAt = journal.clock.now();
      const { ends: _ends, ...outcome } = await this.#conclude(request);
      const note = request.note ? `The person's note: ${request.note}\n` : '';
      const result = { ...describeCall(request.tool, request.args), ...outcome, text: note + outcome.text, startedAt };
      journal.append('tool/result', { kind: 'tool' }, result);
    }
    if (pendingOf(journal.state).length > 0) throw parked(journal.state);
  }

  /** Why this is not put to anybody again. */
  #askedBefore(exact: Exact): ToolOutcome | undefined {
    const { state } = this.context.journal;
    const digest = this.#digest(exact);
    if (state.decisions.some((decision) => decision.digest === digest && !decision.approved))
      return notRun('this exact request was denied before. Find another way.');
    const waits = pendingOf(state).some((request) => request.digest === digest);
    return waits ? notRun('this request is already waiting for the person.') : undefined;
  }

  #enqueue({ exact, insidePort }: PreparedCall, reason: string): ToolOutcome {
    const { journal, boundaries } = this.context;
    if (!exact || pendingOf(journal.state).length >= MAX_PENDING) return notRun('the turn ended first.');
    const repeat = this.#askedBefore(exact);
    if (repeat) return repeat;
    this.#ask(exact, reason, insidePort ? runningJobs(boundaries) : undefined);
    return this.#wait(true);
  }

  async #carryOut(prepared: PreparedCall, reason: string): Promise<ToolOutcome> {
    if (!prepared.exact) return prepared.run();
    const repeat = this.#askedBefore(prepared.exact);
    if (repeat) return repeat;
    const { journal, boundaries } = this.context;
    const { config } = journal.state;
    const pending = pendingOf(journal.state);
    const id = this.#ask(prepared.exact, reason, prepared.insidePort ? runningJobs(boundaries) : undefined);
    if (config.approvals === 'auto' && !prepared.exact.personOnly) {
      if (!prepared.exact.external) await boundaries.stopWorker();
      const opinion = await review(this.context.reviewer, {
        personSaid: this.context.facts.personSaid,
        request: prepared.exact,
      });
      journal.append('request/reviewed', { kind: 'reviewer' }, { id, ...opinion });
      if (journal.state.reviewerDenials >= DENIALS_BEFORE_PARK) return this.#wait(true);
      if (opinion.decision === 'approve' || opinion.decision === 'deny') {
        journal.append('request/decided', { kind: 'reviewer' }, { id, approved: opinion.decision === 'approve' });
        // Nothing parked, so a job that has ended meanwhile has done its work.
        const outcome = await this.#conclude({ ...(journal.state.requests.at(-1) as OpenRequest), jobs: undefined });
        return prepared.exact.external
          ? outcome
          : { ...outcome, text: `[Asking ended any background jobs.]\n${outcome.text}` };
      }
    }
    return this.#wait(config.onRequest === 'park' || pending.length + 1 >= MAX_PENDING);
  }

  #wait(park: boolean): ToolOutcome {
    if (park)
      return {
        ...notRun('it waits for the person. You will be told the outcome.'),
        ends: parked(this.context.journal.state),
      };
    return notRun(
      "it waits in the person's inbox until this round ends. Carry on with whatever does not depend on it.",
    );
  }

  /** The digest binds the run too, so that a fork cannot use its parent's grants. */
  #digest(exact: Exact): string {
    return digestOf([this.context.journal.state.runId, exact]);
  }

  #ask(exact: Exact, reason: string, jobs: string[] | undefined, notice?: string): string {
    const { journal, facts } = this.context;
    const digest = this.#digest(exact);
    const id = `${digest.slice(0, 8)}-${journal.state.seq + 1}`;
    const history = {
      seen: facts.seen(exact.needs),
      ranBefore: facts.ranBefore(describeCall(exact.tool, exact.args).callHash),
    };
    journal.append('request/made', HOST, {
      id,
      digest,
      ...exact,
      ...history,
      flow: flowWithJobs(exact.flow, jobs),
      jobs,
      reason: headAndTail(reason, 2000),
      notice,
    });
    return id;
  }

  /** The outcome of a decided request. Logging it closes the request. */
  async #conclude(request: OpenRequest): Promise<ToolOutcome> {
    const close = (outcome: ToolOutcome) => ({ ...outcome, request: request.id });
    if (request.status === 'spent') {
      return close({
        status: 'unknown',
        text: 'Outcome unknown: Nightjar stopped after the grant was spent. It will not run again.',
      });
    }
    if (request.status === 'denied') {
      const why = request.opinion?.decision === 'deny' ? ` The reviewer: ${request.opinion.reason}` : '';
      return close(notRun(`the request was denied. Do not ask for it again.${why}`));
    }

    // The stored call is prepared afresh: if anything that the digest covers has changed, so has the digest.
    const prepared = await this.#prepareAgain(request);
    if (!prepared || !this.#isAsApproved(request, prepared.exact)) {
      return close(
        notRun(
          'the grant is void, because the call, the profile or the boundary is not what was approved. You may ask again.',
        ),
      );
    }
    this.context.journal.append('grant/spent', HOST, { id: request.id });
    try {
      return close(await runWithJobs(prepared, request.jobs, this.context));
    } catch (error) {
      if (!(error instanceof NightjarError && error.code === 'sandbox-error' && prepared.exact)) throw error;
      this.#ask(prepared.exact, request.reason, request.jobs, `It was approved, but nothing ran: ${error.message}`);
      return close(this.#wait(true));
    }
  }

  /** Where the person has added to the profile since, the call must be the same and need no more than it did. */
  #isAsApproved(request: OpenRequest, exact?: Exact): boolean {
    if (!request.widened) return exact !== undefined && this.#digest(exact) === request.digest;
    if (request.widened.backend !== this.context.journal.state.boundary?.backend) return false;
    const callOf = ({ tool, args, external }: Exact) => digestOf([tool, args, external?.identity ?? null]);
    return !exact || (callOf(exact) === callOf(request) && covers(request.needs, exact.needs));
  }

  async #prepareAgain({ tool, args, needs, external }: OpenRequest): Promise<PreparedCall | undefined> {
    if (!external) return prepareLocal({ ...args, tool } as SandboxCall, needs, this.context);
    const found = this.context.externals.find(({ spec }) => spec.name === tool);
    try {
      return found && prepareExternal(found, args, this.context);
    } catch (error) {
      // The tool's schema has changed, and no longer takes these arguments.
      if (error instanceof NightjarError && error.code === 'bad-input') return undefined;
      throw error;
    }
  }
}
