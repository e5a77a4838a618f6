import { appendFileSync } from 'node:fs';
import { encodeLine } from '#main/log/line';
import type { RunEvent } from '#shared/log/events';
import type { Machine } from '../support/cli.ts';

const BATCH = 2000;

/** Makes a stopped run's log this long, with a sound chain, and has the CLI summarise it as a real run would have. */
export async function lengthen(
  { log, logFile, cli }: Machine,
  runId: string,
  events: number,
  bytesEach: number,
): Promise<void> {
  let { seq, hash, time } = log(runId).at(-1) as RunEvent;
  const filler = 'x'.repeat(bytesEach);
  while (seq < events) {
    const lines = Array.from({ length: Math.min(BATCH, events - seq) }, () => {
      const data = { text: `Notice number ${++seq}. ${filler}` };
      const encoded = encodeLine(hash, { seq, time, type: 'run/notice', source: { kind: 'host' }, data });
      hash = encoded.hash;
      return encoded.line;
    });
    appendFileSync(logFile(runId), lines.join(''));
  }
  await cli('show', runId);
}
