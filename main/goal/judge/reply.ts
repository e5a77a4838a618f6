import * as z from 'zod';
import { jsonIn } from '#shared/base/json-in';
import { headAndTail } from '#shared/base/text';
import type { Verdict } from '#shared/domain/verdict';

const REASON_CHARS = 4000;
const CRITERION_CHARS = 500;

const replySchema = z.object({
  verdict: z
    .string()
    .transform((word) => word.trim().toUpperCase().replace(/[ -]/, '_'))
    .pipe(z.enum(['MET', 'NOT_MET'])),
  reason: z.string().nullish(),
  criteria: z
    .array(
      z.object({
        criterion: z.string(),
        met: z.union([z.boolean(), z.stringbool({ truthy: ['true'], falsy: ['false'] })]),
        evidence: z.array(z.unknown()).nullish(),
      }),
    )
    .nullish(),
});
type Reply = z.infer<typeof replySchema>;

const PLANTED = /verdict(?:\W|\\[nrt]){1,40}MET\b/i;
const BARE = /^\s*(?:```\w*\s*)?\{.*\}\s*(?:```\s*)?$/s;

/**
 * The one verdict in a reply. The worker can plant a verdict in the packet for the judge to quote while it objects. So
 * verdicts that disagree are none, and where the packet holds such a thing, so is a MET with prose around it.
 */
export function replyIn(text: string, packet: string): Reply | undefined {
  // A local server may leave the model's reasoning, with its drafts, in the text.
  const answer = text.replace(/^\s*<think>.*?(?:<\/think>|$)/s, '');
  const offered = jsonIn(answer).filter((value) => Object.hasOwn(value as object, 'verdict'));
  const replies = offered.map((value) => replySchema.safeParse(value).data);
  const last = replies.at(-1);
  if (replies.some((reply) => reply?.verdict !== last?.verdict)) return undefined;
  return last?.verdict === 'MET' && !BARE.test(answer) && PLANTED.test(packet) ? undefined : last;
}

/** Keeps the citations of fresh records in the packet, and lets MET stand only if every criterion has one. */
export function verified(reply: Reply, records: { seq: number; stale: boolean }[]): Verdict {
  const faults: string[] = [];
  const criteria = (reply.criteria ?? []).map((given) => {
    const criterion = headAndTail(given.criterion, CRITERION_CHARS);
    const cited = records.filter(({ seq }) => given.evidence?.some((id) => id === seq || id === String(seq)));
    const evidence = cited.filter((record) => !record.stale).map((record) => record.seq);
    if (!given.met) faults.push(`"${criterion}" is not met.`);
    else if (cited.length === 0) faults.push(`"${criterion}" cites nothing that the host recorded for this goal.`);
    else if (evidence.length === 0) faults.push(`"${criterion}" rests on stale results, from before the last change.`);
    return { criterion, met: given.met && evidence.length > 0, evidence };
  });
  if (criteria.length === 0) faults.push('No criterion was shown to be met.');

  const overruled = reply.verdict === 'MET' && faults.length > 0;
  const reason = overruled
    ? `The judge's MET does not count. ${faults.join(' ')} Run commands that show each criterion on the files as they are now.`
    : reply.reason?.trim() || faults.join(' ') || 'The judge gave no reason.';
  return { verdict: overruled ? 'NOT_MET' : reply.verdict, reason: headAndTail(reason, REASON_CHARS), criteria };
}
