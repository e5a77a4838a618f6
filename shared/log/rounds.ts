// Each goal numbers its rounds from 1, and a run keeps those of all its goals.
import * as z from 'zod';
import type { RoundRecord, RunFacts } from './state.ts';

/** `2` is round 2 of the current goal, and `"1.2"` is that of the run's first. */
export const roundNameSchema = z.union([z.int().nonnegative(), z.templateLiteral([z.int(), '.', z.int()])]);
export type RoundName = z.infer<typeof roundNameSchema>;

export const START_OF_RUN = '1.0';

export const nameOf = ({ goals }: RunFacts, { goal, round }: RoundRecord): RoundName =>
  goal === goals ? round : `${goal}.${round}`;

export function partsOf({ goals }: RunFacts, name: RoundName): { goal: number; round: number } {
  const [goal = 0, round = 0] = typeof name === 'number' ? [goals, name] : name.split('.').map(Number);
  return { goal, round };
}

export function recordOf(state: RunFacts, name: RoundName): RoundRecord | undefined {
  const { goal, round } = partsOf(state, name);
  return state.roundRecords.find((record) => record.goal === goal && record.round === round);
}

export const roundWords = ({ goals }: RunFacts, { goal, round }: { goal: number; round: number }): string =>
  goals > 1 ? `Goal ${goal}, round ${round}` : `Round ${round}`;

/** Where a rewind to this round leads. */
export function pointWords(state: RunFacts, name: RoundName): string {
  if (name === START_OF_RUN) return 'start of the run';
  const parts = partsOf(state, name);
  return parts.round === 0 ? 'start of the goal' : `end of ${roundWords(state, parts).toLowerCase()}`;
}
