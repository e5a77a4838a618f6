import { HOST } from '#shared/log/source';
import type { Journal } from '../log/journal.ts';
import { describeCall, notRun, type ToolOutcome } from '../permission/outcome.ts';

const IN_DOUBT: ToolOutcome = {
  status: 'unknown',
  text: 'Outcome unknown: the run stopped during this call. It may have taken effect, so look before you repeat it.',
};

/** Gives each call of a turn that was cut short a truthful result. Calls run in order, so only the first is in doubt. */
export function answerOpenCalls(journal: Journal): void {
  for (const [index, { id, name }] of journal.state.openCalls.entries()) {
    const outcome = index === 0 ? IN_DOUBT : notRun('the run stopped first.');
    journal.append('tool/result', HOST, { callId: id, ...describeCall(name, {}), ...outcome });
  }
}
