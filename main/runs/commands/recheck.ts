import { NightjarError } from '#shared/base/errors';
import type { Registry } from '../registry.ts';
import { atRevision, expectFiles, expectStopped } from './guards.ts';
import { setGoing } from './set-going.ts';
import type { CommandHandlers } from './types.ts';

export const recheckCommand =
  (runs: Registry): CommandHandlers['recheck'] =>
  async (seen, human) => {
    const driver = await atRevision(runs, seen, (run) => {
      expectStopped(run);
      expectFiles(run);
      const { goal, stopped } = run.journal.state;
      if (!goal?.checks.length) throw new NightjarError('illegal', 'The goal has no checks.');
      setGoing(runs, run, human, { kind: 'recheck', goal, stopped });
      return runs.driver(seen.runId);
    });
    const halt = await driver?.done;
    await runs.whenStopped(seen.runId);
    if (halt && halt.stop !== 'idle' && halt.stop !== 'paused') throw new NightjarError('failed', halt.message);
  };
