import { NightjarError } from '#shared/base/errors';
import { endOf, type RunState } from '#shared/log/state';

const noRound = ({ rounds }: RunState, round: number) =>
  new NightjarError('bad-input', `Round ${round} has no checkpoint. The goal has had ${rounds}.`);

/** The checkpoints before and after the whole run, or one round of the current goal. Nothing before the first checkpoint. */
export function rangeOf(state: RunState, round?: number): [from: string, to: string] | undefined {
  const end = endOf(state);
  if (round === undefined) return state.start && end ? [state.start, end] : undefined;
  const record = state.roundRecords.find((each) => each.round === round);
  if (!record?.from) throw noRound(state, round);
  return [record.from, record.to ?? record.from];
}

export function rewindTarget(state: RunState, round: number | 'undo'): string {
  if (round === 'undo') {
    const target = state.undo?.at(-1);
    if (!target) throw new NightjarError('illegal', 'There is no rewind to undo.');
    return target;
  }
  const target = round === 0 ? state.goalStart : state.roundRecords.find((record) => record.round === round)?.to;
  if (!target) throw noRound(state, round);
  return target;
}
