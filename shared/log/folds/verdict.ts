import { type Goal, termsOf } from '../../domain/goal.ts';
import { unverifiedIn } from '../../domain/verdict.ts';
import type { RunEvent } from '../events.ts';
import type { RunState } from '../state.ts';

type Given = Pick<RunEvent<'goal/verdict'>, 'seq' | 'source' | 'data'>;

export function withVerdict(state: RunState, { seq, source, data }: Given): Partial<RunState> {
  const { head, askedFor, verdict: last, earlierVerdict } = state;
  const weighed = last?.criteria.length ? { criteria: last.criteria, checkpoint: last.checkpoint } : earlierVerdict;
  const ids = unverifiedIn(data).map(({ id = 0 }) => id);
  const askedBefore = ids.length > 0 && ids.every((id) => askedFor.includes(id));
  const isJudged = source.kind === 'judge' && data.verdict !== 'ERROR';
  const { goalStart: from, described } = state;
  const description = data.commit && from && head && { from, to: head, text: data.commit };
  return {
    ...(description && { described: [...described.filter((each) => each.from !== from), description] }),
    verdict: { ...data, seq, checkpoint: head, ...(askedBefore && { askedBefore }) },
    earlierVerdict: data.criteria.length > 0 ? undefined : weighed,
    askedFor: isJudged ? [...new Set([...askedFor.filter(Boolean), ...ids])] : askedFor,
  };
}

/** What a change of the goal does to its verdict. */
export function verdictAfter({ verdict, goal: before }: RunState, goal: Goal, confirms?: number): Partial<RunState> {
  if (!verdict || goal.id !== before?.id) return {};
  if (confirms !== undefined) return { verdict: { ...verdict, confirmed: true } };
  return termsOf(goal) === termsOf(before) ? {} : { verdict: { ...verdict, outdated: true }, askedFor: [] };
}
