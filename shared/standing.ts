import type { Stop } from './events.ts';
import { plural } from './text.ts';
import type { RunSummary } from './view.ts';

export const STOP_WORDS: Record<Stop, string> = {
  complete: 'Done',
  idle: 'Answered',
  'sandbox-error': 'Sandbox failed',
  'setup-error': 'Setup failed',
  'log-error': 'Log failed',
  parked: 'Needs your approval',
  'round-cap': 'Out of rounds',
  'token-cap': 'Out of tokens',
  'cost-cap': 'Spend cap reached',
  deadline: 'End time reached',
  'judge-error': 'Judge failed',
  blocked: 'Blocked',
  stalled: 'Stalled',
  'provider-error': 'Provider failed',
  'low-disk': 'Disk nearly full',
  paused: 'Paused',
  interrupted: 'Interrupted',
};

/** Where a run stands for the person. The home screen, the tray and the badge all go by it. */
export type Standing = 'needs-you' | 'done' | 'stopped' | 'going' | 'closed';

const QUESTIONS: (Stop | undefined)[] = ['parked', 'blocked', 'stalled'];

export function standingOf(run: RunSummary): Standing {
  if (run.damage) return 'stopped';
  if (run.status !== 'stopped') return run.pending > 0 ? 'needs-you' : 'going';
  if (run.acceptCutShort) return 'needs-you';
  if (run.discarded || (run.accepted && !run.partlyAccepted && run.phase === 'complete')) return 'closed';
  if (run.phase === 'complete') return run.proofHolds ? 'done' : 'needs-you';
  return run.pending > 0 || QUESTIONS.includes(run.stopped?.stop) ? 'needs-you' : 'stopped';
}

export const doneWords = (flags: number): string => (flags > 0 ? `Done with ${plural(flags, 'flag')}` : 'Done');

/** Whether the status itself counts the flags. */
export const namesFlags = (run: RunSummary): boolean => standingOf(run) === 'done' && !run.partlyAccepted;

export function statusWords(run: RunSummary): string {
  if (run.damage) return run.isNewer ? 'Needs a newer Nightjar' : 'Log damaged';
  if (run.pausing) return 'Pausing';
  if (run.status === 'queued') return 'Queued';
  if (run.status === 'waiting') return 'Waiting for provider';
  if (run.status === 'working') return 'Working';
  if (run.acceptCutShort) return 'Accept did not finish';
  if (standingOf(run) === 'closed' && !run.accepted) return run.inPlace ? 'Closed' : 'Discarded';
  if (run.partlyAccepted && (run.discarded || run.phase === 'complete')) return 'Partly accepted';
  if (standingOf(run) === 'closed') return 'Accepted';
  if (run.phase === 'complete') return run.proofHolds ? doneWords(run.flags) : 'No longer proven';
  const stop = run.stopped?.stop ?? 'paused';
  if (stop === 'idle' && run.phase === null) return 'No goal';
  // A rewind, or a decision made without resuming, outlives the stop that is in the log.
  return STOP_WORDS[stop === 'complete' || (stop === 'parked' && run.pending === 0) ? 'paused' : stop];
}

/** A person who paused a run, or has just been answered, need not be called back to it. */
export function wantsAttention(run: RunSummary): boolean {
  const standing = standingOf(run);
  if (standing === 'stopped')
    return Boolean(run.damage) || (run.stopped?.stop !== 'paused' && run.stopped?.stop !== 'idle');
  return standing === 'needs-you' || standing === 'done';
}

/** Whether resuming can get anywhere without a decision or a larger budget. */
export function canResume(run: RunSummary): boolean {
  const spent: (Stop | undefined)[] = ['round-cap', 'token-cap', 'cost-cap'];
  const unfinished = run.phase !== null && run.phase !== 'complete' && !run.discarded && !run.damage;
  return unfinished && run.status === 'stopped' && run.pending === 0 && !spent.includes(run.stopped?.stop);
}

export const folderName = (path: string): string => path.split(/[\\/]/).findLast(Boolean) ?? path;
