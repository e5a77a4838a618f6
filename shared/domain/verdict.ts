import * as z from 'zod';

export const verdictSchema = z.object({
  verdict: z.enum(['MET', 'NOT_MET', 'ERROR']),
  reason: z.string(),
  /** `evidence` holds only the citations that the host verified, as the `seq` of events in the log. */
  criteria: z.array(z.object({ criterion: z.string(), met: z.boolean(), evidence: z.array(z.int()) })),
});
export type Verdict = z.infer<typeof verdictSchema>;
