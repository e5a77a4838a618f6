// How one process asks another to stop a run that waits for its provider. It can only stop a run, so it needs no stamp.
import { rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { Halt } from '#shared/domain/halt';
import { ownerOf } from '../../log/lock.ts';
import type { RunPaths } from '../store/paths.ts';

/** How long the asker waits. A request that is older was left by one that died. */
const VALID_MS = 15_000;
const LOOK_EVERY_MS = 50;

const requestIn = ({ dir }: RunPaths) => join(dir, 'let-go');

export const forOtherModels = (): Halt =>
  Object.assign(new Halt('paused', 'You gave the run other models.'), { byPerson: true });

export const isAskedToLetGo = (paths: RunPaths): boolean =>
  Date.now() - (statSync(requestIn(paths), { throwIfNoEntry: false })?.mtimeMs ?? 0) < VALID_MS;

/** Resolves when the run's lock is free, or its holder has had its time. */
export async function askToLetGo(paths: RunPaths): Promise<void> {
  writeFileSync(requestIn(paths), '', { mode: 0o600 });
  while (ownerOf(paths.dir) !== undefined && isAskedToLetGo(paths)) await setTimeout(LOOK_EVERY_MS);
  rmSync(requestIn(paths), { force: true });
}
