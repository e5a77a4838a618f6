import { Halt } from '#shared/halt';
import { PROOF_WORDS, proofHolds, proofOf } from '#shared/proof';
import { pendingOf, type RunState } from '#shared/state';
import { plural } from '#shared/text';
import { parked } from '../permission/gate.ts';
import { spentBudget } from './budgets.ts';
import { decide } from './decide.ts';
import { baseline, needsBaseline } from './proof/baseline.ts';
import type { Drive } from './types.ts';
import { createWorker } from './worker.ts';

const IDLE_ROUNDS = 3;

/** Keeps the worker going until there is a reason to stop. What to do next is read from the log each time round. */
export async function control(drive: Drive): Promise<Halt> {
  const { journal, progress, signal } = drive;
  const turn = createWorker(drive);
  let last: 'round' | 'human turn' | undefined;

  for (;;) {
    signal.throwIfAborted();
    const { state } = journal;
    const { goal, stage } = state;
    if (pendingOf(state).length > 0) return parked(state);

    const going = goal !== null && drive.armed();
    const verdictDue = goal !== null && stage === 'judging' && (going || (last !== undefined && state.claimed));
    const roundDue = going && !verdictDue && (stage === 'working' || state.rounds < goal.maxRounds);
    // What the person has written is read before any verdict: it may say that the work is not finished.
    const personWaits = state.unseen !== undefined || state.turnCut;

    if (goal && (going || verdictDue) && needsBaseline(state)) {
      await baseline(drive, goal);
    } else if (verdictDue && !personWaits) {
      await decide(drive, goal);
      last = 'round';
    } else if (roundDue || personWaits) {
      const spent = spentBudget(state, journal.clock.now());
      if (spent) return spent;
      if (roundDue && progress.idleRounds >= IDLE_ROUNDS) return stalled(state);
      await turn(roundDue);
      last = roundDue ? 'round' : 'human turn';
    } else {
      return ending(state, going, last === 'human turn');
    }
  }
}

function ending(state: RunState, going: boolean, humanTurn: boolean): Halt {
  const { goal, verdict, blocker, lastWords } = state;
  if (goal && going)
    return new Halt(
      'round-cap',
      `The goal is not met after ${plural(state.rounds, 'round')}. ${verdict?.reason ?? ''}`.trim(),
    );
  if (humanTurn || !goal) return new Halt('idle', lastWords);
  if (goal.phase === 'complete') return completion(state);
  return goal.phase === 'blocked'
    ? new Halt('blocked', blocker || lastWords || 'The worker gave no reason.')
    : new Halt('paused', lastWords);
}

/** A goal stays complete, but the run is called so only while its proof holds. */
export function completion(state: RunState): Halt {
  if (!proofHolds(state))
    return new Halt(
      'idle',
      `The goal was met, but no longer provably: ${PROOF_WORDS[proofOf(state)]}. Set it again to have it proven.`,
    );
  return new Halt('complete', state.verdict?.verdict === 'MET' ? state.verdict.reason : 'You marked the goal done.');
}

function stalled({ lastWords, verdict }: RunState): Halt {
  const positions = [lastWords && `The worker says: ${lastWords}`, verdict && `Why it is not met: ${verdict.reason}`];
  return new Halt(
    'stalled',
    [`${IDLE_ROUNDS} rounds brought no change and no new evidence.`, ...positions].filter(Boolean).join('\n\n'),
  );
}
