// The plan as the person edits it, and the plan that it stands for.
import { messageOf, parseInput } from '#shared/base/errors';
import { plural } from '#shared/base/text';
import { hostAllowed } from '#shared/domain/hosts';
import { type Plan, planSchema } from '#shared/domain/plan';
import type { RunInput } from '#shared/domain/run-input';
import { itemFormsOf, writtenOf } from '../list/form.ts';
import { filled } from '../ui/field-text.ts';

/** Where the planner names no checks or no setup, those of the goal's form stand. */
export const formOf = (plan: Plan, { checks = [], setup = '', profile }: RunInput) => ({
  criteria: plan.criteria?.length ? plan.criteria : [''],
  steps: plan.steps?.length ? itemFormsOf(plan.steps) : undefined,
  questions: plan.questions ?? [],
  checks: plan.checks?.length ? plan.checks : checks,
  setup: plan.setup || setup,
  hosts: (plan.hosts ?? [])
    .filter((host) => !profile?.hosts?.includes(host) && !hostAllowed(profile?.hosts ?? [], host))
    .map((host) => ({ host, chosen: false })),
  hidden: {
    used: Boolean(plan.hiddenTests),
    command: plan.hiddenTests?.command ?? '',
    files: Object.entries(plan.hiddenTests?.files ?? {}).map(([path, text]) => ({ path, text })),
  },
});
export type PlanForm = ReturnType<typeof formOf>;

export const planOf = ({ criteria, steps, questions, checks, setup, hosts, hidden }: PlanForm): Plan => ({
  steps: steps && writtenOf(steps),
  criteria: filled(criteria),
  questions,
  checks: filled(checks),
  setup: setup.trim(),
  hosts: hosts.filter(({ chosen }) => chosen).map(({ host }) => host),
  hiddenTests: hidden.used
    ? { command: hidden.command, files: Object.fromEntries(hidden.files.map(({ path, text }) => [path, text])) }
    : undefined,
});

/** Why the plan cannot be used as it stands. */
export function faultOf(form: PlanForm): string | undefined {
  const paths = form.hidden.used ? form.hidden.files.map(({ path }) => path) : [];
  if (paths.some((path) => !path.trim())) return 'A file of the hidden tests has no path.';
  if (new Set(paths).size < paths.length) return 'Two files of the hidden tests have the same path.';
  try {
    parseInput(planSchema, planOf(form));
  } catch (error) {
    return messageOf(error);
  }
}

/** The check that gives this one more arguments, and so most likely runs only a part of it. */
export const narrowing = (check: string, checks: string[]) =>
  checks.find((each) => each.startsWith(`${check} `) && !/[;&|\n]/.test(each.slice(check.length)));

/** The person's own checks that the plan does not have as they are. */
export const checksLeftOut = (form: PlanForm, { checks = [] }: RunInput) =>
  checks.filter((check) => !filled(form.checks).includes(check));

/** For the line beside the approval, since the screen is longer than the window. */
export function summaryOf(form: PlanForm, input: RunInput): string {
  const leftOut = checksLeftOut(form, input).length;
  const ticked = form.hosts.filter(({ chosen }) => chosen).length;
  const notes = [
    leftOut > 0 && `It drops or narrows ${leftOut} of your checks.`,
    form.setup.trim() !== (input.setup ?? '') && 'It changes the setup.',
    form.hosts.length > 0 && `${ticked} of ${plural(form.hosts.length, 'host')} allowed.`,
  ];
  return notes.filter(Boolean).join(' ') || 'Nothing here has any effect until you approve it.';
}
