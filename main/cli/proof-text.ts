// The lines of `show` on the criteria, the hidden tests and the inspection.
import { criterionName } from '#shared/domain/verdict';
import { checklistOf } from '#shared/log/checklist';
import type { RunState } from '#shared/log/state';
import {
  hiddenRows,
  hiddenTestsWords,
  inspectionWords,
  MARKS,
  NOTES_CAUTION,
  oldSourceWords,
  tallyWords,
} from '#shared/words/proof';

const oneLine = (text: string) => text.replace(/\s+/g, ' ').trim();

/** Each line is marked, so that none of a model's can pass for ours. */
export const modelsLines = (text: string): string => text.trim().replace(/^/gm, '  > ');

export function criteriaText(state: RunState): string[] {
  const checklist = checklistOf(state);
  if (checklist.items.length === 0) return [];
  const lines = checklist.items.map(({ mark, evidence, ...item }) => {
    const cited = evidence.length > 0 ? ` (${evidence.length > 1 ? 'events' : 'event'} ${evidence.join(', ')})` : '';
    return `  ${MARKS[mark].words}: ${criterionName(item)}${cited}`;
  });
  return [`Criteria: ${tallyWords(checklist)}`, ...lines];
}

function hiddenText({ hidden, head, runId, discarded, goal }: RunState): string[] {
  if (!hidden) return [];
  const failing = hiddenRows(hidden).filter(({ after }) => after === 'failed');
  const { words, tone } = hiddenTestsWords(hidden, head);
  const mayDrop = tone === 'bad' && !discarded && goal?.phase !== 'complete';
  return [
    `Hidden tests: ${words}`,
    `  ${oneLine(hidden.command)}`,
    ...failing.map(({ name }) => `  Failed: ${oneLine(name)}`),
    ...(mayDrop ? [`  If they are wrong: nightjar resume ${runId} --drop-hidden-tests`] : []),
  ];
}

function inspectionText(state: RunState): string[] {
  const { inspection, goal, verdict } = state;
  if (!inspection && goal?.phase !== 'complete' && !verdict?.criteria.length) return [];
  const { words, why } = inspectionWords(state);
  if (why) return [`${words} ${oneLine(why)}`];
  return inspection?.notes ? [`${words} ${NOTES_CAUTION}:`, modelsLines(inspection.notes)] : [words];
}

export const examinationText = (state: RunState): (string | undefined)[] => [
  oldSourceWords(state, oneLine)?.words,
  ...hiddenText(state),
  ...inspectionText(state),
];
