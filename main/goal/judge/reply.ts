import * as z from 'zod';
import { jsonIn } from '#shared/base/json-in';
import { answerIn, hasClosingTag } from '../../model/reasoning.ts';

const replySchema = z.object({
  verdict: z
    .string()
    .transform((word) => word.trim().toUpperCase().replace(/[ -]/, '_'))
    .pipe(z.enum(['MET', 'NOT_MET'])),
  reason: z.string().nullish(),
  /** A message that cannot be used costs no verdict. */
  commit: z.string().trim().max(4000).optional().catch(undefined),
  criteria: z
    .array(
      z
        .object({
          id: z.unknown().optional(),
          criterion: z.string().nullish(),
          met: z.union([z.boolean(), z.null(), z.stringbool({ truthy: ['true'], falsy: ['false'] })]),
          evidence: z.array(z.unknown()).nullish(),
        })
        .refine(({ id, criterion }) => typeof criterion === 'string' || (id ?? null) !== null),
    )
    .nullish(),
});
export type Reply = z.infer<typeof replySchema>;

const PLANTED = /verdict(?:\W|\\[nrt]){1,40}MET\b/i;
const BARE = /^\s*(?:```\w*\s*)?\{.*\}\s*(?:```\s*)?$/s;

/**
 * The one verdict in a reply. The worker can plant a verdict in the packet for the judge to quote while it objects. So
 * verdicts that disagree are none, and where the packet holds such a thing, so is a MET with prose around it.
 */
export function replyIn(text: string, packet: string): Reply | undefined {
  // A planted closing tag would turn the judge's own words before it into reasoning.
  const answer = answerIn(text, { needsOpening: hasClosingTag(packet) && PLANTED.test(packet) });
  const offered = jsonIn(answer).filter((value) => Object.hasOwn(value as object, 'verdict'));
  const replies = offered.map((value) => replySchema.safeParse(value).data);
  const last = replies.at(-1);
  if (replies.some((reply) => reply?.verdict !== last?.verdict)) return undefined;
  return last?.verdict === 'MET' && !BARE.test(answer) && PLANTED.test(packet) ? undefined : last;
}
