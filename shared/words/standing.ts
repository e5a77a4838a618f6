// What state a run is in, and what the person does next. Every screen, the tray, notifications and the CLI go by it.
import type { Input } from '../api/api.ts';
import type { RunSummary } from '../api/view.ts';
import { count, dollars, plural } from '../base/text.ts';
import type { Stop } from '../log/events.ts';

export type Group = 'needs-you' | 'done' | 'stopped' | 'going' | 'closed';

/** How a stop is named, which group it puts an unfinished run in, and the CLI's exit code. */
export const STOPS: Record<Stop, { words: string; group?: Group; mustBeMended?: true; exitCode: number }> = {
  complete: { words: 'Done', exitCode: 0 },
  idle: { words: 'Answered', exitCode: 0 },
  'sandbox-error': { words: 'Sandbox failed', mustBeMended: true, exitCode: 1 },
  'setup-error': { words: 'Setup failed', mustBeMended: true, exitCode: 1 },
  'log-error': { words: 'Log failed', mustBeMended: true, exitCode: 1 },
  parked: { words: 'Needs your approval', group: 'needs-you', exitCode: 3 },
  'round-cap': { words: 'Out of rounds', exitCode: 4 },
  'token-cap': { words: 'Out of tokens', exitCode: 4 },
  'cost-cap': { words: 'Spend cap reached', exitCode: 4 },
  deadline: { words: 'End time reached', exitCode: 4 },
  'judge-error': { words: 'Judge failed', exitCode: 5 },
  blocked: { words: 'Blocked', group: 'needs-you', exitCode: 6 },
  stalled: { words: 'Stalled', group: 'needs-you', exitCode: 6 },
  'provider-error': { words: 'Provider failed', exitCode: 6 },
  'low-disk': { words: 'Disk nearly full', mustBeMended: true, exitCode: 6 },
  paused: { words: 'Paused', exitCode: 6 },
  interrupted: { words: 'Interrupted', exitCode: 6 },
};

const GOING_WORDS = { queued: 'Queued', waiting: 'Waiting for provider', working: 'Working' };
const MORE_ROUNDS = 10;

/** `change` raises the budget that is spent. With `mustBeMended`, resuming at once would only fail again. */
export interface Resumption {
  action: 'resume';
  words: string;
  change?: Pick<Input<'resume'>, 'maxRounds' | 'budgets'>;
  mustBeMended?: boolean;
}

export interface Standing {
  group: Group;
  words: string;
  /** A person who paused a run, or has just been answered, need not be called back to it. */
  wantsAttention: boolean;
  /** `words` counts the flags. */
  namesFlags?: boolean;
  next?: Resumption | { action: 'decide' | 'review' | 'finish-accept' | 'accept-rest' };
}

export const doneWords = (flags: number): string => (flags > 0 ? `Done with ${plural(flags, 'flag')}` : 'Done');

export function standingOf(run: RunSummary): Standing {
  const standing = (group: Group, words: string, next?: Standing['next']): Standing => {
    return { group, words, next, wantsAttention: group !== 'going' && group !== 'closed' };
  };
  if (run.damage) return standing('stopped', run.isNewer ? 'Needs a newer Nightjar' : 'Log damaged');
  if (run.status !== 'stopped')
    return standing(run.pending > 0 ? 'needs-you' : 'going', run.pausing ? 'Pausing' : GOING_WORDS[run.status]);
  if (run.acceptCutShort) return standing('needs-you', 'Accept did not finish', { action: 'finish-accept' });
  if (run.discarded && !run.accepted) return standing('closed', run.inPlace ? 'Closed' : 'Discarded');
  if (run.discarded) return standing('closed', run.partlyAccepted ? 'Partly accepted' : 'Accepted');
  const stop = run.stopped?.stop ?? 'paused';
  if (run.pending > 0) return standing('needs-you', STOPS[stop].words, { action: 'decide' });
  if (run.phase === 'complete') {
    const group = run.proofHolds ? 'done' : 'needs-you';
    if (run.partlyAccepted) return standing(group, 'Partly accepted', { action: 'accept-rest' });
    if (run.accepted) return standing('closed', 'Accepted');
    const words = run.proofHolds ? doneWords(run.flags) : 'No longer proven';
    return { ...standing(group, words, { action: 'review' }), namesFlags: run.proofHolds };
  }
  // A rewind, or a decision made without resuming, outlives the stop that is in the log.
  const isOutlived = stop === 'complete' || stop === 'parked';
  const words = stop === 'idle' && run.phase === null ? 'No goal' : STOPS[isOutlived ? 'paused' : stop].words;
  const action = run.partlyAccepted ? 'accept-rest' : run.accepted ? undefined : 'review';
  const next: Standing['next'] = run.phase ? resumptionOf(run, stop) : action && { action };
  return {
    ...standing(STOPS[stop].group ?? 'stopped', words, next),
    wantsAttention: stop !== 'paused' && stop !== 'idle',
  };
}

/** The words always say how far a budget is raised. */
function resumptionOf({ rounds, usage }: RunSummary, stop: Stop): Resumption {
  const resume = (words: string, change?: Resumption['change']): Resumption => ({ action: 'resume', words, change });
  const [maxTokens, maxCost] = [Math.ceil(usage.tokens * 2), Math.ceil(usage.knownCost * 2)];
  if (stop === 'round-cap') return resume(`Add ${MORE_ROUNDS} rounds and resume`, { maxRounds: rounds + MORE_ROUNDS });
  if (stop === 'token-cap')
    return resume(`Allow ${count(maxTokens)} tokens in all and resume`, { budgets: { maxTokens } });
  // No cap, however large, can be kept without prices.
  if (stop === 'cost-cap' && usage.cost === null)
    return resume('Resume without a spend cap', { budgets: { maxCost: null } });
  if (stop === 'cost-cap') return resume(`Allow ${dollars(maxCost)} in all and resume`, { budgets: { maxCost } });
  if (stop === 'deadline') return resume('Resume for up to 12 hours');
  return { ...resume(stop === 'judge-error' ? 'Retry the judge' : 'Resume'), mustBeMended: STOPS[stop].mustBeMended };
}

/** Whether resuming can get anywhere without a decision or a larger budget. */
export function canResume(run: RunSummary): boolean {
  const { next } = standingOf(run);
  return next?.action === 'resume' && !next.change;
}

export const folderName = (path: string): string => path.split(/[\\/]/).findLast(Boolean) ?? path;
