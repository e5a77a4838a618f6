import { type RunView, summaryOf } from '#shared/api/view';
import { listed, plural } from '#shared/base/text';
import type { Needs } from '#shared/domain/boundary';
import type { FileChange } from '#shared/domain/changes';
import { flagTitle } from '#shared/domain/flags';
import { afterAccepting, afterAcceptingWords, flagsOf, inspectionOf, PROOF_WORDS, proofOf } from '#shared/log/proof';
import { type CheckRecord, endOf, passed, pendingOf, type RunState, type Spending } from '#shared/log/state';
import { ACCOUNT_CAUTION, acceptedWords, accountTitle, conflictWords } from '#shared/words/accepted';
import { approvalWords, notesOf } from '#shared/words/notes';
import { obstacleWords } from '#shared/words/obstacle';
import { oldSourceWords } from '#shared/words/proof';
import { cacheWords, roleWords, roundsWords } from '#shared/words/spending';
import { doneWords, STOPS } from '#shared/words/standing';
import { descriptionsOf, partsOf } from './commit-message.ts';
import { list, type Paragraphs, type Quote, quoting } from './markdown.ts';
import {
  type EventAt,
  hiddenTests,
  inspection,
  type KeepImage,
  OUTPUT_CHARS,
  otherPictures,
  outcomeOf,
  proof,
} from './proof.ts';

const FILES_NAMED = 10;

/** For a report that is part of another page. `title` replaces the run's own, or leaves it out. */
export interface Layout {
  title?: string | false;
  /** The level of the title's heading. */
  depth?: number;
  /** The branch that the page is about. */
  branch?: string;
}

function outcome(view: RunView, { prose, block, code }: Quote): Paragraphs {
  const { state, status, damage } = view;
  const { cause } = summaryOf(view);
  const rounds = plural(state.rounds, 'round');
  const why = cause ? `${STOPS[cause.stop].words}. ${prose(cause.detail)}`.trim() : `Still ${status}.`;
  return [
    state.goal?.phase === 'complete'
      ? `**${doneWords(flagsOf(state).length)}: ${PROOF_WORDS[proofOf(state)]}**, after ${rounds}, and ${inspectionOf(state).words}.`
      : `**Not done** after ${rounds}. ${why}`,
    state.goal?.phase === 'complete' && cause?.isUnfinished && `A later turn did not end. ${why}`,
    ...notesOf(view, code),
    state.obstacle && `${obstacleWords(state.obstacle.round)}: ${prose(state.obstacle.reason)}`,
    damage && `The log is damaged, and this report reaches only up to there: ${prose(damage)}`,
    ...state.repairs.map((repair) => prose(repair)),
    ...afterAccepting(state).flatMap(({ command, byModel }) => [`${afterAcceptingWords(byModel)}:`, block(command)]),
  ];
}

async function checks(state: RunState, eventAt: EventAt, { code, block }: Quote): Promise<Paragraphs> {
  const commands = (state.goal ?? state.lastGoal)?.checks ?? [];
  if (commands.length === 0) return ['The goal has no checks, so Nightjar itself ran nothing to confirm the work.'];
  const told = (result?: CheckRecord) =>
    result ? outcomeOf(result) + (result.stale ? ', but that result is stale' : '') : 'not run';
  const each = commands.map(async (command) => {
    const lists = [state.runBaseline, state.baseline, state.checks, state.originals];
    const [before, beforeGoal, after, originals] = lists.map((results) =>
      results.find((result) => result.command === command),
    );
    const putBack = state.originalPaths.length > 0 ? originals : undefined;
    const failure = [after, putBack].find((result) => result && !passed(result));
    const event = failure && (await eventAt(failure.seq));
    return [
      code(command),
      list([
        `Before: ${told(before)}`,
        ...(state.goalStart === state.start ? [] : [`Before the latest goal: ${told(beforeGoal)}`]),
        `After: ${told(after)}`,
        ...(putBack ? [`After, with the original tests and configuration put back: ${told(putBack)}`] : []),
      ]),
      event?.type === 'check/result' && event.data.output.trim() && block(event.data.output, OUTPUT_CHARS),
    ];
  });
  return [...(await Promise.all(each)).flat(), oldSourceWords(state, code)?.words];
}

/** The proof is about all of the work as it is now, which a branch may not have. */
function shortfall(state: RunState, changes: FileChange[], branch: string, { code }: Quote): string | undefined {
  const { files, commits } = state.acceptedSoFar.find((each) => each.branch === branch) ?? {};
  if (commits?.at(-1)?.checkpoint !== endOf(state)) return '**The run has worked on since this branch was made.**';
  const taken = new Set(files);
  const lacking = changes.filter(({ path }) => !taken.has(path)).map(({ path }) => code(path));
  if (lacking.length === 0) return undefined;
  return `**The branch lacks part of the work that this describes:** ${listed(lacking, FILES_NAMED)}.`;
}

function sizeOf(changes: FileChange[]): string {
  const sum = (side: 'added' | 'removed') => changes.reduce((lines, change) => lines + change[side], 0);
  return `${plural(changes.length, 'file')}, +${sum('added')} −${sum('removed')}`;
}

