// The checks count only when they pass on the delivery, so that the proof depends on nothing that does not come back.

import { listed } from '#shared/base/text';
import { type Flag, runFlag } from '#shared/domain/flags';
import type { Goal } from '#shared/domain/goal';
import { checksPass } from '#shared/log/proof';
import { type CheckRecord, checkpointsOf, passed } from '#shared/log/state';
import type { Differences } from '../../workspace/accept/compare.ts';
import { addFlags, checkpoint, raiseFlags } from '../checkpoint.ts';
import type { CheckContext } from '../types.ts';
import { type CheckResult, describeFailure, NoDelivery, runAll } from './checks.ts';
import { checkDelivery, checkOriginals, withDelivery } from './delivery.ts';
import { checkOldSource } from './old-source.ts';

const MAX_FAILURES_TOLD = 3;
const MOST_NAMED = 10;

/** Why the checks do not pass, for the worker. */
type Failure = string;

/** `runsOwn` are the files that had to be as the run has them, and not as a plain accept leaves them. */
type Passed = { flags: Flag[]; runsOwn: string[] };

const failuresIn = (results: CheckResult[]): Failure =>
  results
    .filter((result) => !passed(result))
    .slice(0, MAX_FAILURES_TOLD)
    .map(describeFailure)
    .join('\n\n');

const latestTime = (records: CheckRecord[]) => Math.max(0, ...records.map(({ time }) => time));

/** Flags each result that disagrees with an earlier one on the same files. */
function flagFlaky(
  context: CheckContext,
  results: CheckResult[],
  earlier: Omit<CheckResult, 'output' | 'refusals'>[],
): void {
  const disagrees = (result: CheckResult) =>
    earlier.some(
      (other) =>
        other.command === result.command && other.checkpoint === result.checkpoint && passed(other) !== passed(result),
    );
  const lasting = results
    .filter((result) => result.kind === 'round' && disagrees(result))
    .map(({ command }) => runFlag('flaky-check', `It both passed and failed on the same files: ${command}`));
  if (lasting.length > 0) addFlags(context, { lasting });
}

/** Whether every check has passed on the files as they are. Ignored files count. A failed check always runs again. */
async function passesStand({ journal: { state }, workspace }: CheckContext, goal: Goal): Promise<boolean> {
  const covers = goal.checks.every((command) =>
    state.checks.some((check) => check.command === command && !check.stale),
  );
  return covers && checksPass(state) && (await workspace.touchedSince(latestTime(state.checks))).length === 0;
}

async function checkWorkersFiles(context: CheckContext, { checks }: Goal): Promise<CheckResult[]> {
  const { journal, workspace, boundaries } = context;
  const before = checkpointsOf(journal.state).head;
  const { checks: latest, earlierChecks } = journal.state;
  const earlier = earlierChecks.filter(({ delivery, checkpoint }) => !delivery && checkpoint === before);
  const isComparable = earlier.length > 0 && !(await boundaries.cachesChangedSince(latestTime(latest)));
  const touched = isComparable ? await workspace.touchedSince(latestTime(latest)) : [];
  const began = Date.now();
  const results = await runAll(context, { kind: 'round' }, checks);
  if (isComparable) {
    // A worker that only ran the checks itself has touched just what they write, such as a coverage report.
    const written = new Set(touched.length > 0 ? await workspace.touchedSince(began) : []);
    if (touched.every((path) => written.has(path))) flagFlaky(context, results, earlier);
  }

  // A formatter or a generator among them may have rewritten what an earlier check passed on.
  const after = checkpointsOf(journal.state).head;
  if (results.length === 1 || !results.every(passed) || after === before) return results;
  const rewritten = (await workspace.changes(before, after)).some(({ status }) => status !== 'added');
  return rewritten ? runAll(context, { kind: 'round' }, checks) : results;
}

/** In place the run's files are the delivery. They also stand in for one that cannot be made. */
async function checkAgain(context: CheckContext, goal: Goal, flags: Flag[]): Promise<Failure | Passed> {
  const earlier = context.journal.state.earlierChecks.filter(({ delivery }) => !delivery);
  const results = await runAll(context, { kind: 'round', delivery: true }, goal.checks);
  flagFlaky(context, results, earlier);
  const failures = failuresIn(results);
  return failures
    ? `The checks passed, and then failed when they ran a second time.\n\n${failures}`
    : { flags, runsOwn: [] };
}

