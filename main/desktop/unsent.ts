import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { app, ipcMain } from 'electron';
import writeFileAtomic from 'write-file-atomic';
import * as z from 'zod';
import { attempt } from '../base/attempt.ts';
import type { Board } from './board.ts';
import { isOurPage } from './window.ts';

const entrySchema = z.tuple([z.string(), z.string()]);

/** Keeps each run's unsent message for the preload, which gives the page no way to this channel. */
export function keepUnsentMessages(board: Board): void {
  const file = join(app.getPath('userData'), 'unsent.json');
  const byRun = new Map(attempt(() => z.array(entrySchema).parse(JSON.parse(readFileSync(file, 'utf8')))));

  function keep(runId: string, text: string): void {
    if (text === (byRun.get(runId) ?? '')) return;
    if (text) byRun.set(runId, text);
    else byRun.delete(runId);
    attempt(() => writeFileAtomic.sync(file, JSON.stringify([...byRun]), { mode: 0o600, fsync: false }));
  }

  ipcMain.handle('unsent', (event, payload: unknown) => {
    if (!isOurPage(event)) return [];
    return payload ? keep(...entrySchema.parse(payload)) : [...byRun];
  });
  board.onChange((_changed, removed) => {
    for (const runId of removed) keep(runId, '');
  });
}
