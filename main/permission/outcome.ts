import type { EventData } from '#shared/events';
import type { Halt } from '#shared/halt';
import { headAndTail } from '#shared/text';
import { digestOf } from '../log/line.ts';

/** What a tool call came to. */
export type Outcome = Omit<EventData<'tool/result'>, 'callId' | 'subagent' | 'tool' | 'subject' | 'callHash'> & {
  /** The turn ends once this result is in the log. */
  ends?: 'finished' | 'blocked' | Halt;
};

/** A reason may quote the call's arguments, which can be of any length. */
const WHY_CHARS = 4000;

export const done = (text: string): Outcome => ({ status: 'ok', text });
export const failed = (text: string): Outcome => ({ status: 'error', text });
export const notRun = (why: string): Outcome => ({
  status: 'not-run',
  text: `Not run: ${headAndTail(why, WHY_CHARS)}`,
});

const SUBJECT_CHARS = 4000;

/** The fields by which a result names its call. `needs` is left out, so that asking counts as the same call. */
export function describeCall(tool: string, { needs: _needs, ...args }: Record<string, unknown>) {
  const subject = args.command ?? args.pattern ?? args.path ?? args.url ?? args.task ?? args.action ?? '';
  return { tool, subject: headAndTail(String(subject), SUBJECT_CHARS), callHash: digestOf([tool, args]).slice(0, 16) };
}
