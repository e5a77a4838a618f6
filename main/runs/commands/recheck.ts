import { NightjarError } from '#shared/errors';
import { Halt } from '#shared/halt';
import { completion } from '../../goal/controller.ts';
import { prove } from '../../goal/proof/prove.ts';
import type { Work } from '../driver.ts';
import { readyWorkspace } from '../workspace-of.ts';
import { atRevision, dropPastEndTime, expectFiles, expectStopped } from './steps.ts';
import type { Handler } from './types.ts';

export const recheck: Handler<'recheck'> = async (runs, human, seen) => {
  const { done } = await atRevision(runs, seen, (run) => {
    expectStopped(run);
    expectFiles(run);
    const { goal, stopped } = run.journal.state;
    if (!goal?.checks.length) throw new NightjarError('illegal', 'The goal has no checks.');
    dropPastEndTime(runs, run, human);
    const work: Work = async (bench) => {
      await readyWorkspace(bench);
      await prove(bench, goal, { afresh: true });
      return new Halt('idle', 'The checks have run.');
    };
    const standing = () =>
      goal.phase === 'complete'
        ? completion(run.journal.state)
        : new Halt(stopped?.stop ?? 'idle', stopped?.detail ?? '');
    return runs.drive(run, human, { work, standing });
  });
  const { stop, message } = await done;
  await runs.whenStopped(seen.runId);
  if (stop !== 'idle' && stop !== 'paused') throw new NightjarError('failed', message);
  return undefined;
};
