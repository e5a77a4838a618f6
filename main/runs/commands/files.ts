import { NightjarError } from '#shared/errors';
import { HOST, type Human } from '#shared/source';
import { proofHolds } from '#shared/view';
import { checkpoint, NOT_STORED } from '../../goal/checkpoint.ts';
import { takeLock } from '../../log/lock.ts';
import { removeTree } from '../../workspace/files.ts';
import type { Workspace } from '../../workspace/types.ts';
import type { OpenRun } from '../open-run.ts';
import { rangeOf } from '../range.ts';
import { expectRun } from '../read-run.ts';
import type { Registry } from '../registry.ts';
import { workspaceOf } from '../workspace-of.ts';
import { atRevision, expectStopped } from './steps.ts';
import type { Handlers } from './types.ts';

const filesOf = (runs: Registry, run: OpenRun) =>
  workspaceOf(runs.host.dataDir, run.paths.workspace, run.journal.state);

/** The files of a stopped run, with a checkpoint of whatever a crash or the person left in them. `head` is where its diff ends. */
export async function settledFiles(
  runs: Registry,
  run: OpenRun,
): Promise<{ workspace: Workspace; start: string; head: string }> {
  const { journal } = run;
  expectStopped(run);
  const workspace = filesOf(runs, run);
  const { start, discarded } = journal.state;
  if (!start) throw new NightjarError('illegal', 'The run stopped before it had any files.');
  if (!discarded) await checkpoint({ journal, workspace }, 'outside');
  return { workspace, start, head: rangeOf(journal.state)?.[1] ?? start };
}

/** Git's tools show about 72 characters of the first line. */
function commitMessage(objective: string): string {
  const [subject = ''] = objective.split('\n', 1);
  if (subject.length > 72) return `${subject.slice(0, 71).toWellFormed()}…\n\n${objective}`;
  return `${subject}\n\n${objective.slice(subject.length).trim()}`;
}

async function discard(runs: Registry, run: OpenRun, human: Human): Promise<undefined> {
  const parked = run.journal.state.stopped?.stop === 'parked';
  run.journal.append('workspace/discarded', human, {});
  if (parked) run.journal.append('run/stopped', HOST, { stop: 'paused', detail: 'You discarded the run.' });
  await filesOf(runs, run).discard();
  await Promise.all([run.paths.sandbox, run.paths.external, run.paths.scratch].map(removeTree));
}

export const fileCommands = {
  accept: (runs, human, { paths, branch, ...seen }) =>
    atRevision(runs, seen, async (run) => {
      const { journal } = run;
      const { inPlace, lastGoal, discarded } = journal.state;
      if (inPlace && !branch)
        throw new NightjarError('illegal', 'The run worked in place, so its changes are in the folder already.');
      const { workspace, start, head } = await settledFiles(runs, run);
      journal.append('workspace/accepting', human, { checkpoint: head, paths, branch });
      const accepted = await workspace.accept(start, head, {
        paths,
        branch,
        message: commitMessage(lastGoal?.objective ?? ''),
      });
      journal.append('workspace/accepted', HOST, accepted);

      // The copy goes only when it holds nothing that the person could still want: no work to resume, and no file left.
      const unstored = journal.state.flags.some(({ kind }) => kind === NOT_STORED);
      const finished = lastGoal?.phase === 'complete' && proofHolds(journal.state);
      const isAllTaken = accepted.left.length === 0 && !accepted.ignored && !unstored;
      if (!discarded && finished && isAllTaken) await discard(runs, run, human);
      return accepted;
    }),

  discard: (runs, human, seen) =>
    atRevision(runs, seen, (run) => {
      expectStopped(run);
      return discard(runs, run, human);
    }),

  // It does not open the run, so that one with a damaged log can be removed too.
  remove: async (runs, _, { runId }) => {
    const paths = runs.paths(runId);
    expectRun(paths);
    if (runs.driver(runId)) throw new NightjarError('illegal', 'The run is going. Pause it first.');
    const release = takeLock(paths.dir);
    try {
      await removeTree(paths.dir);
    } finally {
      release();
    }
    runs.host.emit({ runId, kind: 'changed' });
    return undefined;
  },
} satisfies Partial<Handlers>;
