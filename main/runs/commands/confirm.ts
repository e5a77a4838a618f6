import { NightjarError } from '#shared/base/errors';
import { HOST } from '#shared/log/source';
import { toConfirm } from '#shared/log/unverified';
import { changedGoal } from '../../goal/change.ts';
import { completion } from '../../goal/next-step.ts';
import type { Registry } from '../registry.ts';
import { settledFiles } from './files.ts';
import { atRevision, expectFiles } from './guards.ts';
import type { CommandHandlers } from './types.ts';

export const confirmCommand =
  (runs: Registry): CommandHandlers['confirm'] =>
  ({ verdict: seen, ...at }, human) =>
    atRevision(runs, at, async (run) => {
      const { journal } = run;
      expectFiles(run);
      await settledFiles(run);
      const { verdict, head } = journal.state;
      if (toConfirm(journal.state).length === 0) {
        const isLapsed = verdict?.criteria.some(({ met }) => met === null);
        const what = verdict?.checkpoint !== head ? 'The files have' : verdict?.outdated && 'The goal has';
        const why = isLapsed && what && `${what} changed since the verdict. Resume to have the work judged again.`;
        throw new NightjarError('illegal', why || 'No criterion waits for your confirmation.');
      }
      if (verdict?.seq !== seen)
        throw new NightjarError('stale-revision', 'There is a newer verdict. Look at what it leaves to confirm.');
      const goal = changedGoal(journal.state, 'complete');
      journal.append('goal/change', human, { action: 'complete', goal, confirms: seen });
      const { stop, message } = completion(journal.state);
      journal.append('run/stopped', HOST, { stop, detail: message });
    });
