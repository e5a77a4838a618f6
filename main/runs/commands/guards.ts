import { NightjarError } from '#shared/base/errors';
import { expectRevision } from '../../goal/change.ts';
import type { Registry } from '../registry.ts';
import type { OpenRun } from '../store/open-run.ts';

/** Runs a command, provided that the goal is still what the person was looking at. */
export function atRevision<T>(
  runs: Registry,
  { runId, revision }: { runId: string; revision: number | null },
  command: (run: OpenRun) => T | Promise<T>,
): Promise<T> {
  return runs.with(runId, (run) => {
    expectRevision(run.journal.state, revision);
    if (runs.driver(runId)?.task.kind === 'recheck')
      throw new NightjarError('illegal', 'The checks are running. Wait for them, or pause.');
    return command(run);
  });
}

export function expectStopped({ journal }: OpenRun): void {
  if (journal.state.activity !== 'stopped') throw new NightjarError('illegal', 'The run is going. Pause it first.');
}

export function expectFiles({ journal }: OpenRun): void {
  if (!journal.state.discarded) return;
  throw new NightjarError('illegal', "The run's copy was freed when it was accepted or discarded. Start a new run.");
}
