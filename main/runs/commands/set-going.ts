import type { Config } from '#shared/domain/config';
import { HOST, type Human } from '#shared/log/source';
import { digestOf } from '../../base/digest.ts';
import { changeGoal } from '../../goal/change.ts';
import type { Task } from '../lifecycle/driver.ts';
import type { Registry } from '../registry.ts';
import type { OpenRun } from '../store/open-run.ts';
import { inFormat1 } from '../store/released-apis.ts';
import { expectFiles } from './guards.ts';

export function configure({ journal }: OpenRun, human: Human, change: Partial<Config>): undefined {
  const before = journal.state;
  const config = { ...before.config, ...(before.format === 1 ? inFormat1(change) : change) };
  if (digestOf(config) === digestOf(before.config)) return;
  journal.append('run/config', human, { config });
  if (JSON.stringify(config.profile) === JSON.stringify(before.config.profile)) return;
  const voided =
    before.requests.length > journal.state.requests.length
      ? ' Your open requests are void and did not run: try those calls again.'
      : '';
  journal.append('message', HOST, { text: `The person changed what the sandbox allows.${voided}` });
}

/** Sets a stopped run going. In one that is going, the controller finds what has changed by itself. */
export function setGoing(runs: Registry, run: OpenRun, human: Human, task: Task = { kind: 'work' }): undefined {
  const { activity, config } = run.journal.state;
  if (activity !== 'stopped') return;
  // An end time belongs to its night: a person who sets the run going after it starts a new one.
  if (config.budgets.until !== null && config.budgets.until <= runs.app.clock.now()) {
    configure(run, human, { budgets: { ...config.budgets, until: null } });
    run.journal.append('run/notice', HOST, { text: 'The end time that you set has passed, and no longer applies.' });
  }
  runs.drive(run, human, task);
}

export function resumeGoal(
  runs: Registry,
  run: OpenRun,
  human: Human,
  { anyway, now }: { anyway?: boolean; now?: boolean } = {},
): undefined {
  expectFiles(run);
  const { goal, plannedStart = 0 } = run.journal.state;
  if (goal && goal.phase !== 'complete' && !run.armed()) changeGoal(run.journal, human, 'resume');
  const startAt = !now && plannedStart > runs.app.clock.now() ? plannedStart : undefined;
  setGoing(runs, run, human, { kind: 'work', anyway, startAt });
}
