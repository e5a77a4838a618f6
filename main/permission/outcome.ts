import { headAndTail } from '#shared/base/text';
import type { Halt } from '#shared/domain/halt';
import { subjectOf } from '#shared/domain/tools';
import type { EventData } from '#shared/log/events';
import { digestOf } from '../base/digest.ts';

/** What a tool call came to. */
export type ToolOutcome = Omit<EventData<'tool/result'>, 'callId' | 'subagent' | 'tool' | 'subject' | 'callHash'> & {
  /** The turn ends once this result is in the log. */
  ends?: 'finished' | 'blocked' | Halt;
};

/** A reason may quote the call's arguments, which can be of any length. */
const WHY_CHARS = 4000;

export const done = (text: string): ToolOutcome => ({ status: 'ok', text });
export const failed = (text: string): ToolOutcome => ({ status: 'error', text });
export const notRun = (why: string): ToolOutcome => ({
  status: 'not-run',
  text: `Not run: ${headAndTail(why, WHY_CHARS)}`,
});

const SUBJECT_CHARS = 4000;

/** The fields by which a result names its call. `needs` is left out, so that asking counts as the same call. */
export function describeCall(tool: string, { needs: _needs, ...args }: Record<string, unknown>) {
  return { tool, subject: headAndTail(subjectOf(args), SUBJECT_CHARS), callHash: digestOf([tool, args]).slice(0, 16) };
}
