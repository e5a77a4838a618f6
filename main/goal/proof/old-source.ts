// A test that passes without the change does not show the change. This is evidence, and never a gate.

import type { FileChange } from '#shared/domain/changes';
import type { Goal } from '#shared/domain/goal';
import { checkpointsOf } from '#shared/log/state';
import { isCi, isGenerated, isLintConfig, isRunnerConfig, isTest } from '../../workspace/file-kinds.ts';
import { manifestOf } from '../flags/manifests.ts';
import type { CheckContext } from '../types.ts';
import { NoDelivery } from './checks.ts';
import { checkWithOld } from './delivery.ts';

const MOST_NAMED = 50;

const isProse = (path: string) => /\.(?:md|rst|adoc)$/i.test(path);
const isManifest = (path: string) => Object.keys(manifestOf(path)).length > 0;
/** The new tests may need these as they are now, in order to run at all. */
const isTooling = (path: string) =>
  [isManifest, isRunnerConfig, isLintConfig, isGenerated, isCi].some((is) => is(path));

const isWrittenTest = ({ status, path, added, binary }: FileChange) =>
  status !== 'deleted' && isTest(path) && (added > 0 || binary) && !isGenerated(path);

/** The checks with the goal's tests and the source of the goal's start, if both changed, once for each checkpoint. */
export async function checkOldSource(context: CheckContext, goal: Goal, runsOwn: string[]): Promise<void> {
  const { state } = context.journal;
  const { format, goalStart, oldSource, originalPaths } = state;
  const { head } = checkpointsOf(state);
  const checks = goal.checks.filter((check) => !oldSource.some((r) => r.command === check && r.checkpoint === head));
  if (format === 1 || !goalStart || checks.length === 0) return;

  const changes = await context.workspace.changes(goalStart, head);
  const tests = changes.filter(isWrittenTest).map(({ path }) => path);
  const source = changes
    .flatMap(({ path, oldPath }) => (oldPath ? [oldPath, path] : [path]))
    .filter((path) => !isTest(path) && !isTooling(path) && !originalPaths.includes(path));
  if (tests.length === 0 || source.every(isProse)) return;

  const occasion = { kind: 'old-source', tests: tests.slice(0, MOST_NAMED) } as const;
  await checkWithOld(context, { ...goal, checks }, occasion, { runsOwn, checkpoint: goalStart, paths: source }).catch(
    (error) => {
      if (!(error instanceof NoDelivery)) throw error;
    },
  );
}
