// The app announces a stop better than the CLI can: its notification opens the run, and it outlasts quiet hours and a
// webhook's outage. So while it runs it keeps a folder, in which the CLI leaves an empty file with the run's name.
// Whichever of the two removes that file announces the stop, so it is announced once.
import { existsSync, mkdirSync, rmSync, unlinkSync, watch, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { attempt } from '../base/attempt.ts';

/** An app that was killed has left its folder behind, and takes nothing. */
const TAKEN_WITHIN_MS = 1000;
const LOOK_EVERY_MS = 20;

const folderIn = (dataDir: string) => join(dataDir, 'window', 'stops');
const succeeds = (action: () => void) => attempt(() => [action()]) !== undefined;

/** Whether the app has taken it on. */
export async function handOver(dataDir: string, runId: string): Promise<boolean> {
  const file = join(folderIn(dataDir), runId);
  if (!succeeds(() => writeFileSync(file, ''))) return false;
  for (let waited = 0; waited < TAKEN_WITHIN_MS && existsSync(file); waited += LOOK_EVERY_MS)
    await sleep(LOOK_EVERY_MS);
  return !succeeds(() => unlinkSync(file));
}

/** Takes over the CLI's stops, until the function that it gives is called. */
export function takeOver(dataDir: string, announce: (runId: string) => void): () => void {
  const folder = folderIn(dataDir);
  mkdirSync(folder, { recursive: true });
  // If the system has no watch to spare, the CLI announces its own stops.
  const watcher = attempt(() =>
    watch(folder, (_change, runId) => runId && succeeds(() => unlinkSync(join(folder, runId))) && announce(runId)),
  )?.on('error', console.error);
  return () => {
    watcher?.close();
    rmSync(folder, { recursive: true, force: true });
  };
}
