// Before a run, an agent looks at a throwaway copy and proposes what "done" means. Its plan has no effect by itself.

import { realpathSync } from 'node:fs';
import { posix } from 'node:path';
import * as z from 'zod';
import type { HiddenTrial, Proposal } from '#shared/api/view';
import { NightjarError, parseInput } from '#shared/base/errors';
import { headAndTail, listed } from '#shared/base/text';
import type { Goal } from '#shared/domain/goal';
import { type HiddenTests, hiddenTestsSchema, type Plan, planSchema } from '#shared/domain/plan';
import { describeProfile } from '#shared/domain/profile';
import { checkpointsOf, passed } from '#shared/log/state';
import { doubtAbout } from '#shared/words/rehearsal';
import { attempt } from '../../base/attempt.ts';
import { readInside } from '../../base/files/raw-files.ts';
import { rawOf } from '../../base/files/raw-paths.ts';
import { rulesText, unhidden } from '../../engine/rules/words.ts';
import { defineTool } from '../../engine/tools/define.ts';
import { done, failed } from '../../permission/outcome.ts';
import { lookAround } from '../briefing.ts';
import { goalText, tagged } from '../goal-text.ts';
import { tryHiddenTests } from '../hidden/hidden.ts';
import type { CheckResult } from '../proof/checks.ts';
import { failureExcerpt } from '../proof/excerpt.ts';
import type { GoalContext } from '../types.ts';
import { LAST_STEP, PLANNER_PROMPT } from './prompt.ts';

const STEPS = 20;
/** After this it is told to finish. */
const LATE_MS = 4 * 60_000;
const OUTPUT_CHARS = 3000;

/** The planner has written its tests to the copy, and need not send them again. */
const proposalSchema = planSchema.extend({
  hiddenTests: z
    .object({ files: z.union([z.array(z.string()), z.record(z.string(), z.string())]), command: z.string() })
    .optional(),
});

function withTheirText({ workspace, journal }: GoalContext, proposal: z.output<typeof proposalSchema>): Plan {
  const { hiddenTests } = proposal;
  if (!hiddenTests || !Array.isArray(hiddenTests.files)) return parseInput(planSchema, proposal);
  const { folder = '' } = journal.state;
  // The paths are checked before they are read.
  const blank = { ...hiddenTests, files: Object.fromEntries(hiddenTests.files.map((path) => [path, ''])) };
  const files = Object.keys(parseInput(hiddenTestsSchema, blank).files).map((path) => {
    const text = attempt(() => readInside(realpathSync(workspace.root), rawOf(posix.join(folder, path))).toString());
    if (text === undefined) throw new NightjarError('bad-input', `There is no file ${path}. Write it first.`);
    return [path, text];
  });
  return parseInput(planSchema, { ...proposal, hiddenTests: { ...hiddenTests, files: Object.fromEntries(files) } });
}

export type Planned = Pick<Proposal, 'plan' | 'hiddenTrial' | 'warnings'>;

function baselineText(result: CheckResult): string {
  const { kind, command, exitCode, timedOut, output, refusals } = result;
  const outcome = passed(result) ? 'passes' : timedOut ? 'times out' : `fails with exit code ${exitCode}`;
  const refused = refusals.length > 0 ? ` The sandbox refused it ${listed(refusals.map(({ target }) => target))}.` : '';
  const shown = passed(result) ? output.slice(-300).toWellFormed() : failureExcerpt(output, OUTPUT_CHARS);
  return `Their ${kind === 'setup' ? 'setup' : 'check'} \`${command}\` ${outcome} now.${refused}\n${tagged('output', shown)}`;
}

async function briefFor(context: GoalContext, goal: Goal, baseline: CheckResult[]): Promise<string> {
  const { state } = context.journal;
  return [
    goalText(goal),
    state.config.instructions && `Their standing instructions:\n${state.config.instructions}`,
    goal.checks.length === 0 && 'They have given no check.',
    ...baseline.map(baselineText),
    state.folder && `Commands start in ${state.folder}, inside its repository. So do the paths of hidden tests.`,
    await lookAround(context),
    `The agent's sandbox:\n${describeProfile(state.config.profile).join('\n')}`,
    rulesText(state, unhidden(state, state.projectRules ?? [])),
    `You have at most ${STEPS} steps.`,
  ]
    .filter(Boolean)
    .join('\n\n');
}

/** What is wrong with the hidden tests. Unless they are `usable`, they could prove nothing. */
function faultOf(trial: HiddenTrial, tests: HiddenTests): { text: string; usable: boolean } | undefined {
  const doubt = doubtAbout(trial, tests);
  if (doubt) return { text: doubt.text, usable: false };
  const passing = trial.tests.filter(({ failed }) => failed === false).map(({ name }) => JSON.stringify(name));
  return passing.length > 0
    ? { text: `These hidden tests pass on the old code: ${listed(passing)}.`, usable: true }
    : undefined;
}

/** `planned` always holds the latest proposal, so that one is not lost if the planner is cut short. */
export async function runPlanner(context: GoalContext, baseline: CheckResult[], planned: Planned): Promise<void> {
  const { journal, workspace, boundaries } = context;
  const goal = journal.state.goal as Goal;
  const late = journal.clock.now() + LATE_MS;
  let wasSentBack = false;

  async function propose(proposal: z.output<typeof proposalSchema>) {
    const { hiddenTests, steps = [], ...rest } = withTheirText(context, proposal);
    const split = steps.length > 1 && { steps };
    const plan = { ...rest, ...split, checks: rest.checks ?? goal.checks, setup: rest.setup || goal.setup };
    const untried = hiddenTests ? ['The hidden tests could not be tried on the old code, and are left out.'] : [];
    Object.assign(planned, { plan, hiddenTrial: undefined, warnings: untried });
    if (!hiddenTests) return { ...done('The person will see it.'), ends: 'finished' as const };

    await boundaries.stopWorker();
    await workspace.restore(checkpointsOf(journal.state).head);
    const trial = await tryHiddenTests(context, hiddenTests, { when: 'before', setup: plan.setup });
    const fault = faultOf(trial, hiddenTests);
    planned.warnings = fault ? [fault.usable ? fault.text : `${fault.text} They are left out.`] : [];
    if (fault?.usable !== false) Object.assign(planned, { plan: { ...plan, hiddenTests }, hiddenTrial: trial });
    if (!fault || wasSentBack) return { ...done('The person will see it.'), ends: 'finished' as const };
    wasSentBack = true;
    const output = tagged('output', failureExcerpt(trial.output, OUTPUT_CHARS));
    return failed(
      `${fault.text} Mend or remove them, and propose the whole plan again. The copy is as it was at first, so write them again.\n${output}`,
    );
  }

  const { words, failure } = await boundaries.lend({}, async () =>
    context.examiner('planner', {
      system: PLANNER_PROMPT,
      brief: await briefFor(context, goal, baseline),
      tools: [defineTool('propose_plan', 'Give the plan to the person. It ends your work.', proposalSchema, propose)],
      steps: STEPS,
      isLate: () => journal.clock.now() > late,
      lastStep: LAST_STEP,
      onResult: ({ tool, subject }) =>
        context.onDoing(`Planning: ${tool} ${headAndTail(subject.replace(/\s+/g, ' '), 100)}`.trim()),
    }),
  );
  if (planned.plan) return;
  const why = failure ? failure.message : words && `It said: ${headAndTail(words, 1000)}`;
  planned.warnings.push(`The planner gave no plan. ${why}`.trim());
}
