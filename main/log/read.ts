import { statSync } from 'node:fs';
import { NightjarError } from '#shared/base/errors';
import { LOG_FORMAT, type RunEvent } from '#shared/log/events';
import { fold } from '#shared/log/fold';
import { faultOf } from '#shared/log/replay';
import type { RunState } from '#shared/log/state';
import { chainHolds, decodeLine } from './line.ts';
import { linesOf } from './lines.ts';

/** A place in a log, with the state that the lines before it come to. */
export interface Position {
  state?: RunState;
  bytes: number;
  hash: string;
}

export interface Replayed extends Position {
  /** The length of a last line that was never finished. */
  tornBytes: number;
  /** Why the replay ended early. */
  damage?: string;
}

export const LOG_START: Position = { bytes: 0, hash: '' };

/** Of a newer log, nothing but this number can be relied on. */
function expectKnownFormat(firstLine: string): void {
  const format = Number(/"format":(\d+)/.exec(firstLine)?.[1]);
  if (format > LOG_FORMAT)
    throw new NightjarError('newer-format', `The run's log has format ${format}, which needs a newer Nightjar.`);
}

/** Strict replay: every line must be in order, hold its hash and be a legal step. It stops at the first that is not. */
export async function replay(file: string, from: Position, onEvent?: (event: RunEvent) => void): Promise<Replayed> {
  const { size } = statSync(file);
  let { state, bytes, hash } = from;
  for await (const lines of linesOf(file, bytes, size)) {
    for (const line of lines) {
      const seq = (state?.seq ?? 0) + 1;
      const damaged = (fault: string) => ({
        state,
        bytes,
        hash,
        tornBytes: 0,
        damage: `Line ${seq} of the log: ${fault}.`,
      });
      if (!state) expectKnownFormat(line.text);
      const decoded = decodeLine(line.text);
      if ('fault' in decoded) {
        return decoded.unreadable && line.end === size
          ? { state, bytes, hash, tornBytes: size - bytes }
          : damaged(decoded.fault);
      }
      const { event } = decoded;
      const fault =
        (event.seq !== seq && `it has seq ${event.seq}, so a line was removed or reordered`) ||
        (!chainHolds(hash, line.text, event) && 'its hash does not match, so it was edited') ||
        faultOf(state, event);
      if (fault) return damaged(fault);
      state = fold(state, event);
      bytes = line.end;
      hash = event.hash;
      onEvent?.(event);
    }
  }
  return { state, bytes, hash, tornBytes: size - bytes };
}
