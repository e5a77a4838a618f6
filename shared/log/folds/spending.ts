import type { Usage } from '../../domain/model.ts';
import type { Role } from '../events.ts';
import { type RunState, type Spending, spendingSchema } from '../state.ts';
import { inLatestRound } from './goal.ts';

const NOTHING_SPENT = spendingSchema.parse({});

/** An attempt that was not `answered` counts against the budgets, but not as a request that the endpoint served. */
export function spend(state: RunState, role: Role, usage: Usage, answered = true): Partial<RunState> {
  const tokens = Math.ceil(usage.input - usage.cached + usage.cached / 10 + usage.output);
  const cost = usage.cost ?? 0;
  const add = (spent: Spending): Spending => ({
    tokens: spent.tokens + tokens,
    cost: spent.cost === null || (answered && usage.cost === undefined) ? null : spent.cost + cost,
    knownCost: spent.knownCost + cost,
    estimated: spent.estimated || usage.estimated,
    requests: spent.requests + Number(answered),
  });
  return {
    usage: add(state.usage),
    usageByRole: { ...state.usageByRole, [role]: add(state.usageByRole[role] ?? NOTHING_SPENT) },
    ...inLatestRound(state, (round) => ({ tokens: round.tokens + tokens, cost: round.cost + cost })),
  };
}
