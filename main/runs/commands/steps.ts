import type { Config } from '#shared/config';
import { NightjarError } from '#shared/errors';
import { HOST, type Human } from '#shared/source';
import { changeGoal, expectRevision } from '../../goal/change.ts';
import { control } from '../../goal/controller.ts';
import { digestOf } from '../../log/line.ts';
import { withDrive } from '../assemble.ts';
import type { Work } from '../driver.ts';
import type { OpenRun } from '../open-run.ts';
import type { Registry } from '../registry.ts';
import { readyWorkspace } from '../workspace-of.ts';

/** Runs a command, provided that the goal is still what the person was looking at. */
export function atRevision<T>(
  runs: Registry,
  { runId, revision }: { runId: string; revision: number | null },
  command: (run: OpenRun) => T | Promise<T>,
): Promise<T> {
  return runs.with(runId, (run) => {
    expectRevision(run.journal.state, revision);
    if (runs.driver(runId)?.errand.standing)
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

export function configure({ journal }: OpenRun, human: Human, change: Partial<Config>): void {
  const before = journal.state;
  const config = { ...before.config, ...change };
  if (digestOf(config) === digestOf(before.config)) return;
  journal.append('run/config', human, { config });
  if (JSON.stringify(config.profile) === JSON.stringify(before.config.profile)) return;
  const voided =
    before.requests.length > 0 ? ' Your open requests are void and did not run: try those calls again.' : '';
  journal.append('message', HOST, { text: `The person changed what the sandbox allows.${voided}` });
}

/** An end time belongs to its night: a person who sets the run going after it starts a new one. */
export function dropPastEndTime({ host }: Registry, run: OpenRun, human: Human): void {
  const { budgets } = run.journal.state.config;
  if (budgets.until === null || budgets.until > host.clock.now()) return;
  configure(run, human, { budgets: { ...budgets, until: null } });
  run.journal.append('run/notice', HOST, { text: 'The end time that you set has passed, and no longer applies.' });
}

/** Sets a stopped run going. In one that is going, the controller finds what has changed by itself. */
export function go(runs: Registry, run: OpenRun, human: Human, startAt?: number): undefined {
  const { host } = runs;
  if (run.journal.state.activity !== 'stopped') return;
  dropPastEndTime(runs, run, human);
  const work: Work = (bench, onText) =>
    withDrive(host, run, bench, onText, async (drive) => {
      await readyWorkspace(drive);
      const halt = await control(drive);
      // From here on a person's command waits for the stop, and cannot slip in unanswered.
      driver.stop(halt);
      return halt;
    });
  const driver = runs.drive(run, human, { work, startAt });
}

export function resumeGoal(runs: Registry, run: OpenRun, human: Human): undefined {
  expectFiles(run);
  const { goal } = run.journal.state;
  if (goal && goal.phase !== 'complete' && !run.armed()) changeGoal(run.journal, human, 'resume');
  go(runs, run, human);
}
