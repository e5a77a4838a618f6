import { dollars } from '#shared/base/text';
import { endpointOf, type Models } from '#shared/domain/config';
import { Halt } from '#shared/domain/halt';
import type { Role } from '#shared/log/events';
import { ENDPOINT_OF, limitsReached, ROLES, spentInAll } from '#shared/log/limits';
import { HOST } from '#shared/log/source';
import type { RunState } from '#shared/log/state';
import type { Journal } from '../log/journal.ts';
import type { Ask, CallOptions, Model, ModelFailure } from '../model/types.ts';

export const pastDeadline = ({ deadline }: Pick<RunState, 'deadline'>): Halt =>
  new Halt('deadline', `The end time, ${new Date(deadline).toLocaleString()}, leaves no time to go on.`);

/** The budget that forbids another request, if any does. */
export function spentBudget(state: RunState, now: number): Halt | undefined {
  const { budgets } = state.config;
  const reached = limitsReached(state, state.config);
  const { tokens, knownCost } = spentInAll(state);
  if (now >= state.deadline) return pastDeadline(state);
  if (reached.tokens)
    return new Halt(
      'token-cap',
      `${tokens.toLocaleString('en')} tokens are spent, and the cap is ${budgets.maxTokens.toLocaleString('en')}.`,
    );
  if (budgets.maxCost === null) return undefined;
  if (reached.cost)
    return new Halt('cost-cap', `${dollars(knownCost)} is spent, and the cap is ${dollars(budgets.maxCost)}.`);
  if (!reached.unpriced) return undefined;
  return new Halt(
    'cost-cap',
    `The cost cap cannot be kept, because ${reached.unpriced} has no known price. Set its prices or remove the cap.`,
  );
}

export function haltFor(failure: ModelFailure, journal: Journal, signal: AbortSignal): Halt {
  if (signal.aborted) return signal.reason as Halt;
  const spent = failure.kind !== 'fatal' && spentBudget(journal.state, journal.clock.now());
  return spent || new Halt(failure.kind === 'deadline' ? 'deadline' : 'provider-error', failure.message);
}

/** Whether the role's address is known to work. For the reviewer only its own answers count: a person can decide instead. */
function hasAnswered({ config: { models }, usageByRole }: RunState, role: Role): boolean {
  const peers = role === 'reviewer' ? [role] : ROLES;
  const { baseUrl } = endpointOf(models, ENDPOINT_OF[role]);
  return peers.some(
    (peer) => endpointOf(models, ENDPOINT_OF[peer]).baseUrl === baseUrl && Boolean(usageByRole[peer]?.requests),
  );
}

/** The person is taken to watch for this long after they set the run going. */
const WATCHED_MS = 60_000;

function isUnattended({ startAt, spans, shared }: RunState, now: number): boolean {
  const setGoingAt = shared?.goingSince ?? spans.findLast(({ kind }) => kind === 'queued')?.from ?? 0;
  return startAt !== undefined || now - setGoingAt > WATCHED_MS;
}

/** The only way to a model: the budgets are tested before every attempt, and all spending and waiting is logged. */
export function metered(
  modelFor: (name: keyof Models) => Model,
  journal: Journal,
  signal: AbortSignal,
  { onText, isCallIdUsed }: Pick<CallOptions, 'onText' | 'isCallIdUsed'>,
): (role: Role) => Ask {
  const { clock } = journal;
  return (role) => async (request) => {
    const agent = role === 'worker' || role === 'subagent';
    const result = await modelFor(ENDPOINT_OF[role]).complete(request, {
      signal,
      clock,
      deadline: journal.state.deadline,
      hasAnswered: hasAnswered(journal.state, role),
      unattended: role === 'judge' || role === 'inspector' || isUnattended(journal.state, clock.now()),
      mayRequest: () => !spentBudget(journal.state, clock.now()),
      onWait: (wait) => journal.append('run/waiting', HOST, { role, ...wait }),
      onNotice: (text) => journal.append('run/notice', HOST, { text }),
      ...(agent && { onText, isCallIdUsed }),
    });
    // An agent's usage is logged with its reply, which saves a write on every step.
    if (result.ok && !agent) journal.append('model/usage', HOST, { role, usage: result.usage });
    if (!result.ok && result.usage) journal.append('model/usage', HOST, { role, usage: result.usage, failed: true });
    return result;
  };
}
