import { NightjarError } from '#shared/base/errors';
import type { Reverted } from '#shared/domain/changes';
import { partsOf, pointWords } from '#shared/log/rounds';
import { HOST } from '#shared/log/source';
import { isWithin } from '../../base/files/paths.ts';
import { checkpoint } from '../../goal/checkpoint.ts';
import { restated } from '../../goal/next-step.ts';
import { restartGit } from '../../sandbox/git/own-dir.ts';
import { giveFiles } from '../lists/item.ts';
import { rewindTarget } from '../queries/range.ts';
import type { Registry } from '../registry.ts';
import type { OpenRun } from '../store/open-run.ts';
import { settledFiles } from './files.ts';
import { atRevision, expectFiles, expectStopped } from './guards.ts';
import type { CommandHandlers } from './types.ts';

function restateCompletion({ journal }: OpenRun): void {
  if (journal.state.goal?.phase !== 'complete') return;
  const { stop, message: detail } = restated(journal.state, journal.state.stopped);
  if (stop !== journal.state.stopped?.stop) journal.append('run/stopped', HOST, { stop, detail });
}

function expectNoLoss({ written, removed, conflicts }: Reverted, entangled: string[] = []): void {
  const touched = [...written, ...removed];
  const overlap = (a: string, b: string) => isWithin(a, b) || isWithin(b, a);
  const lost = [...conflicts, ...entangled.filter((path) => touched.some((other) => overlap(path, other)))];
  if (lost.length > 0)
    throw new NightjarError(
      'conflict',
      `You have changed the same lines since, so nothing was rewound: ${lost.join(', ')}`,
    );
}

export const rewindCommand =
  (runs: Registry): CommandHandlers['rewind'] =>
  ({ round, ...seen }, human) =>
    atRevision(runs, seen, async (run) => {
      const { journal } = run;
      expectFiles(run);
      rewindTarget(journal.state, round);
      expectStopped(run);
      await giveFiles(runs, run);
      const { workspace, head } = await settledFiles(run);
      const target = rewindTarget(journal.state, round);
      const { inPlace, entangled, stopped } = journal.state;
      // In the person's own folder, only the run's changes are taken back.
      if (inPlace) expectNoLoss(await workspace.revert(target, head, { preview: true }), entangled?.[target]);
      const point = round === 'undo' ? {} : typeof round === 'number' ? { round } : partsOf(journal.state, round);
      journal.append('run/rewound', human, { ...point, checkpoint: target, undo: head });
      const to = round === 'undo' ? 'before the last rewind' : `the ${pointWords(journal.state, round)}`;
      journal.append('message', HOST, {
        text: `The person put the files back to ${to}. Earlier results and requests no longer hold.`,
      });
      if (stopped?.stop === 'parked')
        journal.append('run/stopped', HOST, { stop: 'paused', detail: 'You rewound the run.' });
      await (inPlace ? workspace.revert(target, head) : workspace.restore(target));
      // Its commits and stashes hold what has just been taken back.
      await restartGit(run.paths.sandbox, run.paths.sandbox);
      await checkpoint({ journal, workspace }, 'rewind');
      restateCompletion(run);
    });
