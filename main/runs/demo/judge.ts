import type { Criterion } from '#shared/domain/goal';
import type { Message, Reply } from '#shared/domain/model';
import { numbered } from '#shared/domain/plan';
import { CRITERIA } from './plan.ts';

interface Packet {
  goal: { criteria?: Criterion[] };
  previousObjections?: unknown[];
  evidence: { seq: number; kind: string; stale: boolean; exitCode?: number; output?: string }[];
}

/** The kind of record that shows each criterion. A script cannot verify one that the person wrote. */
const SHOWN_BY = { [CRITERIA.totals]: 'check', [CRITERIA.lines]: 'inspection', [CRITERIA.tests]: 'diff' };

const COMMIT =
  'Count every line in the total\n\nThe total was wrong. total.sh now adds up each line, including the last.';

/** It cites the packet's real records, and the host verifies them as it would any judge's. */
export function judge(messages: readonly Message[]): Reply {
  const { goal, evidence, previousObjections } = JSON.parse(messages.at(-1)?.text ?? '') as Packet;
  const fresh = evidence.filter(({ stale }) => !stale);
  const gap = fresh.find(({ kind, exitCode }) => kind === 'inspection' && exitCode);
  const criteria = (goal.criteria ?? numbered([CRITERIA.totals, CRITERIA.tests])).map(({ id, text }) => {
    const records = fresh.filter(({ kind }) => SHOWN_BY[text] === kind);
    const met = records.length === 0 ? null : !records.some((record) => record === gap);
    return { id, criterion: text, met, evidence: records.map(({ seq }) => seq) };
  });
  const rule = (verdict: string, reason: string, commit = '') => ({
    text: JSON.stringify({ verdict, reason: `Scripted judge: ${reason}`, criteria, commit }),
    calls: [],
  });
  if (gap)
    return rule('NOT_MET', `the checks pass, but the inspector shows a line left out. ${gap.output?.split('\n')[0]}`);
  if (!criteria.every(({ met }) => met)) return rule('NOT_MET', 'I have no record for some of the criteria.');
  const mended = previousObjections ? ' The line that the inspector showed to be left out now counts.' : '';
  return rule('MET', `the check passes on the final files, and the diff touches only total.sh.${mended}`, COMMIT);
}
