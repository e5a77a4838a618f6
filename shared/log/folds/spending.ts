import { endpointOf, fallbackOf } from '../../domain/config.ts';
import { isSameModel, type Usage } from '../../domain/model.ts';
import type { Role } from '../events.ts';
import { ENDPOINT_OF } from '../limits.ts';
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
    input: spent.input + usage.input,
    cached: spent.cached + usage.cached,
  });

  const { usageByModel, config, roundRecords } = state;
  const isFallback = usage.fallback !== undefined;
  const name = ENDPOINT_OF[role];
  const { baseUrl, model } = (isFallback && fallbackOf(config.models, name)) || endpointOf(config.models, name);
  const who = { role, baseUrl, model, isFallback };
  const before = usageByModel.find(
    (used) => used.role === role && used.isFallback === isFallback && isSameModel(used, who),
  );
  const lastRound = roundRecords.length;
  const now = { ...who, ...add(before ?? NOTHING_SPENT), firstRound: before?.firstRound ?? lastRound, lastRound };
  return {
    usageByModel: before ? usageByModel.map((used) => (used === before ? now : used)) : [...usageByModel, now],
    usage: add(state.usage),
    usageByRole: { ...state.usageByRole, [role]: add(state.usageByRole[role] ?? NOTHING_SPENT) },
    ...inLatestRound(state, (round) => ({ tokens: round.tokens + tokens, cost: round.cost + cost })),
  };
}
