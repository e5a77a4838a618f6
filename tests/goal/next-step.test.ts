import { expect, test } from 'vitest';
import { type Circumstances, nextStep } from '#main/goal/next-step';
import { DEFAULT_BUDGETS } from '#shared/domain/config';
import { Halt } from '#shared/domain/halt';
import { progressSchema, type RunState } from '#shared/log/state';

const goal = { id: 'g', revision: 1, phase: 'active', objective: 'x', checks: [], maxRounds: 2, mode: 'continue' };
const ready = {
  ...progressSchema.parse({ goal, baselineAt: 0 }),
  deadline: 1000,
  config: { budgets: DEFAULT_BUDGETS },
};

test.each<[string, Partial<RunState>, Partial<Circumstances>, string]>([
  ['a goal that was never measured', { baselineAt: undefined }, {}, 'baseline'],
  ['a goal with rounds left', {}, {}, 'round'],
  ['a goal that no person has resumed in this process', {}, { armed: false }, 'paused'],
  ['a round that has ended', { stage: 'judging', rounds: 1 }, {}, 'verdict'],
  ['a message that came before the verdict', { stage: 'judging', unseen: 9 }, {}, 'human turn'],
  ['a message to a paused goal, once answered', {}, { armed: false, last: 'human turn' }, 'idle'],
  ['the last round, judged', { rounds: 2 }, {}, 'round-cap'],
  ['the last round, cut short', { rounds: 2, stage: 'working' }, {}, 'round'],
  ['three rounds without progress', {}, { idleRounds: 3 }, 'stalled'],
  ['a stall past the end time', {}, { idleRounds: 3, now: 1000 }, 'deadline'],
  ['a verdict past the end time, whose checks cost nothing', { stage: 'judging' }, { now: 1000 }, 'verdict'],
  ['an open request', { requests: [{ status: 'pending' }] as RunState['requests'], stage: 'judging' }, {}, 'parked'],
])('%s', (_, state, circumstances, expected) => {
  const step = nextStep({ ...ready, ...state } as RunState, { armed: true, idleRounds: 0, now: 0, ...circumstances });
  expect(step instanceof Halt ? step.stop : step.kind).toBe(expected);
});
