import type { RunSummary } from '../api/view.ts';
import { type Group, standingOf } from './standing.ts';

const BY_URGENCY: Group[] = ['needs-you', 'going', 'done', 'stopped', 'closed'];
const rankOf = (run: RunSummary) => BY_URGENCY.indexOf(standingOf(run).group);

/** For a list that is cut short. Old runs pile up, and must not push out one that asks or works. */
export const mostUrgentFirst = (runs: RunSummary[]): RunSummary[] => runs.toSorted((a, b) => rankOf(a) - rankOf(b));
