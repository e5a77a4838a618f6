import * as z from 'zod';

export const roundSourceSchema = z.object({
  kind: z.literal('goal-round'),
  goalId: z.string(),
  revision: z.int(),
  round: z.int(),
});
export type RoundSource = z.infer<typeof roundSourceSchema>;

/** Who an event came from, as the log holds it. */
export const sourceSchema = z.discriminatedUnion('kind', [
  roundSourceSchema,
  z.object({ kind: z.enum(['human', 'model', 'subagent', 'tool', 'judge', 'reviewer', 'host']) }),
]);
export type Source = z.infer<typeof sourceSchema>;

declare const minted: unique symbol;
/** Proof that a person acted. Only main/runs/human.ts makes one: a source read from a log does not have this type. */
export type Human = { readonly kind: 'human'; readonly [minted]: true };

/** What may be put on a new event. */
export type Stamp = Human | RoundSource | { kind: Exclude<Source['kind'], 'human' | 'goal-round'> };

export const HOST = { kind: 'host' } as const;
