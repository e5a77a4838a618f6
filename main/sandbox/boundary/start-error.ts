import { NightjarError } from '#shared/base/errors';

/** A failure to start whose fix is known, which doctor shows apart from its cause. */
export class StartError extends NightjarError {
  constructor(
    readonly detail: string,
    readonly fix: string,
  ) {
    super('sandbox-error', `${detail} ${fix}`);
  }
}
