import type { EventType, RunEvent } from '../events.ts';
import type { RunState } from '../state.ts';

/** Gives the fields that an event changes. */
export type Fold<T extends EventType> = (state: RunState, event: RunEvent<T>, time: number) => Partial<RunState>;
export type Folds = { [T in EventType]?: Fold<T> };
