import { NightjarError } from '#shared/base/errors';
import { type RoundName, recordOf, START_OF_RUN } from '#shared/log/rounds';
import { endOf, type RunState } from '#shared/log/state';

function noRound({ rounds, goals }: RunState, round: RoundName): NightjarError {
  const earlier = goals > 1 ? ' Round 2 of the first goal is named 1.2.' : '';
  return new NightjarError('bad-input', `Round ${round} has no checkpoint. The goal has had ${rounds}.${earlier}`);
}

/** The checkpoints before and after the whole run, or one round. Nothing before the first checkpoint. */
export function rangeOf(state: RunState, round?: RoundName): [from: string, to: string] | undefined {
  const end = endOf(state);
  if (round === undefined) return state.start && end ? [state.start, end] : undefined;
  const record = recordOf(state, round);
  if (!record?.from) throw noRound(state, round);
  return [record.from, record.to ?? record.from];
}

export function rewindTarget(state: RunState, round: RoundName | 'undo'): string {
  if (round === 'undo') {
    const target = state.undo?.at(-1);
    if (!target) throw new NightjarError('illegal', 'There is no rewind to undo.');
    return target;
  }
  const target = round === START_OF_RUN ? state.start : round === 0 ? state.goalStart : recordOf(state, round)?.to;
  if (!target) throw noRound(state, round);
  return target;
}
