// What is left for the person when the judge finds nothing wrong, but cannot verify everything.
import { criterionName, type JudgedCriterion, lacking, unverifiedIn } from '../domain/verdict.ts';
import { checksPass, hiddenTestsPass } from './proof.ts';
import type { RunFacts } from './state.ts';

/** The criteria that alone keep the goal from being complete, while the verdict is about this goal and these files. */
export function toConfirm(state: RunFacts): JudgedCriterion[] {
  const { goal, verdict, stage, head, discarded } = state;
  if (!goal || goal.phase === 'complete' || !verdict || discarded) return [];
  const isCurrent = stage === 'closed' && !verdict.outdated && verdict.checkpoint === head;
  const restIsMet =
    verdict.criteria.every(({ met }) => met !== false) &&
    lacking(verdict, goal.criteria, { orUnverified: true }).length === 0;
  return isCurrent && restIsMet && checksPass(state) && hiddenTestsPass(state) ? unverifiedIn(verdict) : [];
}

/** Those that the person confirmed, which completed the goal. */
export const confirmedIn = ({ verdict }: RunFacts): JudgedCriterion[] =>
  verdict?.confirmed ? unverifiedIn(verdict) : [];

export const criteriaLines = (criteria: JudgedCriterion[]): string =>
  criteria.map((each) => `- ${criterionName(each)}`).join('\n');
