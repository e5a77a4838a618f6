// The criteria as a checklist: the approved ones from the start, filled in by the latest verdict that weighed any.
import { isAbout, type JudgedCriterion } from '../domain/verdict.ts';
import type { RunFacts } from './state.ts';

export type Mark = 'met' | 'not-met' | 'unverified' | 'confirmed' | 'open';

export interface Item extends Omit<JudgedCriterion, 'met'> {
  mark: Mark;
}

export interface Checklist {
  items: Item[];
  /** The files that the judge saw. */
  checkpoint?: string;
  /** The marks are about other files or another wording of the goal, or a check has failed since. */
  isEarlier: boolean;
}

export function checklistOf({ goal, lastGoal, verdict, earlierVerdict, head }: RunFacts): Checklist {
  const isLatest = Boolean(verdict?.criteria.length);
  const { criteria = [], checkpoint } = (isLatest ? verdict : earlierVerdict) ?? {};
  const approved = (goal ?? lastGoal)?.criteria ?? [];
  function itemOf({ met, ...judged }: JudgedCriterion): Item {
    const unsure = isLatest && verdict?.confirmed ? 'confirmed' : 'unverified';
    return { ...judged, mark: met === null ? unsure : met ? 'met' : 'not-met' };
  }
  const agreed = approved.map((each): Item => {
    const judged = criteria.find((found) => isAbout(found, each));
    return judged ? itemOf(judged) : { id: each.id, criterion: each.text, mark: 'open', evidence: [] };
  });
  const items = [...agreed, ...criteria.filter(({ id }) => id === undefined).map(itemOf)];
  const isCurrent = isLatest && checkpoint === head && !verdict?.outdated;
  return { items, checkpoint, isEarlier: !isCurrent && items.some(({ mark }) => mark !== 'open') };
}

export const isTicked = ({ mark }: Item): boolean => mark === 'met' || mark === 'confirmed';
