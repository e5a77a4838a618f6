import type { Stop } from '../log/events.ts';

/** Why a run stops. It is thrown through whatever is in flight, and is the reason of the run's abort signal. */
export class Halt extends Error {
  /** A person's own command stopped the run, so they need not be told. */
  byPerson = false;

  constructor(
    readonly stop: Stop,
    detail: string,
  ) {
    super(detail);
  }
}
