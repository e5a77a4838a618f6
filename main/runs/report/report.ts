import { type RunView, summaryOf } from '#shared/api/view';
import { plural } from '#shared/base/text';
import type { Needs } from '#shared/domain/boundary';
import type { FileChange } from '#shared/domain/changes';
import { flagTitle } from '#shared/domain/flags';
import type { RunEvent } from '#shared/log/events';
import { afterAccepting, afterAcceptingWords, flagsOf, PROOF_WORDS, proofOf } from '#shared/log/proof';
import { type CheckRecord, passed, pendingOf, type RunState, type Spending } from '#shared/log/state';
import { ACCOUNT_CAUTION, acceptedWords, accountTitle, conflictWords } from '#shared/words/accepted';
import { approvalWords, notesOf } from '#shared/words/notes';
import { obstacleWords } from '#shared/words/obstacle';
import { doneWords, STOPS } from '#shared/words/standing';
import { type Quote, quoting } from './markdown.ts';

type EventAt = (seq: number) => Promise<RunEvent | undefined>;
/** Paragraphs of Markdown. One that is absent or empty is left out. */
type Paragraphs = (string | false | undefined)[];

/** A pull request's description holds about 65,000 characters. */
const LISTED = 200;
const OUTPUT_CHARS = 1500;

const section = (title: string, paragraphs: Paragraphs) =>
  paragraphs.some(Boolean) ? [`## ${title}`, ...paragraphs] : [];
const list = (items: string[], most = LISTED) =>
  [...items.slice(0, most), ...(items.length > most ? [`and ${items.length - most} more`] : [])]
    .map((item) => `- ${item}`)
    .join('\n');
const at = (checkpoint = '') => `checkpoint \`${checkpoint.slice(0, 10)}\``;

function outcomeOf(result: { exitCode: number; timedOut: boolean }): string {
  if (result.timedOut) return 'timed out';
  return passed(result) ? 'passed' : `failed with exit code ${result.exitCode}`;
}

function outcome(view: RunView, { prose, block, code }: Quote): Paragraphs {
  const { state, status, damage } = view;
  const { cause } = summaryOf(view);
  const rounds = plural(state.rounds, 'round');
  const why = cause ? `${STOPS[cause.stop].words}. ${prose(cause.detail)}`.trim() : `Still ${status}.`;
  return [
    state.goal?.phase === 'complete'
      ? `**${doneWords(flagsOf(state).length)}: ${PROOF_WORDS[proofOf(state)]}**, after ${rounds}.`
      : `**Not done** after ${rounds}. ${why}`,
    state.goal?.phase === 'complete' && cause?.isUnfinished && `A later turn did not end. ${why}`,
    ...notesOf(view, code),
    state.obstacle && `${obstacleWords(state.obstacle.round)}: ${prose(state.obstacle.reason)}`,
    damage && `The log is damaged, and this report reaches only up to there: ${prose(damage)}`,
    ...state.repairs.map((repair) => prose(repair)),
    ...afterAccepting(state).flatMap(({ command, byModel }) => [`${afterAcceptingWords(byModel)}:`, block(command)]),
  ];
}

function citation(event: RunEvent | undefined, state: RunState, { code, prose }: Quote): string {
  switch (event?.type) {
    case 'check/result': {
      const { kind, command, checkpoint } = event.data;
      const how = kind === 'originals' ? ' with the original tests' : '';
      return `The check ${code(command)} ${outcomeOf(event.data)}${how}, on ${at(checkpoint)}`;
    }
    case 'tool/result': {
      const { tool, subject, exitCode, timedOut, status, subagent } = event.data;
      const end = timedOut ? 'timed out' : exitCode === undefined ? status : `exit code ${exitCode}`;
      const who = subagent ? 'A subagent' : 'The worker';
      return `${who} ran ${prose(tool)} ${code(subject)}: ${end}, on ${at(state.verdict?.checkpoint)}`;
    }
    case 'workspace/ready':
    case 'workspace/checkpoint':
      return `The diff, up to ${at(event.data.checkpoint)}`;
    case 'workspace/flags':
      return `The flags: ${flagsOf(state).length || 'none'}`;
    default:
      return 'An event that cannot be read';
  }
}

