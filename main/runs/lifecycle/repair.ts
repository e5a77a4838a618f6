import { createReadStream, createWriteStream } from 'node:fs';
import { truncate } from 'node:fs/promises';
import { basename } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { HOST } from '#shared/log/source';
import { answerOpenCalls } from '../../engine/open-calls.ts';
import type { Journal } from '../../log/journal.ts';
import { unloggedStop } from '../store/read-run.ts';

/** Moves a torn last line to a file of its own, so that the log can be appended to. It returns what to tell the person. */
export async function setTornLineAside(log: string, soundBytes: number): Promise<string> {
  const aside = `${log}.torn-${Date.now()}`;
  await pipeline(createReadStream(log, { start: soundBytes }), createWriteStream(aside, { mode: 0o600, flush: true }));
  await truncate(log, soundBytes);
  return `The log's last line was torn. It is set aside as ${basename(aside)}.`;
}

export function closeTurn(journal: Journal): void {
  answerOpenCalls(journal);
  if (journal.state.inTurn) journal.append('turn/end', HOST, { end: 'cut' });
}

/** Logs the stop that a dead process could not. `losses` are told to the person. */
export function repair(journal: Journal, losses: string[]): void {
  const { state } = journal;
  for (const text of losses) journal.append('log/repaired', HOST, { text });
  if (state.activity === 'stopped') return;
  const { time, ...stop } = unloggedStop(state);
  closeTurn(journal);
  journal.append('run/stopped', HOST, { ...stop, at: time });
}
