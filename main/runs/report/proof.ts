// The report's criteria with their evidence, its hidden tests and its inspection.
import { plural } from '#shared/base/text';
import { checklistOf, type Item } from '#shared/log/checklist';
import type { EventData, RunEvent } from '#shared/log/events';
import { flagsOf } from '#shared/log/proof';
import { passed, type RunState } from '#shared/log/state';
import { imagesOf } from '#shared/words/event';
import { hiddenRows, hiddenTestsWords, inspectionWords, MARKS, NOTES_CAUTION, tallyWords } from '#shared/words/proof';
import { list, type Paragraphs, type Quote } from './markdown.ts';

export type EventAt = (seq: number) => Promise<RunEvent | undefined>;
/** Keeps an image beside the report, and gives its file's name. */
export type KeepImage = (image: { mediaType: string; blob: string }) => string;

export const OUTPUT_CHARS = 1500;
const CALLS_LISTED = 40;
const OTHER_PICTURES = 3;
/** An inspection logs its usage and its boundary between the calls. */
const MOST_EVENTS_OF_INSPECTION = 2000;

const at = (checkpoint = '') => `checkpoint \`${checkpoint.slice(0, 10)}\``;

export function outcomeOf(result: { exitCode: number; timedOut: boolean }): string {
  if (result.timedOut) return 'timed out';
  return passed(result) ? 'passed' : `failed with exit code ${result.exitCode}`;
}

function callWords(
  { tool, subject, exitCode, timedOut, status }: EventData<'inspection/call'>,
  { prose, code }: Quote,
) {
  const end = timedOut ? 'timed out' : exitCode === undefined ? status : `exit code ${exitCode}`;
  return `${prose(tool)} ${code(subject)}: ${end}`;
}

const RUN_WITH: Record<string, string> = {
  originals: ' with the original tests',
  'old-source': ' with the new tests on the old source',
};

function citation(event: RunEvent | undefined, state: RunState, judged: string | undefined, quote: Quote): string {
  switch (event?.type) {
    case 'check/result': {
      const { kind, command, checkpoint } = event.data;
      return `The check ${quote.code(command)} ${outcomeOf(event.data)}${RUN_WITH[kind] ?? ''}, on ${at(checkpoint)}`;
    }
    case 'tool/result':
      return `${event.data.subagent ? 'A subagent' : 'The worker'} ran ${callWords(event.data, quote)}, on ${at(judged)}`;
    case 'inspection/call':
      return `The inspector ran ${callWords(event.data, quote)}, on ${at(judged)}`;
    case 'hidden/result':
      return `The hidden tests ${outcomeOf(event.data)}, on ${at(event.data.checkpoint)}`;
    case 'workspace/ready':
    case 'workspace/checkpoint':
      return `The diff, up to ${at(event.data.checkpoint)}`;
    case 'workspace/flags':
      return `The flags: ${flagsOf(state).length || 'none'}`;
    case 'goal/change':
      return 'The files that the goal names, as they were at its start';
    default:
      return 'An event that cannot be read';
  }
}

function pictures(event: RunEvent | undefined, keep?: KeepImage): string {
  const images = event ? imagesOf(event) : [];
  if (keep) return images.map((image) => `\n\n    ![The image of event ${event?.seq}](${keep(image)})\n`).join('');
  return images.length > 0 ? `, with ${plural(images.length, 'image')} that a saved report shows` : '';
}

export async function proof(state: RunState, eventAt: EventAt, quote: Quote, keep?: KeepImage): Promise<Paragraphs> {
  const { verdict, head } = state;
  const checklist = checklistOf(state);
  async function line({ id, criterion, mark, evidence }: Item): Promise<string> {
    const cited = evidence.map(async (seq) => {
      const event = await eventAt(seq);
      return `\n  - ${citation(event, state, checklist.checkpoint, quote)} (event ${seq})${pictures(event, keep)}`;
    });
    const words = mark === 'confirmed' ? 'Confirmed by the person' : MARKS[mark].words;
    return `**${words}:** ${id === undefined ? '' : `${id}. `}${quote.prose(criterion)}${(await Promise.all(cited)).join('')}`;
  }
  const byHost = verdict && (await eventAt(verdict.seq))?.source.kind === 'host';
  const failed = state.hidden?.after?.checkpoint === verdict?.checkpoint ? 'A check or a hidden test' : 'A check';
  return [
    byHost
      ? `${failed} failed in the latest round, so the judge was not asked.`
      : verdict && !verdict.confirmed && `Latest verdict: \`${verdict.verdict}\`. ${quote.prose(verdict.reason)}`,
    verdict && !byHost && verdict.checkpoint !== head && '**The files have changed since this verdict.**',
    checklist.items.length > 0 && `Criteria: ${tallyWords(checklist)}.`,
    list(await Promise.all(checklist.items.map(line))),
  ];
}

/** The latest pictures that the worker took and no criterion cites. */
export async function otherPictures(state: RunState, eventAt: EventAt, quote: Quote, keep?: KeepImage) {
  const cited = new Set(checklistOf(state).items.flatMap(({ evidence }) => evidence));
  const lines: string[] = [];
  for (const seq of state.imageResults.filter((each) => !cited.has(each)).slice(-OTHER_PICTURES)) {
    const event = await eventAt(seq);
    if (event?.type === 'tool/result')
      lines.push(
        `${quote.prose(event.data.tool)} ${quote.code(event.data.subject)} (event ${seq})${pictures(event, keep)}`,
      );
  }
  return lines.length > 0 ? ['The worker took these along the way. They prove no criterion.', list(lines)] : [];
}

/** It names the tests, and leaves out their text. */
export async function hiddenTests({ hidden, head }: RunState, eventAt: EventAt, quote: Quote): Promise<Paragraphs> {
  if (!hidden) return [];
  const { code, block } = quote;
  const event = hidden.after && !passed(hidden.after) ? await eventAt(hidden.after.seq) : undefined;
  return [
    `Hidden from the worker, and run with ${code(hidden.command)}: ${hiddenTestsWords(hidden, head).words}`,
    `Files: ${hidden.paths.map((path) => code(path)).join(', ')}`,
    list(
      hiddenRows(hidden).map(
        ({ name, before, after }) => `${code(name)}: ${before} on the old code, ${after} on the work`,
      ),
    ),
    event?.type === 'hidden/result' && event.data.output.trim() && block(event.data.output, OUTPUT_CHARS),
  ];
}

async function callsAfter(start: number, eventAt: EventAt): Promise<RunEvent<'inspection/call'>[]> {
  const calls: RunEvent<'inspection/call'>[] = [];
  for (let seq = start + 1; seq < start + MOST_EVENTS_OF_INSPECTION; seq++) {
    const event = await eventAt(seq);
    if (!event || event.type === 'inspection/end') break;
    if (event.type === 'inspection/call' && event.data.status !== 'not-run') calls.push(event);
  }
  return calls;
}

export async function inspection(state: RunState, eventAt: EventAt, quote: Quote): Promise<Paragraphs> {
  const { words, why } = inspectionWords(state);
  if (why || !state.inspection) return [`${words} ${quote.prose(why ?? '')}`];
  const { seq, notes } = state.inspection;
  const calls = (await callsAfter(seq, eventAt)).map((call) => `${callWords(call.data, quote)} (event ${call.seq})`);
  return [
    words,
    list(calls, CALLS_LISTED),
    notes && `The inspector’s notes. ${NOTES_CAUTION}:`,
    notes && quote.block(notes),
  ];
}
