import type { Health } from '#shared/boundary';
import type { Stop } from '#shared/events';
import { type OpenRequest, passed, pendingOf, type Spending } from '#shared/state';
import { headAndTail, plural } from '#shared/text';
import { proofOf, type RunView } from '#shared/view';

export const EXIT_CODES: Record<Stop, number> = {
  ...{ complete: 0, idle: 0, 'sandbox-error': 1, 'setup-error': 1, 'log-error': 1, parked: 3 },
  ...{ 'round-cap': 4, 'token-cap': 4, 'cost-cap': 4, deadline: 4, 'judge-error': 5 },
  ...{ blocked: 6, stalled: 6, 'provider-error': 6, 'low-disk': 6, paused: 6, interrupted: 6 },
};

/** A run as `--json` prints it. docs/cli.md promises these names. */
export function statusDocument({ state, status, stopped, armed, owner, damage }: RunView) {
  const { runId, goal, rounds, flags, usage, usageByRole, verdict, checks, boundary, hosts, repairs } = state;
  return {
    ...{ runId, phase: goal?.phase ?? null, stop: stopped?.stop ?? null, detail: stopped?.detail },
    ...{ status, armed, rounds, goal },
    ...{ pending: pendingOf(state), flags, usage: { ...usage, byRole: usageByRole }, verdict, checks },
    proof: goal?.phase === 'complete' ? proofOf(state) : undefined,
    waiting: status === 'waiting' ? state.waiting : undefined,
    ...{ workspace: state.origin, inPlace: state.inPlace, boundary, hosts, owner, damage, repairs },
  };
}

function spendingText({ tokens, cost, estimated }: Spending): string {
  return `${tokens.toLocaleString('en')} tokens${estimated ? ' (partly estimated)' : ''}, ${cost === null ? 'price unknown' : `$${cost.toFixed(2)}`}`;
}

/** Quoted as JSON, so that no line break or hidden character in the model's text can pass for ours. */
const quoted = (value: unknown) =>
  JSON.stringify(value).replace(/\p{Cf}/gu, (char) => `\\u{${char.codePointAt(0)?.toString(16)}}`);

function requestText(request: OpenRequest): string[] {
  const needs = (['hosts', 'read', 'write'] as const).flatMap((kind) =>
    (request.needs[kind] ?? []).map((target) => {
      const seen = request.external
        ? ''
        : request.seen[kind]?.includes(target)
          ? ' (was refused)'
          : ' (not seen refused)';
      return `  needs ${kind === 'hosts' ? 'host' : kind} ${quoted(target)}${seen}`;
    }),
  );
  return [
    `Request ${request.id}: ${request.tool} ${quoted(request.args)}`,
    ...needs,
    `  ${quoted(request.flow).slice(1, -1)}`,
    request.ranBefore && '  It has already run once without this, and may have done part of its work.',
    request.reason && `  The model's words: ${quoted(request.reason)}`,
    request.opinion && `  The reviewer (${request.opinion.decision}): ${quoted(request.opinion.reason)}`,
    request.notice && `  ${request.notice}`,
  ].filter((line) => typeof line === 'string' && line !== '') as string[];
}

function nextStep({ state, stopped, damage }: RunView): string | undefined {
  const { runId, inPlace, discarded, accepted } = state;
  if (!stopped || damage || discarded) return undefined;
  if (pendingOf(state).length > 0) return `nightjar approve ${runId} --resume, or nightjar deny ${runId} --resume`;
  if (stopped.stop === 'round-cap') return `nightjar resume ${runId} --max-rounds ${state.rounds + 10}`;
  if (stopped.stop === 'token-cap') return `nightjar resume ${runId} --max-tokens N`;
  if (stopped.stop === 'cost-cap')
    return `nightjar resume ${runId} ${state.usage.cost === null ? '--prices IN,OUT' : '--max-cost USD'}`;
  if (state.goal && state.goal.phase !== 'complete') return `nightjar resume ${runId}`;
  return accepted ? undefined : `nightjar diff ${runId}${inPlace ? '' : `, then nightjar accept ${runId}`}`;
}

export function statusText(view: RunView): string {
  const { state, status, stopped, owner } = view;
  const { goal } = state;
  const proof = stopped?.stop === 'complete' ? ` (${proofOf(state)})` : '';
  const waiting = status === 'waiting' && state.waiting;
  const next = nextStep(view);
  return [
    `Run ${state.runId}: ${stopped?.stop ?? status}${proof}${owner ? `, held by process ${owner}` : ''}`,
    ...state.repairs,
    stopped?.detail,
    waiting && `${waiting.reason} Next try at ${new Date(waiting.until).toLocaleTimeString()}.`,
    `Folder: ${state.origin}`,
    goal && `Goal (${goal.phase}): ${headAndTail(goal.objective, 400)}`,
    goal?.personsWording && `In your words: ${headAndTail(goal.personsWording, 400)}`,
    `Spent: ${plural(state.rounds, 'round')}${goal ? ` of ${goal.maxRounds}` : ''}, ${spendingText(state.usage)}`,
    ...state.flags.map(({ kind, path, detail }) => `Flag ${kind}: ${path}: ${detail}`),
    ...[...state.checks, ...state.originals].map((check) => {
      const result = passed(check) ? 'passed' : check.timedOut ? 'timed out' : 'failed';
      return `Check ${result}${check.kind === 'originals' ? ' with the original tests' : ''}${check.stale ? ' (stale)' : ''}: ${check.command}`;
    }),
    ...pendingOf(state).flatMap(requestText),
    next && `Next: ${next}`,
  ]
    .filter(Boolean)
    .join('\n');
}

export const healthText = ({ name, ok, detail, fix }: Health): string =>
  `${ok ? 'ok  ' : 'FAIL'} ${name}: ${detail.replaceAll('\n', '\n     ')}${fix ? `\n     Fix: ${fix}` : ''}`;
