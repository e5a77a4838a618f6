import { type Goal, termsOf } from '#shared/domain/goal';
import { Halt } from '#shared/domain/halt';
import { HOST } from '#shared/log/source';
import { haltFor } from './budgets.ts';
import { changeGoal } from './change.ts';
import { hiddenFailure } from './hidden/hidden.ts';
import { inspect } from './inspect/inspect.ts';
import { judge } from './judge/judge.ts';
import { prove } from './proof/prove.ts';
import type { GoalContext } from './types.ts';

const JUDGE = { kind: 'judge' } as const;

/** Settles the verdict that is due: the checks first, and the judge only if they pass on the delivery. */
export async function decide(context: GoalContext, goal: Goal): Promise<void> {
  const { journal, workspace, evidence, signal } = context;
  // A verdict is dropped if the goal's terms changed meanwhile, or the person wrote. It then stays due.
  const outdated = ({ state } = journal) =>
    termsOf(state.goal) !== termsOf(goal) || state.stage !== 'judging' || state.unseen !== undefined;

  const reason = (await prove(context, goal)) ?? (await hiddenFailure(context, goal));
  if (outdated()) return;
  if (reason) return void journal.append('goal/verdict', HOST, { verdict: 'NOT_MET', reason, criteria: [] });

  await inspect(context, goal);
  if (outdated()) return;
  context.onDoing('Judging');
  const judgement = await judge(
    { state: journal.state, workspace, ask: context.askJudge, blobs: context.blobs },
    evidence,
  );
  if ('failure' in judgement) throw haltFor(judgement.failure, journal, signal);
  signal.throwIfAborted();
  if (outdated()) return;
  const { verdict } = judgement;
  journal.append('goal/verdict', JUDGE, verdict);
  if (verdict.verdict === 'MET') changeGoal(journal, JUDGE, 'complete');
  if (verdict.verdict === 'ERROR') throw new Halt('judge-error', verdict.reason);
}
