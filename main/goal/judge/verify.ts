// What the host makes of the judge's reply.
import { headAndTail } from '#shared/base/text';
import type { Criterion } from '#shared/domain/goal';
import { criterionName, type JudgedCriterion, type Verdict } from '#shared/domain/verdict';
import type { Reply } from './reply.ts';

const REASON_CHARS = 4000;
const CRITERION_CHARS = 500;

type Answer = NonNullable<Reply['criteria']>[number];
/** `unseen`: it holds an image that the judge was not shown. */
type Citable = { seq: number; stale: boolean; unseen?: boolean };
type Weighed = JudgedCriterion & { fault?: string };

const isNumber = (given: unknown, number: number) => given === number || given === String(number);

/** Answers about one criterion. If they disagree, the worst counts. */
function weigh(about: Pick<Weighed, 'id' | 'criterion'>, answers: Answer[], records: Citable[]): Weighed {
  const cited = records.filter(({ seq }) => answers.some(({ evidence }) => evidence?.some((id) => isNumber(id, seq))));
  const fresh = cited.filter(({ stale }) => !stale);
  const seen = fresh.filter(({ unseen }) => !unseen);
  const found = (met: Weighed['met'], evidence: Citable[], fault?: string): Weighed => ({
    ...about,
    met,
    evidence: evidence.map(({ seq }) => seq),
    fault: fault && `"${criterionName(about)}" ${fault}.`,
  });
  if (answers.length === 0) return found(false, [], 'was left out of the verdict');
  if (answers.some(({ met }) => met === false)) return found(false, fresh, 'is not met');
  if (answers.some(({ met }) => met === null)) return found(null, fresh);
  if (cited.length === 0) return found(false, [], 'cites nothing that the host recorded for this goal');
  if (fresh.length === 0) return found(false, [], 'rests on stale results, from before the last change');
  return seen.length > 0 ? found(true, seen) : found(null, fresh);
}

/** Every approved criterion in its approved words, and then what else the judge found wanting. */
function weighAll(answers: Answer[], records: Citable[], approved: Criterion[]): Weighed[] {
  const agreed = approved.map(({ id, text }) =>
    weigh(
      { id, criterion: text },
      answers.filter((answer) => isNumber(answer.id, id)),
      records,
    ),
  );
  const own = answers
    .filter((answer) => !approved.some(({ id }) => isNumber(answer.id, id)))
    .filter(({ met }) => approved.length === 0 || met !== true)
    .map((answer) =>
      weigh({ criterion: headAndTail(answer.criterion ?? 'The goal', CRITERION_CHARS) }, [answer], records),
    );
  return [...agreed, ...own];
}

/** Keeps the citations of fresh records in the packet, and lets MET stand only if every criterion has one. */
export function verified(
  reply: Reply,
  records: Citable[],
  approved: Criterion[] = [],
  { mayAskPerson = true } = {},
): Verdict {
  const weighed = weighAll(reply.criteria ?? [], records, approved).map((each) =>
    each.met !== null || mayAskPerson ? each : { ...each, met: false, fault: `"${each.criterion}" is not shown.` },
  );
  const faults =
    weighed.length > 0 ? weighed.flatMap(({ fault }) => fault ?? []) : ['No criterion was shown to be met.'];
  const unverified = weighed.filter(({ met }) => met === null).map((each) => `"${criterionName(each)}"`);

  const said = reply.reason?.trim();
  const overruled = `The judge's MET does not count. ${faults.join(' ')} Run commands that show each criterion on the files as they are now.`;
  const reason = [
    reply.verdict === 'MET' && faults.length > 0 ? overruled : said || faults.join(' '),
    unverified.length > 0 &&
      `The judge could not verify ${unverified.join(', ')}. Supply evidence if you can, such as a command's output or a screenshot. Otherwise the person is asked to confirm it.`,
  ];
  return {
    verdict: faults.length + unverified.length > 0 ? 'NOT_MET' : reply.verdict,
    reason: headAndTail(reason.filter(Boolean).join('\n\n') || 'The judge gave no reason.', REASON_CHARS),
    criteria: weighed.map(({ fault: _fault, ...criterion }) => criterion),
    ...(reply.commit && faults.length === 0 && { commit: reply.commit }),
  };
}
