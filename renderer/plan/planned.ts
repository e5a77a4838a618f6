// A plan that waits for approval, and what has been tried of it.
import type { HiddenTrial, Proposal, Rehearsal } from '#shared/api/view';
import { checksIn } from '#shared/domain/plan';
import type { RunInput } from '#shared/domain/run-input';
import type { Spending } from '#shared/log/state';
import { useDraft } from '../drafts.ts';
import { subjectOf } from '../new-goal/rehearsal.ts';
import { formOf, type PlanForm, planOf } from './form.ts';

/** A demo's project lasts only until the app quits, and so does its plan. */
export const PLAN_KEYS = { goal: 'new-goal/plan', demo: 'secret/demo/plan' } as const;
export type PlanKey = (typeof PLAN_KEYS)[keyof typeof PLAN_KEYS];

export interface Planned {
  /** What the planner was given. The plan is for that folder and that goal. */
  input: RunInput;
  isProposed: boolean;
  warnings: string[];
  usage: Spending;
  form: PlanForm;
  /** Each result speaks only for what was tried, which `of` holds. */
  rehearsal: { of: string; result: Rehearsal };
  trial?: { of: string; result: HiddenTrial };
}

export const usePlanned = (key: PlanKey) => useDraft<Planned | null>(key, null);

type Goal = Pick<RunInput, 'workspace' | 'objective'>;
export const isSameGoal = (a: Goal, b: Goal) =>
  a.workspace === b.workspace && a.objective.trim() === b.objective.trim();

/** Hidden tests run after the setup. */
export const hiddenSubject = (form: PlanForm) => JSON.stringify([planOf(form).hiddenTests, form.setup.trim()]);

/** Criteria and answers are words, which a rehearsal does not try. */
export function rehearsalSubject(input: RunInput, form: PlanForm): string {
  const plan = planOf(form);
  return JSON.stringify([subjectOf({ ...input, checks: checksIn(plan), setup: plan.setup }), plan.hosts]);
}

/** What the hidden tests came to is kept apart, since an edit of theirs, or leaving them out, voids nothing else. */
export function resultsOf(input: RunInput, form: PlanForm, { hiddenTrial, ...all }: Rehearsal) {
  const steps = all.steps.filter(({ name }) => !hiddenTrial || name !== 'Hidden tests');
  return {
    rehearsal: {
      of: rehearsalSubject(input, form),
      result: { ...all, steps, safeToLeave: steps.every(({ ok }) => ok) },
    },
    trial: hiddenTrial && { of: hiddenSubject(form), result: hiddenTrial },
  };
}

export function plannedOf(input: RunInput, { plan, rehearsal, hiddenTrial, warnings, usage }: Proposal): Planned {
  const form = formOf(plan ?? {}, input);
  return {
    input,
    isProposed: Boolean(plan),
    warnings,
    usage,
    form,
    // The rehearsal came before the planner, and so tried the commands of the goal's form.
    rehearsal: { of: rehearsalSubject(input, formOf({}, input)), result: rehearsal },
    trial: hiddenTrial && { of: hiddenSubject(form), result: hiddenTrial },
  };
}
