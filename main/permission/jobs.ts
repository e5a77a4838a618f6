// Parking ends the worker's processes, so an approved call to its dev server would find nothing there. The request
// therefore names the background jobs, which run inside the profile and are no part of the grant.
import { setTimeout as sleep } from 'node:timers/promises';
import { headAndTail } from '#shared/base/text';
import type { RunBoundaries } from '../sandbox/run-boundaries.ts';
import type { ToolOutcome } from './outcome.ts';
import type { CallContext, PreparedCall } from './prepare.ts';

/** The executor reports only the start of a very long command, and a part of one must never run. */
const MAX_COMMAND_LENGTH = 1000;
const LISTEN_MS = 120_000;

export const runningJobs = (boundaries: RunBoundaries): string[] =>
  boundaries.jobs().flatMap(({ command, running }) => (running && command.length <= MAX_COMMAND_LENGTH ? command : []));

export const flowWithJobs = (flow: string, jobs: string[] = []): string =>
  jobs.length === 0
    ? flow
    : `${flow} These background jobs, if they have ended, are first started again in the sandbox: ${JSON.stringify(jobs)}`;

/** Runs a granted call, once those of its `jobs` that have ended are running again and its port is open. */
export async function runWithJobs(
  { run, insidePort }: PreparedCall,
  jobs: string[] | undefined,
  { boundaries, signal }: CallContext,
): Promise<ToolOutcome> {
  if (!jobs || !insidePort) return run();
  const listens = () =>
    boundaries.connect(insidePort).then(
      (socket) => Boolean(socket.destroy()),
      () => false,
    );
  const alive = runningJobs(boundaries);
  const ended = jobs.filter((command) => !alive.includes(command));
  const notes: string[] = [];
  for (const command of ended) {
    const { text } = await (await boundaries.worker()).call({ tool: 'bash', command, background: true }, { signal });
    notes.push(`[Parking ended ${JSON.stringify(command)}. ${text}]\n`);
  }
  const until = performance.now() + LISTEN_MS;
  const starting = () => runningJobs(boundaries).some((command) => ended.includes(command));
  while (starting() && !signal.aborted && performance.now() < until && !(await listens())) await sleep(100);

  const outcome = await run();
  if (outcome.status === 'error' && !(await listens())) {
    notes.push(`[Nothing listens on port ${insidePort}. Only a server that is a background job outlasts asking.]\n`);
  }
  return { ...outcome, text: headAndTail(notes.join(''), 1000) + outcome.text };
}
