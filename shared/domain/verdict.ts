import * as z from 'zod';
import type { Criterion } from './goal.ts';

const judgedSchema = z.object({
  /** Of an approved criterion, whose approved text is then in `criterion`. One of the judge's own has none. */
  id: z.int().optional(),
  criterion: z.string(),
  /** Null if it cannot be verified here. A log in format 1 never holds that. */
  met: z.boolean().nullable(),
  /** Only the citations that the host verified, as the `seq` of events in the log. */
  evidence: z.array(z.int()),
});
export type JudgedCriterion = z.infer<typeof judgedSchema>;

export const verdictSchema = z.object({
  verdict: z.enum(['MET', 'NOT_MET', 'ERROR']),
  reason: z.string(),
  criteria: z.array(judgedSchema),
  /** A commit message for the goal's diff, as the judge wrote it. */
  commit: z.string().optional(),
});
export type Verdict = z.infer<typeof verdictSchema>;

export const isAbout = ({ id, criterion }: JudgedCriterion, approved: Criterion): boolean =>
  id === approved.id && criterion === approved.text;

/** The approved criteria that are neither shown to be met nor, with `orUnverified`, beyond verifying. */
export const lacking = (
  { criteria }: Verdict,
  approved: Criterion[] = [],
  { orUnverified = false } = {},
): Criterion[] =>
  approved.filter(
    (each) =>
      !criteria.some(
        (found) => isAbout(found, each) && (found.met === null ? orUnverified : found.met && found.evidence.length > 0),
      ),
  );

export const unverifiedIn = ({ criteria }: Verdict): JudgedCriterion[] => criteria.filter(({ met }) => met === null);

export const criterionName = ({ id, criterion }: Pick<JudgedCriterion, 'id' | 'criterion'>): string =>
  `${id === undefined ? '' : `${id}. `}${criterion.replace(/\s+/g, ' ')}`;
