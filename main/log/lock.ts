import { mkdtempSync, readdirSync, readFileSync, renameSync, rmdirSync, rmSync, writeFileSync } from 'node:fs';
import { uptime } from 'node:os';
import { join } from 'node:path';
import { codeOf, NightjarError } from '#shared/base/errors';
import { attempt } from '../base/attempt.ts';

// The lock is a folder that holds one file, named for its owner. A folder cannot be renamed over one that is not
// empty, and a dead owner's file is removed by its own name, so two processes can never both take over.

/** Something that tells this process from a later one with the same pid. It throws if there is no such process. */
function birthOf(pid: number): number {
  if (process.platform !== 'linux') {
    process.kill(pid, 0);
    return Math.round(Date.now() / 1000 - uptime());
  }
  const stat = readFileSync(`/proc/${pid}/stat`, 'latin1');
  const fields = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
  return fields[0] === 'Z' ? Number.NaN : Number(fields[19]);
}

/** Off Linux a birth is the time of the machine's boot, which drifts a little with the clock. */
const BIRTH_TOLERANCE = process.platform === 'linux' ? 0 : 120;

function holdersOf(runDir: string): { name: string; pid: number; alive: boolean }[] {
  return (attempt(() => readdirSync(join(runDir, 'lock'))) ?? []).map((name) => {
    const [pid = 0, birth = 0] = name.split('-').map(Number);
    return { name, pid, alive: attempt(() => Math.abs(birthOf(pid) - birth) <= BIRTH_TOLERANCE) ?? false };
  });
}

/** The living process that holds a run's lock. */
export const ownerOf = (runDir: string): number | undefined => holdersOf(runDir).find(({ alive }) => alive)?.pid;

/** Takes the lock and returns what releases it, or fails naming the owner. */
export function takeLock(runDir: string): () => void {
  const lock = join(runDir, 'lock');
  const mine = `${process.pid}-${birthOf(process.pid)}`;
  const vacate = (names: string[]) => {
    for (const name of names) rmSync(join(lock, name), { force: true });
    // This fails if it is gone already, or has an owner.
    attempt(() => rmdirSync(lock));
  };

  vacate(holdersOf(runDir).flatMap(({ name, alive }) => (alive ? [] : [name])));
  const claim = mkdtempSync(`${lock}-`);
  try {
    writeFileSync(join(claim, mine), '');
    renameSync(claim, lock);
  } catch (error) {
    rmSync(claim, { recursive: true, force: true });
    const owner = ownerOf(runDir);
    // The owner may have let go since.
    if (owner === undefined && ['ENOTEMPTY', 'EEXIST'].includes(codeOf(error) ?? '')) return takeLock(runDir);
    if (owner === undefined) throw error;
    throw new NightjarError('locked', `The run is locked by process ${owner}. Pause it there, or wait until it stops.`);
  }
  return () => vacate([mine]);
}