function explain({ missing, different, extra }: Differences, failures: Failure): Failure {
  const line = (what: string, paths: string[]) => paths.length > 0 && `- ${what}: ${listed(paths, 2 * MOST_NAMED)}`;
  const lines = [
    line('Only in your workspace', missing),
    line('Different there', different),
    line('Only there', extra),
  ].filter(Boolean);
  return [
    "The checks pass in your workspace but not on the delivery: the person's folder once they accept, with their own package caches. " +
      'Ignored files, empty folders and what you installed do not come back.',
    lines.length > 0
      ? lines.join('\n')
      : 'No file differs, so a check is flaky or needs something that you left in a cache.',
    'Make the work depend only on what comes back. If one command, such as an install or a build, makes what is lacking ' +
      'from the delivered files, name it with after_accept.',
    failures,
  ].join('\n\n');
}

async function checkPlainDelivery(context: CheckContext, goal: Goal) {
  const { journal, boundaries } = context;
  const { earlierChecks, baselineAt = 0 } = journal.state;
  return withDelivery(context, async (delivery, place) => {
    const results = await checkDelivery(context, goal, delivery, place);
    const { heldBack, personsEdits, conflicts, folderChangedAt } = delivery;
    const isAsRun = heldBack.length + personsEdits.length === 0;
    const onSameFolder = earlierChecks.filter((record) => record.delivery && record.time > folderChangedAt);
    if (isAsRun) flagFlaky(context, results, onSameFolder);
    if (results.every(passed)) return { heldBack, personsEdits, conflicts };

    const differences = await delivery.differences();
    const isSame = Object.values(differences).flat().length === 0;
    if (isSame && !(await boundaries.cachesChangedSince(baselineAt)))
      flagFlaky(
        context,
        results,
        earlierChecks.filter((record) => !record.delivery),
      );
    return { heldBack, personsEdits, conflicts, failure: explain(differences, failuresIn(results)) };
  });
}

/** What accept holds back, and what the person has changed, are not the worker's to mend. The review names them. */
async function checkPrivateCopy(context: CheckContext, goal: Goal): Promise<Failure | Passed> {
  const { heldBack, personsEdits, conflicts, failure } = await checkPlainDelivery(context, goal);
  const flag = (kind: 'needs-held-back' | 'folder-changed', paths: string[], detail: string) =>
    paths.length > 0 ? [runFlag(kind, `${detail}: ${listed(paths, MOST_NAMED)}`)] : [];
  const conflicting = flag(
    'folder-changed',
    conflicts,
    'The checks passed without your changes that conflict with the run',
  );
  if (!failure) return { flags: conflicting, runsOwn: [] };
  const runsOwn = [...heldBack, ...personsEdits];
  if (runsOwn.length === 0) return failure;

  return withDelivery(context, async (delivery, place) => {
    await delivery.overwrite(checkpointsOf(context.journal.state).head, runsOwn);
    const failures = failuresIn(await checkDelivery(context, goal, delivery, place));
    if (failures) return explain(await delivery.differences(), failures);
    const flags = [
      ...flag('needs-held-back', heldBack, 'They fail after a plain accept, and pass if you also choose'),
      ...flag(
        'folder-changed',
        personsEdits,
        'The checks fail after accept, and pass without what you have changed since',
      ),
      ...conflicting,
    ];
    return { flags, runsOwn };
  });
}

function notProven(what: string, error: unknown): Flag[] {
  if (error instanceof NoDelivery) return [runFlag('not-proven', `${what} ${error.message}`)];
  throw error;
}

/** Runs whatever the proof of the checks still lacks, or all of it if `afresh`. Gives the reason if they do not pass. */
export async function prove(context: CheckContext, goal: Goal, { afresh = false } = {}): Promise<Failure | undefined> {
  const { journal } = context;
  if (goal.checks.length === 0) return undefined;
  const { checks, proofFlags, inPlace } = journal.state;
  // Which files count as a check's own depends on the checks.
  if (!goal.checks.every((command) => checks.some((check) => check.command === command))) await raiseFlags(context);
  const stands = !afresh && (await passesStand(context, goal));
  if (stands && proofFlags) return undefined;
  const failures = stands ? '' : failuresIn(await checkWorkersFiles(context, goal));
  if (failures) return failures;

  const unchecked =
    'The checks passed twice on the run’s copy, and were not run on your folder as accept would leave it.';
  const outcome = await (inPlace
    ? checkAgain(context, goal, [])
    : checkPrivateCopy(context, goal).catch((error) => checkAgain(context, goal, notProven(unchecked, error))));
  if (typeof outcome !== 'string' && journal.state.originalPaths.length > 0) {
    await checkOriginals(context, goal, outcome.runsOwn).catch((error) =>
      outcome.flags.push(...notProven('The checks were not run with the original tests.', error)),
    );
  }
  if (typeof outcome !== 'string') await checkOldSource(context, goal, outcome.runsOwn);
  // Sharing its files with a delivery may have moved their ctimes, which is no change of the worker's.
  if (!inPlace) await checkpoint(context, 'checks');
  if (typeof outcome === 'string') return outcome;
  addFlags(context, { proof: outcome.flags });
  return undefined;
}