async function proof(state: RunState, eventAt: EventAt, quote: Quote): Promise<Paragraphs> {
  const { verdict } = state;
  if (!verdict) return [];
  const byHost = (await eventAt(verdict.seq))?.source.kind === 'host';
  if (byHost) return ['A check failed in the latest round, so the judge was not asked.'];
  const criteria = verdict.criteria.map(async ({ criterion, met, evidence }) => {
    const cited = evidence.map(async (seq) => `\n  - ${citation(await eventAt(seq), state, quote)} (event ${seq})`);
    return `**${met ? 'Met' : 'Not met'}:** ${quote.prose(criterion)}${(await Promise.all(cited)).join('')}`;
  });
  return [
    `Latest verdict: \`${verdict.verdict}\`. ${quote.prose(verdict.reason)}`,
    verdict.checkpoint !== state.head && '**The files have changed since this verdict.**',
    list(await Promise.all(criteria)),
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
  return (await Promise.all(each)).flat();
}

function changed(changes: FileChange[], state: RunState, { code }: Quote): Paragraphs {
  const { accepted, discarded } = state;
  const sum = (side: 'added' | 'removed') => changes.reduce((lines, change) => lines + change[side], 0);
  const line = ({ status, oldPath, path, binary, added, removed, heldBack }: FileChange) =>
    `${code(path)} ${status}${oldPath ? ` from ${code(oldPath)}` : ''} (${binary ? 'binary' : `+${added} −${removed}`})` +
    (heldBack ? ', held back unless chosen by name' : '');
  return [
    changes.length > 0 ? `${plural(changes.length, 'file')}, +${sum('added')} −${sum('removed')}.` : 'No file changed.',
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

function cost({ usage, usageByRole, config }: RunState, { code }: Quote): Paragraphs {
  const dollars = (amount: number) => `US$${amount.toFixed(amount > 0 && amount < 0.01 ? 4 : 2)}`;
  const spent = ({ tokens, estimated, requests, cost, knownCost }: Spending) => {
    const price = cost !== null ? dollars(cost) : knownCost > 0 ? `at least ${dollars(knownCost)}` : 'price unknown';
    return `${estimated ? 'about ' : ''}${tokens.toLocaleString('en')} tokens in ${plural(requests, 'request')}, ${price}`;
  };
  const modelOf = (role: string) => config.models[role === 'judge' || role === 'reviewer' ? role : 'worker'].model;
  return [
    `In all, ${spent(usage)}. Cached input counts as a tenth.`,
    list(Object.entries(usageByRole).map(([role, used]) => `${role} (${code(modelOf(role))}): ${spent(used)}`)),
  ];
}

/** The outcome, proof, changes, decisions and cost of a run, as Markdown fit for a pull request. */
export async function renderReport(
  view: RunView,
  changes: FileChange[],
  eventAt: EventAt,
  secrets: string[],
): Promise<string> {
  const { state } = view;
  const quote = quoting(secrets);
  const { prose, code, block } = quote;
  const goal = state.goal ?? state.lastGoal;
  const flags = flagsOf(state).map(
    ({ kind, path, detail }) => `**${prose(flagTitle(kind))}**${path && ` ${code(path)}`}: ${prose(detail)}`,
  );
  const paragraphs = [
    `# ${prose(summaryOf(view).title || 'A run with no goal', 80)}`,
    ...outcome(view, quote),
    ...section('Flags', [list(flags, Infinity)]),
    ...(state.account ? section(accountTitle(state.account), [`${ACCOUNT_CAUTION}:`, block(state.account.text)]) : []),
    ...section('Goal', [
      goal && block(goal.objective),
      goal?.personsWording && `The model worded that. The person wrote:\n\n${block(goal.personsWording)}`,
    ]),
    ...section('Proof', await proof(state, eventAt, quote)),
    ...section('Checks', await checks(state, eventAt, quote)),
    ...section('Changes', changed(changes, state, quote)),
    ...section('Decisions', decisions(state, quote)),
    ...section('Cost', cost(state, quote)),
    `Nightjar run ${code(state.runId)}${state.boundary ? `, sandboxed by ${state.boundary.backend}` : ''}.`,
  ];
  return `${paragraphs.filter(Boolean).join('\n\n')}\n`;
}
