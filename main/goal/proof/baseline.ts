// Finds out, before any model call, whether the checks can work at all, and how they stood before the work.
import type { Goal } from '#shared/domain/goal';
import { HOST } from '#shared/log/source';
import { passed, type RunState } from '#shared/log/state';
import { hiddenBaseline } from '../hidden/hidden.ts';
import { diagnose, surroundingsOf } from '../obstacles/diagnose.ts';
import { fixOf } from '../obstacles/finding.ts';
import { stopBefore } from '../obstacles/start.ts';
import type { CheckContext } from '../types.ts';
import { type CheckResult, describeFailure, NoDelivery, runAll } from './checks.ts';
import { withDelivery } from './delivery.ts';

export const needsBaseline = ({ baselineAt, unmeasured }: RunState): boolean =>
  baselineAt === undefined || unmeasured.length > 0;

/** A check that comes once the work has begun still gets its baseline from the files of the goal's start. */
async function measure(context: CheckContext, { setup }: Goal, checks: string[]): Promise<CheckResult[]> {
  const { rounds, goalStart, head } = context.journal.state;
  const asTheyAre = () => runAll(context, { kind: 'baseline' }, checks);
  if (checks.length === 0 || rounds === 0 || !goalStart || !head || goalStart === head) return asTheyAre();
  const changed = (await context.workspace.changes(goalStart, head)).flatMap(({ path, oldPath = path }) => [
    path,
    oldPath,
  ]);
  return withDelivery(context, async (delivery, place) => {
    await delivery.overwrite(goalStart, [...new Set(changed)]);
    await runAll(context, { kind: 'setup', place }, setup ? [setup] : []);
    return runAll(context, { kind: 'baseline', delivery: true, place }, checks);
  }).catch((error) => (error instanceof NoDelivery ? asTheyAre() : Promise.reject(error)));
}

/** Setup if it is due, and then the checks that have no baseline, unless it failed. Each comes with what stood in its way. */
export async function runBaseline(context: CheckContext, goal: Goal) {
  const { baselineAt, unmeasured, anyway } = context.journal.state;
  const setup = await runAll(context, { kind: 'setup' }, goal.setup && baselineAt === undefined ? [goal.setup] : []);
  const checks = anyway || setup.every(passed) ? await measure(context, goal, unmeasured) : [];
  return [...setup, ...checks].map((result) => ({ result, obstacle: diagnose(surroundingsOf(context), result) }));
}

/** What certainly cannot run stops the run, unless the person said to go on. A doubt is only told. */
export async function baseline(context: CheckContext, goal: Goal): Promise<void> {
  const { journal } = context;
  const found = (await runBaseline(context, goal)).flatMap(({ result, obstacle }) =>
    obstacle && obstacle.level !== 'expected'
      ? { ...obstacle, result, fix: fixOf(obstacle, journal.state.config.profile) }
      : [],
  );
  const certain = journal.state.anyway ? [] : found.filter(({ level }) => level === 'certain');
  if (certain.length > 0)
    throw stopBefore(
      certain.map(({ cause, result, fix }) => ({ detail: `${cause} ${describeFailure(result)}`.trim(), fix })),
    );
  for (const { cause, result, fix = '' } of found) {
    const text = `\`${result.command}\` may not be able to do its job, but the run goes on. ${cause} ${fix}`;
    journal.append('run/notice', HOST, { text: text.trim() });
  }
  const { doubt } = (await hiddenBaseline(context, goal)) ?? {};
  if (doubt?.isCertain && !journal.state.anyway) throw stopBefore([{ detail: doubt.text }]);
  if (doubt) journal.append('run/notice', HOST, { text: doubt.text });
  // The person may have changed them meanwhile.
  const terms = (of: Goal | null) => JSON.stringify([of?.id, of?.setup, of?.checks]);
  if (terms(journal.state.goal) === terms(goal)) journal.append('goal/baseline', HOST, {});
}
