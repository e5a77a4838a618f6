// How far a run's "done" can be trusted.
import { type Flag, inOrder, runFlag } from '../domain/flags.ts';
import { endOf, passed, type RunFacts } from './state.ts';

/** docs/cli.md promises these words in `--json`. */
export const PROOF_WORDS = {
  checked: 'checked and judged',
  judged: 'judged, not checked',
  checkedAndConfirmed: 'checked and judged, with criteria that you confirmed',
  confirmed: 'judged, not checked, with criteria that you confirmed',
  marked: 'marked done by you',
  changed: 'changed since it was judged',
  failing: 'a check fails now',
};
export type Proof = keyof typeof PROOF_WORDS;

export const checksPass = ({ checks, setupFailed }: RunFacts): boolean => checks.every(passed) && !setupFailed;

/** True too if the goal has none. */
export const hiddenTestsPass = ({ hidden, head }: RunFacts): boolean =>
  !hidden || (hidden.after !== undefined && hidden.after.checkpoint === head && passed(hidden.after));

/** Whether an inspector has tried the files as they are. docs/cli.md promises these words in `--json`. */
export function inspectionOf({ inspection, head }: RunFacts): { words: 'inspected' | 'not inspected'; why?: string } {
  const isCurrent = inspection !== undefined && inspection.checkpoint === head && inspection.notes !== undefined;
  if (isCurrent && !inspection.skipped) return { words: 'inspected' };
  return { words: 'not inspected', why: isCurrent ? inspection.skipped : undefined };
}

/** How a complete goal came to be complete. */
export function proofOf(state: RunFacts): Proof {
  const { verdict, goal, hidden, head } = state;
  if (!verdict || verdict.outdated || !(verdict.verdict === 'MET' || verdict.confirmed)) return 'marked';
  if (verdict.checkpoint !== head) return 'changed';
  if (!checksPass(state)) return 'failing';
  if (goal?.checks.length || hidden) return verdict.confirmed ? 'checkedAndConfirmed' : 'checked';
  return verdict.confirmed ? 'confirmed' : 'judged';
}

export function proofHolds(state: RunFacts): boolean {
  const proof = proofOf(state);
  return proof !== 'changed' && proof !== 'failing';
}

function failingOriginals({ originals, originalPaths, checks }: RunFacts): Flag[] {
  const passesNow = (command: string) => checks.some((check) => check.command === command && passed(check));
  return originals
    .filter((check) => originalPaths.length > 0 && !passed(check) && passesNow(check.command))
    .map(({ command }) => runFlag('originals-fail', `It passes only with the changed tests or settings: ${command}`));
}

function nothingChanged(state: RunFacts): Flag[] {
  const isClaimed = state.goal?.phase === 'complete' || state.stage === 'judging';
  const end = endOf(state);
  if (!isClaimed || !end || ![state.start, state.goalStart, state.beforeWork].includes(end)) return [];
  return [runFlag('nothing-changed', 'The work on this goal has changed no file that accept brings back.')];
}

/** Everything that casts doubt on the run, the gravest first. */
export const flagsOf = (state: RunFacts): Flag[] =>
  inOrder([
    ...failingOriginals(state),
    ...nothingChanged(state),
    ...(state.proofFlags ?? []),
    ...state.lastingFlags,
    ...state.fileFlags,
  ]);

/** What ran on the delivery before the checks, and so what the person has to run after accepting. */
export function afterAccepting({ inPlace, lastGoal, afterAccept }: RunFacts): { command: string; byModel: boolean }[] {
  if (inPlace || !lastGoal?.checks.length) return [];
  return [
    ...(lastGoal.setup ? [{ command: lastGoal.setup, byModel: false }] : []),
    ...(afterAccept && afterAccept.command !== lastGoal.setup ? [{ command: afterAccept.command, byModel: true }] : []),
  ];
}

export const afterAcceptingWords = (byModel: boolean): string =>
  byModel
    ? 'After accepting, run this in your folder. The model wrote it, so read it first'
    : 'After accepting, run your setup in your folder';
