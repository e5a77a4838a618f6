import type { EventType, RunEvent } from '#shared/log/events';
import { decodeLine } from './line.ts';
import { linesOf } from './lines.ts';

const PROBE_BYTES = 16 * 1024;
const MAX_MATCHES = 10_000;
const HEAD = /^\{"seq":(\d+),"time":"[^"]*","type":"([^"]*)"/;

const seqOf = (line: string) => Number(HEAD.exec(line)?.[1]);

/** The first line that starts after an offset. */
async function lineAfter(file: string, offset: number, end: number) {
  let start: number | undefined;
  for await (const lines of linesOf(file, offset, end, PROBE_BYTES)) {
    for (const line of lines) {
      if (start !== undefined) return { start, seq: seqOf(line.text) };
      start = line.end;
    }
  }
  return undefined;
}

/** Events from a `seq` on, among the first `end` bytes. Lines are in order, so bisection finds it with no index. */
export async function eventsFrom(file: string, end: number, from: number, limit: number): Promise<RunEvent[]> {
  let low = 0;
  for (let high = end; high - low > PROBE_BYTES; ) {
    const middle = Math.floor((low + high) / 2);
    const line = await lineAfter(file, middle, end);
    if (line && line.seq <= from) low = line.start;
    else high = middle;
  }
  const events: RunEvent[] = [];
  for await (const lines of linesOf(file, low, end)) {
    for (const { text } of lines) {
      if (seqOf(text) < from) continue;
      const decoded = decodeLine(text);
      if ('fault' in decoded || events.push(decoded.event) >= limit) return events;
    }
  }
  return events;
}

export async function searchLog(
  file: string,
  end: number,
  query: { text?: string; types?: EventType[] },
): Promise<number[]> {
  // The text is looked for as JSON spells it, so that no line has to be parsed.
  const wanted = JSON.stringify(query.text?.toLowerCase() ?? '').slice(1, -1);
  const types = query.types && new Set<string>(query.types);
  let matches: number[] = [];
  for await (const lines of linesOf(file, 0, end)) {
    for (const { text } of lines) {
      const [, seq, type = ''] = HEAD.exec(text) ?? [];
      if (types && !types.has(type)) continue;
      if (!wanted || text.slice(text.indexOf('"type"'), text.lastIndexOf(',"hash"')).toLowerCase().includes(wanted)) {
        matches.push(Number(seq));
      }
    }
    if (matches.length > 2 * MAX_MATCHES) matches = matches.slice(-MAX_MATCHES);
  }
  return matches.slice(-MAX_MATCHES);
}
