// Only for a boundary with a PID namespace of its own, where every process in /proc is the run's.
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { setPriority } from 'node:os';
import { attempt } from '../../base/attempt.ts';
import type { Settings } from '../channel/protocol.ts';

/** Marks a command's processes, even those that leave its session and lose their parent. */
export const COMMAND_VARIABLE = 'NIGHTJAR_COMMAND';
const WATCH_EVERY_MS = 100;

const procFile = (pid: number | string, name: string) =>
  attempt(() => readFileSync(`/proc/${pid}/${name}`, 'latin1')) ?? '';

const listPids = () =>
  readdirSync('/proc')
    .map(Number)
    .filter((pid) => pid > 1 && pid !== process.pid);

function describe(pid: number) {
  const stat = procFile(pid, 'stat');
  const [, parent = 0, group = 0, session = 0] = stat
    .slice(stat.lastIndexOf(')') + 2)
    .split(' ', 4)
    .map(Number);
  return { pid, parent, group, session };
}

export function familyOf(shell: number, commandId: string, known: number[]): number[] {
  const all = listPids().map(describe);
  const marked = (pid: number) => procFile(pid, 'environ').split('\0').includes(`${COMMAND_VARIABLE}=${commandId}`);
  const family = new Set(
    all.filter(({ pid, session }) => session === shell || known.includes(pid) || marked(pid)).map(({ pid }) => pid),
  );
  for (const member of family) for (const { pid, parent } of all) if (parent === member) family.add(pid);
  return [...family];
}

/** Memory that cannot be given back to the system, in MiB. `Rss` is cheap; `Pss_` counts shared pages only once. */
function memoryOf(pid: number, measure: 'Rss' | 'Pss_'): number {
  const text = procFile(pid, measure === 'Rss' ? 'status' : 'smaps_rollup');
  const sizes = [...text.matchAll(/^(?:Rss|Pss_)(?:Anon|Shmem):\s+(\d+)/gm)];
  if (sizes.length === 0 && measure === 'Pss_') return memoryOf(pid, 'Rss');
  return sizes.reduce((sum, [, kib]) => sum + Number(kib) / 1024, 0);
}

/** How often the kernel has ended a process for lack of memory. */
export const kernelKills = (): number => Number(/^oom_kill (\d+)/m.exec(procFile('.', 'vmstat'))?.[1] ?? 0);

const kill = (target: number) => attempt(() => process.kill(target, 'SIGKILL'));

/** Ends the session with the most processes. Whole groups go at once, which a fork bomb cannot outrun. */
function endLargestSession(pids: number[]): void {
  const all = pids.map(describe);
  const sizes = new Map<number, number>();
  for (const { session } of all) sizes.set(session, (sizes.get(session) ?? 0) + 1);
  const [largest, size = 0] = [...sizes].sort((a, b) => b[1] - a[1])[0] ?? [];
  const own = describe(process.pid).group;
  for (const { pid, group, session } of all) {
    // Where no session stands out, each runaway process has made its own.
    if (session === largest || size < all.length / 4) kill(group > 1 && group !== own ? -group : pid);
  }
}

/** Holds the boundary to its limits, and makes whatever runs for long give way to the person's own programs. */
export function watchProcesses(limits: NonNullable<Settings['limits']>, onKill: (reason: string) => void): void {
  let seen = new Set<number>();
  const look = () => {
    const pids = listPids();
    if (pids.length > limits.processes) {
      endLargestSession(pids);
      return onKill(`Processes were killed: there were more than the limit of ${limits.processes}.`);
    }
    for (const pid of pids.filter((each) => !seen.has(each))) {
      attempt(() => setPriority(pid, 10));
      attempt(() => writeFileSync(`/proc/${pid}/oom_score_adj`, '1000'));
    }
    seen = new Set(pids);

    if (pids.reduce((sum, pid) => sum + memoryOf(pid, 'Rss'), 0) <= limits.memoryMb) return;
    const sizes = pids.map((pid) => ({ pid, size: memoryOf(pid, 'Pss_') })).sort((a, b) => a.size - b.size);
    let total = 0;
    for (const { pid, size } of sizes) {
      total += size;
      if (total <= limits.memoryMb) continue;
      onKill(`${procFile(pid, 'comm').trim()} was killed for lack of memory: the limit is ${limits.memoryMb} MiB.`);
      kill(pid);
    }
  };
  setInterval(() => attempt(look), WATCH_EVERY_MS);
}
