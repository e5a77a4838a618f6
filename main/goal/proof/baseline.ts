// Finds out, before any model call, whether the checks can work at all, and how they stood before the work.
import type { Goal } from '#shared/domain/goal';
import { Halt } from '#shared/domain/halt';
import { HOST } from '#shared/log/source';
import { passed, type RunState } from '#shared/log/state';
import type { CheckContext } from '../types.ts';
import { type CheckResult, describeFailure, NoDelivery, runAll } from './checks.ts';
import { withDelivery } from './delivery.ts';

/** How bash, dash, `env` and `timeout` say that they could not find a program. */
const NOT_FOUND = [
  /^\S*sh: (?:line \d+: |\d+: )?(\S+): (?:command )?not found$/gm,
  /^\S*sh: line \d+: (\S+): No such file or directory$/gm,
  /^(?:env|nice|timeout): (?:failed to run command )?['‘]?([^\s'’]+)['’]?: No such file or directory$/gm,
];

/** A program that the check names and that is not installed. A missing script in the workspace may be the goal's to create. */
export function missingProgram(result: CheckResult, workdir: string): string | undefined {
  if (passed(result)) return undefined;
  const words = new Set(result.command.split(/[\s;&|()<>'"`]+/));
  const installable = (name: string) =>
    !name.includes('/') || (name.startsWith('/') && !name.startsWith(`${workdir}/`));
  // The shell says "No such file" of a missing input file too, but only a missing program makes it exit with 127.
  return NOT_FOUND.slice(0, result.exitCode === 127 ? undefined : 1)
    .flatMap((pattern) => [...result.output.matchAll(pattern)].map(([, name = '']) => name))
    .find((name) => words.has(name) && installable(name));
}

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

/** Setup if it is due, and then the checks that have no baseline, unless it failed. */
export async function runBaseline(context: CheckContext, goal: Goal): Promise<CheckResult[]> {
  const { baselineAt, unmeasured } = context.journal.state;
  const setup = await runAll(context, { kind: 'setup' }, goal.setup && baselineAt === undefined ? [goal.setup] : []);
  return setup.every(passed) ? [...setup, ...(await measure(context, goal, unmeasured))] : setup;
}

export async function baseline(context: CheckContext, goal: Goal): Promise<void> {
  const { journal } = context;
  for (const result of await runBaseline(context, goal)) {
    if (result.kind === 'setup' && !passed(result)) throw new Halt('setup-error', describeFailure(result));
    const missing = missingProgram(result, journal.state.boundary?.workdir ?? '');
    if (missing)
      throw new Halt('setup-error', `${missing} is not installed, or not on the PATH. ${describeFailure(result)}`);
  }
  // The person may have changed them meanwhile.
  const terms = (of: Goal | null) => JSON.stringify([of?.id, of?.setup, of?.checks]);
  if (terms(journal.state.goal) === terms(goal)) journal.append('goal/baseline', HOST, {});
}
