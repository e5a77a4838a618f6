// The plan for the goal that is in the form: its button there, and its screen.
import { ListChecks } from 'lucide-react';
import { useEffect, useState } from 'react';
import type { Models } from '#shared/domain/config';
import type { Remedy } from '#shared/domain/remedy';
import type { RunInput } from '#shared/domain/run-input';
import { folderName } from '#shared/words/standing';
import { forgetDrafts, setDraft } from '../drafts.ts';
import { clearDraft, edit, inputOf, useDraft } from '../new-goal/draft.ts';
import { changeFor, forgetRehearsal } from '../new-goal/rehearsal.ts';
import { go, loadPreferences } from '../store.ts';
import { Button, Link } from '../ui/Button.tsx';
import { Dialog } from '../ui/Dialog.tsx';
import { Notice } from '../ui/Notice.tsx';
import { Submit } from '../ui/Submit.tsx';
import { useNow } from '../ui/useNow.ts';
import { Approval } from './Approval.tsx';
import { Progress } from './Progress.tsx';
import { isSameGoal, PLAN_KEYS, type Planned, usePlanned } from './planned.ts';
import { forgetPlanning, planning, usePlanning } from './planning.ts';
import { asList } from './Steps.tsx';

/** Leaves the form behind, for the run or the list that it has become. A plan for another goal stays. */
export const startedWith = (input: RunInput | null) => (started: { runId: string } | { listId: string }) => {
  go('runId' in started ? `run/${started.runId}` : `list/${started.listId}`);
  const objective = clearDraft() ?? '';
  forgetRehearsal();
  forgetPlanning();
  setDraft<Planned | null>(PLAN_KEYS.goal, null, (planned) =>
    planned && input && isSameGoal(planned.input, { ...input, objective }) ? null : planned,
  );
  loadPreferences();
};

/** What the plan that is being made, or else the one that waits, is for. `state` is absent unless that is this goal. */
export function usePlanFor(input: RunInput | null) {
  const [planned] = usePlanned(PLAN_KEYS.goal);
  const { job } = usePlanning();
  const isPlanning = job?.name === 'plan';
  const goal = isPlanning ? job.input : planned?.input;
  const state = isPlanning ? 'planning' : 'waiting';
  return { goal, state: goal && input && isSameGoal(goal, input) ? state : undefined } as const;
}

export function PlanFirst({ input }: { input: RunInput | null }) {
  const { state } = usePlanFor(input);
  if (!state) return <Submit {...planning(input)} icon={ListChecks} children="Plan first" />;
  return (
    <Button look="primary" icon={ListChecks} aria-busy={state === 'planning'} onClick={() => go('new/plan')}>
      {state === 'planning' ? 'Planning…' : 'Open the plan'}
    </Button>
  );
}

function Discard() {
  const [isAsking, setAsking] = useState(false);
  function discard(): void {
    setAsking(false);
    forgetPlanning();
    forgetRehearsal();
    forgetDrafts(PLAN_KEYS.goal);
  }
  // The planner, or a trial, may still be at work.
  const submit = { name: 'stopRehearsal', input: {}, look: 'danger', onStart: discard, children: 'Discard' } as const;
  return (
    <>
      <Link onClick={() => setAsking(true)}>Discard the plan</Link>
      {isAsking && (
        <Dialog title="Discard the plan?" onClose={() => setAsking(false)} submit={submit}>
          <p>Your edits to it are lost too. The goal’s form stays as it is.</p>
        </Dialog>
      )}
    </>
  );
}

/** Says where a plan has gone, once the folder or the goal is another. */
export function OtherPlan() {
  const { chosenFor, objective } = useDraft();
  const { goal } = usePlanFor(null);
  if (!goal || isSameGoal(goal, { workspace: chosenFor, objective })) return null;
  const where = goal.workspace === chosenFor ? 'another goal' : `a goal in ${folderName(goal.workspace)}`;
  return (
    <Notice>
      Your plan is for {where}, and does not apply to this one.{' '}
      <Link title={goal.objective} onClick={() => edit({ folder: goal.workspace, objective: goal.objective })}>
        Put that goal back
      </Link>{' '}
      · <Discard />
    </Notice>
  );
}

export function GoalPlan({ models }: { models?: Models }) {
  const draft = useDraft();
  const now = useNow();
  const input = models && !draft.isList ? inputOf(draft, draft.chosenFor, models, now) : null;
  const [planned, setPlanned] = usePlanned(PLAN_KEYS.goal);
  const { state } = usePlanFor(input);
  useEffect(() => {
    if (!state) go('new');
  }, [state]);
  if (!input || !state) return null;
  if (state === 'planning' || !planned) return <Progress input={input} onStarted={startedWith(input)} />;

  const mend = (remedy: Remedy) => {
    const change = changeFor(remedy, draft);
    return { input: inputOf({ ...draft, ...change }, input.workspace, input.models, now), apply: () => edit(change) };
  };
  const aside = (
    <div>
      <Link onClick={() => go('new')}>Back to the form</Link> · <Discard />
    </div>
  );
  return (
    <Approval
      planKey={PLAN_KEYS.goal}
      planned={planned}
      input={input}
      aside={aside}
      onChange={(form) => setPlanned({ ...planned, form })}
      mend={mend}
      onMakeList={() => {
        edit(asList(planned.form, draft));
        go('new');
      }}
      onStarted={startedWith(input)}
    />
  );
}
