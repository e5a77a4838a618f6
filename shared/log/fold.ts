import type { EventType, RunEvent } from './events.ts';
import { examinationFolds } from './folds/examination.ts';
import { goalFolds } from './folds/goal.ts';
import { requestFolds } from './folds/requests.ts';
import { runFolds, stateAtCreation } from './folds/run.ts';
import { turnFolds } from './folds/turn.ts';
import type { Fold } from './folds/types.ts';
import { workspaceFolds } from './folds/workspace.ts';
import type { RunState } from './state.ts';

const FOLDS: { [T in Exclude<EventType, 'run/created'>]: Fold<T> } = {
  ...runFolds,
  ...goalFolds,
  ...examinationFolds,
  ...turnFolds,
  ...requestFolds,
  ...workspaceFolds,
};

/** The state after one more event, which `faultOf` has let through. The old state is left as it was. */
export function fold(state: RunState | undefined, event: RunEvent): RunState {
  const time = Date.parse(event.time);
  if (event.type === 'run/created') return stateAtCreation(event, time);
  if (!state) throw new Error('A log begins with run/created.');
  const changes = (FOLDS[event.type] as Fold<EventType>)(state, event, time);
  return { ...state, ...changes, seq: event.seq, updatedAt: time };
}
