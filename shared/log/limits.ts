import { type Config, endpointOf } from '../domain/config.ts';
import type { Role } from './events.ts';
import type { RunFacts } from './state.ts';

export const ENDPOINT_OF = {
  worker: 'worker',
  subagent: 'worker',
  summary: 'worker',
  judge: 'judge',
  reviewer: 'reviewer',
  planner: 'planner',
  inspector: 'inspector',
} as const;
export const ROLES = Object.keys(ENDPOINT_OF) as Role[];

/** The limits that a run has reached. A resume that does not raise them would stop again at once. */
export interface Reached {
  rounds?: boolean;
  tokens?: boolean;
  cost?: boolean;
  /** A model whose spending cannot be counted against the cap. */
  unpriced?: string;
}

/** The caps of an item of a list also count what the other items have spent. */
export const spentInAll = ({ usage, shared }: RunFacts): { tokens: number; knownCost: number } => ({
  tokens: usage.tokens + (shared?.spent.tokens ?? 0),
  knownCost: usage.knownCost + (shared?.spent.knownCost ?? 0),
});

export function limitsReached(state: RunFacts, { budgets, models }: Config): Reached {
  const { goal, stage, rounds, usageByRole } = state;
  const usage = spentInAll(state);
  const reached = {
    rounds: goal !== null && goal.phase !== 'complete' && stage === 'closed' && rounds >= goal.maxRounds,
    tokens: usage.tokens >= budgets.maxTokens,
  };
  if (budgets.maxCost === null) return reached;
  const endpoints = ROLES.flatMap((role) =>
    usageByRole[role]?.cost === null ? endpointOf(models, ENDPOINT_OF[role]) : [],
  );
  const unpriced = endpoints.find(({ prices }) => !prices)?.model;
  return { ...reached, cost: usage.knownCost >= budgets.maxCost, unpriced };
}
