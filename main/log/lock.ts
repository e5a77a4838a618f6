import {
  existsSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmdirSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { uptime } from 'node:os';
import { join } from 'node:path';
import { codeOf, NightjarError } from '#shared/base/errors';

// The lock is a folder that holds one file, named for its owner. A folder cannot be renamed over one that is not
// empty, and a dead owner's file is removed by its own name, so two processes can never both take over.

/** Something that tells this process from a later one with the same pid. Nothing if it is not running. */
function birthOf(pid: number): number | undefined {
  try {
    if (process.platform !== 'linux') {
      process.kill(pid, 0);
      return Math.round(Date.now() / 1000 - uptime());
    }
    const stat = readFileSync(`/proc/${pid}/stat`, 'latin1');
    const fields = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
    return fields[0] === 'Z' ? undefined : Number(fields[19]);
  } catch {
    return undefined;
  }
}

/** Off Linux a birth is the time of the machine's boot, which drifts a little with the clock. */
const BIRTH_TOLERANCE = process.platform === 'linux' ? 0 : 120;

function holdersOf(runDir: string): { name: string; pid: number; alive: boolean }[] {
  const lock = join(runDir, 'lock');
  // Nearly every run in a list has none, and an exception costs ten times as much as looking.
  if (!existsSync(lock)) return [];
  try {
    return readdirSync(lock).map((name) => {
      const [pid = 0, birth = 0] = name.split('-').map(Number);
      return { name, pid, alive: Math.abs((birthOf(pid) ?? Number.NaN) - birth) <= BIRTH_TOLERANCE };
    });
  } catch {
    return [];
  }
}

/** The living process that holds a run's lock. */
export const ownerOf = (runDir: string): number | undefined => holdersOf(runDir).find(({ alive }) => alive)?.pid;

/** Takes the lock and returns what releases it, or fails naming the owner. */
export function takeLock(runDir: string): () => void {
  const lock = join(runDir, 'lock');
  const mine = `${process.pid}-${birthOf(process.pid)}`;
  const vacate = (names: string[]) => {
    for (const name of names) rmSync(join(lock, name), { force: true });
    try {
      rmdirSync(lock);
    } catch {
      // It is gone already, or it has an owner.
    }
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
