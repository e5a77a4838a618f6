// The steps that the planner proposes for a large goal, and the list that they can become.
import { ListOrdered } from 'lucide-react';
import { withAnswers } from '#shared/domain/plan';
import { itemFormsOf, writtenOf } from '../list/form.ts';
import { Items } from '../list/Items.tsx';
import type { Draft } from '../new-goal/draft.ts';
import { Button } from '../ui/Button.tsx';
import { linesOf } from '../ui/field-text.ts';
import { Section } from '../ui/Notice.tsx';
import { type PlanForm, planOf } from './form.ts';

/** A check that the planner added may pass only once all the work is done, so it goes to the last item. */
export function asList(form: PlanForm, { list, objective, checks, profile }: Draft): Partial<Draft> {
  const { checks: planned = [], hosts = [], setup, ...plan } = planOf(form);
  const shared = linesOf(checks).filter((check) => planned.includes(check));
  const atEnd = planned.filter((check) => !shared.includes(check));
  const steps = writtenOf(form.steps ?? []).map((step, at, all) => ({
    objective: withAnswers(step.objective, plan),
    checks: [...new Set([...step.checks, ...(at === all.length - 1 ? atEnd : [])])],
  }));
  const fresh = steps.filter((step) => !list.items.some((item) => item.objective === step.objective));
  return {
    isList: true,
    list: { ...list, items: [...list.items, ...itemFormsOf(fresh)] },
    listedFrom: objective,
    checks: shared.join('\n'),
    setup,
    profile: { ...profile, hosts: [...new Set([...profile.hosts, ...hosts])] },
  };
}

interface Props {
  form: PlanForm;
  onChange(form: PlanForm): void;
  onMakeList?(): void;
}

export function Steps({ form, onChange, onMakeList }: Props) {
  if (!form.steps) return null;
  const makeList = onMakeList && form.steps.length > 0 && (
    <Button icon={ListOrdered} onClick={onMakeList}>
      Make them a list
    </Button>
  );
  return (
    <Section title="Steps" aside={makeList} card>
      <p className="muted">
        As a list, each step gets a proof and a commit of its own, but the criteria and the hidden tests are not used.
        If you approve the plan, the steps and their checks become part of the one goal.
      </p>
      <Items noun="Step" value={form.steps} onChange={(steps) => onChange({ ...form, steps })} />
    </Section>
  );
}
