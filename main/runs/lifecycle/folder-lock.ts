// Who may write the person's folders, across all of Nightjar's processes.
import { mkdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { type Clock, systemClock } from '#shared/base/clock';
import { NightjarError } from '#shared/base/errors';
import type { RunState } from '#shared/log/state';
import { sha256 } from '../../base/digest.ts';
import { ownerOf, takeLock } from '../../log/lock.ts';
import type { AppContext } from '../app-context.ts';

const LOOK_EVERY_MS = 100;

const placeFor = (dataDir: string, folder: string) => join(dataDir, 'folders', sha256(folder).slice(0, 16));

export async function waitForLock(
  place: string,
  clock: Clock,
  signal: AbortSignal,
  onWait?: () => void,
): Promise<() => void> {
  mkdirSync(place, { recursive: true });
  for (let told = false; ; told = true) {
    signal.throwIfAborted();
    try {
      return takeLock(place);
    } catch (error) {
      if (!(error instanceof NightjarError)) throw error;
    }
    if (!told) onWait?.();
    await clock.sleepUntil(clock.now() + LOOK_EVERY_MS, signal);
  }
}

/** Runs that work in place take turns in a folder, or each would be judged on the other's changes. Returns the release. */
export async function holdFolder(
  { dataDir, clock }: AppContext,
  { inPlace, origin }: RunState,
  signal: AbortSignal,
  onDoing: (doing: string) => void,
): Promise<() => void> {
  const onWait = () => onDoing('Waiting for another run that works in this folder');
  return inPlace ? waitForLock(placeFor(dataDir, origin), clock, signal, onWait) : () => {};
}

/** What is written under a run that works in place would be taken for its work, and a rewind would undo it. */
export function expectNoRunInPlace({ dataDir }: AppContext, folder: string): void {
  for (let above = folder; above !== dirname(above); above = dirname(above)) {
    if (ownerOf(placeFor(dataDir, above)) === undefined) continue;
    throw new NightjarError('locked', `Nothing was written: a run is working in place in ${above}. Pause it first.`);
  }
}

/** Accepts take turns, whatever their folders: one folder may lie inside another. */
export async function oneAcceptAtATime<T>({ dataDir }: AppContext, work: () => Promise<T>): Promise<T> {
  const release = await waitForLock(join(dataDir, 'folders'), systemClock, new AbortController().signal);
  return work().finally(release);
}
