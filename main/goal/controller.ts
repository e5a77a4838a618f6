import { Halt } from '#shared/domain/halt';
import { decide } from './decide.ts';
import { nextStep, type Step } from './next-step.ts';
import { expectReady, tryJudgesCost } from './obstacles/start.ts';
import { baseline } from './proof/baseline.ts';
import { turnsOf } from './turn.ts';
import type { GoalContext } from './types.ts';

/** Keeps the worker going until there is a reason to stop. What to do next is read from the log each time round. */
export async function control(context: GoalContext): Promise<Halt> {
  const { journal, progress, signal, armed } = context;
  const turn = turnsOf(context);
  let last: Step['kind'] | undefined;
  expectReady(context);
  await tryJudgesCost(context);

  for (;;) {
    signal.throwIfAborted();
    const step = nextStep(journal.state, {
      armed: armed(),
      last,
      idleRounds: progress.idleRounds,
      now: journal.clock.now(),
    });
    if (step instanceof Halt) return step;
    if (step.kind === 'baseline') await baseline(context, step.goal);
    else if (step.kind === 'verdict') await decide(context, step.goal);
    else await turn(step.kind === 'round');
    if (step.kind !== 'baseline') last = step.kind;
  }
}
