import { HOST } from '#shared/log/source';
import type { Journal } from '../log/journal.ts';
import { describeCall, notRun, type ToolOutcome } from '../permission/outcome.ts';
import { mayEndRound } from './tools/endings.ts';

const IN_DOUBT: ToolOutcome = {
  status: 'unknown',
  text: 'Outcome unknown: the run stopped during this call. It may have taken effect, so look before you repeat it.',
};

/**
 * Gives each call of a turn that was cut short a truthful result. Calls run in order, so only the first is in doubt,
 * unless it is one that may have been put off until the end.
 */
export function answerOpenCalls(journal: Journal): void {
  const { openCalls } = journal.state;
  for (const [index, { id, name, subject }] of openCalls.entries()) {
    const mayHaveBegun = openCalls.slice(0, index).every((earlier) => mayEndRound(earlier.name));
    const outcome = mayHaveBegun ? IN_DOUBT : notRun('the run stopped first.');
    journal.append('tool/result', HOST, { callId: id, ...describeCall(name, {}), subject, ...outcome });
  }
}