function changed(changes: FileChange[], state: RunState, { code }: Quote): Paragraphs {
  const { accepted, discarded } = state;
  const line = ({ status, oldPath, path, binary, added, removed, heldBack }: FileChange) =>
    `${code(path)} ${status}${oldPath ? ` from ${code(oldPath)}` : ''} (${binary ? 'binary' : `+${added} −${removed}`})` +
    (heldBack ? ', held back unless chosen by name' : '');
  return [
    changes.length > 0 ? `${sizeOf(changes)}.` : 'No file changed.',
    list(changes.map(line)),
    accepted
      ? [...acceptedWords(state, code), ...conflictWords(accepted, code)].join(' ')
      : discarded && 'The work was discarded.',
    list(accepted?.left.map(({ path }) => `Not accepted: ${code(path)}`) ?? []),
  ];
}

function decisions(state: RunState, { code }: Quote): Paragraphs {
  const asked = ({ tool, needs }: { tool: string; needs: Needs }) =>
    [code(tool), ...Object.entries(needs).flatMap(([kind, all]) => all.map((one) => `${kind} ${code(one)}`))].join(
      ', ',
    );
  const who = { human: 'the person', reviewer: 'the reviewer model' };
  return [
    list([
      ...pendingOf(state).map((request) => `**Waiting for a decision:** ${asked(request)}`),
      ...state.decisions.map((one) =>
        [`${one.approved ? 'Approved' : 'Denied'} by ${who[one.by]}: ${asked(one)}`, approvalWords(state, one)]
          .filter(Boolean)
          .join('. '),
      ),
      ...state.hosts.map(({ host, allowed, refused }) => `${code(host)}: ${allowed} allowed, ${refused} refused`),
    ]),
  ];
}

function cost(state: RunState, { code }: Quote): Paragraphs {
  const dollars = (amount: number) => `US$${amount.toFixed(amount > 0 && amount < 0.01 ? 4 : 2)}`;
  const spent = ({ tokens, estimated, requests, cost, knownCost }: Spending) => {
    const price = cost !== null ? dollars(cost) : knownCost > 0 ? `at least ${dollars(knownCost)}` : 'price unknown';
    return `${estimated ? 'about ' : ''}${tokens.toLocaleString('en')} tokens in ${plural(requests, 'request')}, ${price}`;
  };
  const cache = cacheWords(state.usage);
  return [
    `In all, ${spent(state.usage)}. Cached input counts as a tenth${cache ? `, and ${cache}` : ''}.`,
    list(
      state.usageByModel.map((used) => {
        const who = [code(used.model), roundsWords(state, used)].filter(Boolean).join(', ');
        return `${roleWords(used)} (${who}): ${spent(used)}`;
      }),
    ),
  ];
}

/** A run as the description of a pull request: what a reviewer reads first, and the audit trail folded below. */
export async function renderReport(
  view: RunView,
  changes: FileChange[],
  eventAt: EventAt,
  secrets: string[],
  keepImage?: KeepImage,
  { title, depth = 1, branch }: Layout = {},
): Promise<string> {
  const { state } = view;
  const quote = quoting(secrets);
  const { prose, code, block, quotation } = quote;
  const section = (heading: string, paragraphs: Paragraphs) =>
    paragraphs.some(Boolean) ? [`${'#'.repeat(depth + 1)} ${heading}`, ...paragraphs] : [];
  const described = descriptionsOf(state, state.start, endOf(state)).map(({ text }) => partsOf(text, state, secrets));
  const summary = described
    .flatMap(({ subject, body }, at) => (at === 0 && body ? body : [subject, body]))
    .join('\n\n');
  const heading =
    title ?? ((!state.forkedFrom && described[0]?.subject) || summaryOf(view).title || 'A run with no goal');
  const goal = state.goal ?? state.lastGoal;
  const flags = flagsOf(state).map(
    ({ kind, path, detail }) => `**${prose(flagTitle(kind))}**${path && ` ${code(path)}`}: ${prose(detail)}`,
  );
  const paragraphs = [
    heading && `${'#'.repeat(depth)} ${prose(heading, 80)}`,
    ...outcome(view, quote),
    branch && shortfall(state, changes, branch, quote),
    ...section('Flags', [list(flags, Infinity)]),
    ...section('What changed and why', [
      summary.trim() && `The judge, a model, describes the diff:\n\n${quotation(summary)}`,
      changes.length > 0 &&
        `${sizeOf(changes)}: ${listed(
          changes.map(({ path }) => code(path)),
          FILES_NAMED,
        )}.`,
    ]),
    ...section('Goal', [
      goal && block(goal.objective),
      goal?.personsWording && `The model worded that. The person wrote:\n\n${block(goal.personsWording)}`,
    ]),
    ...(state.account
      ? section(accountTitle(state.account), [`${ACCOUNT_CAUTION}:`, quotation(state.account.text)])
      : []),
    ...section('Proof', await proof(state, eventAt, quote, keepImage)),
    ...section('Pictures', await otherPictures(state, eventAt, quote, keepImage)),
    '<details>\n<summary>Audit trail</summary>',
    ...section('Checks', await checks(state, eventAt, quote)),
    ...section('Hidden tests', await hiddenTests(state, eventAt, quote)),
    ...section('Inspection', state.inspection || state.verdict ? await inspection(state, eventAt, quote) : []),
    ...section('Changes', changed(changes, state, quote)),
    ...section('Decisions', decisions(state, quote)),
    ...section('Cost', cost(state, quote)),
    '</details>',
    `Nightjar run ${code(state.runId)}${state.boundary ? `, sandboxed by ${state.boundary.backend}` : ''}.`,
  ];
  return `${paragraphs.filter(Boolean).join('\n\n')}\n`;
}
