// `nightjar rehearse` and `nightjar plan`: what can be tried and agreed while the person is still there.
import type { Proposal, Rehearsal } from '#shared/api/view';
import type { Plan } from '#shared/domain/plan';
import { verdictOf } from '#shared/words/rehearsal';
import { healthText, quoted, spendingText } from './status.ts';

export function rehearsalText(rehearsal: Rehearsal): string {
  const { words, names } = verdictOf(rehearsal);
  return [
    ...rehearsal.steps.map(healthText),
    ...rehearsal.refusedHosts.map((host) => `Refused host: ${host}`),
    ...rehearsal.warnings.map((warning) => `Warning: ${warning}`),
    names ? `${words}: ${names}.` : `${words}.`,
  ].join('\n');
}

/** What `run --plan` takes. What is said about the plan is under `report`, which that ignores. */
export const planDocument = ({ plan, ...report }: Proposal) => ({ ...plan, report });

/** A model wrote it, so each command and host is quoted, and no line can pass for one of ours. */
export function planText(plan: Plan, trial?: Proposal['hiddenTrial']): string {
  const { criteria = [], questions = [], checks = [], setup, hosts = [], hiddenTests } = plan;
  const oneLine = (text: string) => quoted(text).slice(1, -1).replaceAll('\\"', '"');
  const section = (title: string, lines: string[]) =>
    lines.length > 0 ? [title, ...lines.map((line) => `  ${line}`)] : [];
  const onOldCode = (failed?: boolean) =>
    failed === false ? 'PASSES on the old code' : failed ? 'fails on the old code' : 'did not pass on the old code';
  return [
    ...section(
      'Done when',
      criteria.map((text, index) => `${index + 1}. ${oneLine(text)}`),
    ),
    ...section(
      'Questions',
      questions.map(
        ({ question, answer }) => `${oneLine(question)} ${answer ? `Assumed: ${oneLine(answer)}` : 'No answer yet.'}`,
      ),
    ),
    ...section('Checks', checks.map(quoted)),
    ...section('Setup', setup ? [quoted(setup)] : []),
    ...section('Hosts to allow', hosts.map(quoted)),
    ...section(
      'Hidden tests',
      hiddenTests
        ? [
            `${Object.keys(hiddenTests.files).map(quoted).join(', ')}, run by ${quoted(hiddenTests.command)}`,
            ...(trial && trial.tests.length === 0 ? ['They fail on the old code.'] : []),
            ...(trial?.tests ?? []).map(({ name, failed }) => `${oneLine(name)}: ${onOldCode(failed)}`),
          ]
        : [],
    ),
  ].join('\n');
}

function itemsText(items: NonNullable<Plan['steps']>, savedAs?: string): string {
  const lines = items.flatMap(({ objective, checks }, at) => [
    `  ${at + 1}. ${quoted(objective)}`,
    ...checks.map((check) => `     check: ${quoted(check)}`),
  ]);
  const next = savedAs
    ? `Read and edit ${savedAs}, and give it to: nightjar run --list`
    : 'Save it with --out-list FILE, for: nightjar run --list';
  return ['Steps, which run --plan adds to the goal. They can be a list instead.', ...lines, next].join('\n');
}

export function proposalText(
  { rehearsal, plan, hiddenTrial, warnings, usage }: Proposal,
  savedAs?: string,
  listSavedAs?: string,
): string {
  const next = savedAs
    ? `Nothing has effect yet. Read and edit ${savedAs}, and approve it with: nightjar run --plan ${savedAs} and the same flags`
    : 'Nothing has effect yet. To edit and approve a plan, save it with --out FILE, and give that to: nightjar run --plan';
  return [
    rehearsalText(rehearsal),
    plan && planText(plan, hiddenTrial),
    plan?.steps && itemsText(plan.steps, listSavedAs),
    [
      ...warnings.map((warning) => `Warning: ${warning}`),
      `The planner spent ${spendingText(usage)}.`,
      ...(plan ? [next] : []),
    ].join('\n'),
  ]
    .filter(Boolean)
    .join('\n\n');
}
