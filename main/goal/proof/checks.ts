// Runs the person's commands in a clean boundary, and logs their results.

import { listed } from '#shared/base/text';
import type { EventData } from '#shared/log/events';
import { HOST } from '#shared/log/source';
import { checkpointsOf } from '#shared/log/state';
import type { Place } from '../../sandbox/run-boundaries.ts';
import type { Boundary } from '../../sandbox/types.ts';
import { checkpoint } from '../checkpoint.ts';
import type { CheckContext } from '../types.ts';
import { failureExcerpt } from './excerpt.ts';

export type CheckResult = EventData<'check/result'>;

/** What a result is logged as, and where the command runs if not on the run's own files. */
export type Occasion = Pick<CheckResult, 'kind' | 'delivery' | 'afterAccept' | 'tests'> & { place?: Place };

/** A delivery could not be made, or had no room to be checked in. */
export class NoDelivery extends Error {}

/** A check may send the shell's "command not found" elsewhere, so its first word is looked up by itself. */
async function hiddenComplaint(
  { signal }: CheckContext,
  boundary: Boundary,
  check: string,
  output: string,
): Promise<string> {
  const program = /^\w[\w.+-]*(?=[\s<>|&;])/.exec(check)?.[0];
  if (!program || output.includes('not found')) return '';
  const { text, exitCode } = await boundary.call(
    { tool: 'bash', command: `type ${program} &>/dev/null || ${program}` },
    { signal },
  );
  return exitCode === 127 ? text.slice(0, text.indexOf('\n') + 1) : '';
}

/** It does not log the result. */
export async function runCommand(context: CheckContext, boundary: Boundary, occasion: Occasion, command: string) {
  const { journal, signal, onOutput } = context;
  const { place, ...about } = occasion;
  context.onDoing(`${about.kind === 'setup' ? 'Setting up' : 'Checking'}${place ? ' the delivery' : ''}: ${command}`);
  const call = { tool: 'bash', command, timeout_seconds: journal.state.config.budgets.checkSeconds } as const;
  const answer = await boundary.call(call, { signal, onOutput, isCheck: true });
  const { text, exitCode = -1, timedOut = false, refusals } = answer;
  const isMissing = about.kind === 'baseline' && exitCode === 127;
  const output = (isMissing ? await hiddenComplaint(context, boundary, command, text) : '') + text;
  // A command that was interrupted has no result.
  signal.throwIfAborted();
  if (answer.interrupted && place) throw new NoDelivery('The disk filled up.');
  const result: CheckResult = {
    ...about,
    command,
    exitCode,
    timedOut,
    output,
    refusals,
    checkpoint: checkpointsOf(journal.state).head,
  };
  return result;
}

export async function runAll(context: CheckContext, occasion: Occasion, commands: string[]): Promise<CheckResult[]> {
  if (commands.length === 0) return [];
  const results: CheckResult[] = [];
  const { start, end } = checkpointsOf(context.journal.state);
  // Checks see the work as the person's will, once it is added.
  // Until round 1 there is only what setup made, and the worker's git begins as a copy of this one.
  const hasWork = occasion.kind !== 'setup' && context.journal.state.rounds > 0;
  const work = hasWork ? await context.workspace.changedPaths(start, end) : undefined;
  await context.boundaries.withClean(
    async (boundary) => {
      for (const command of commands) {
        const result = await runCommand(context, boundary, occasion, command);
        results.push(context.journal.append('check/result', HOST, result).data);
      }
    },
    { ...occasion.place, work },
  );
  if (!occasion.place) await checkpoint(context, 'checks');
  return results;
}

export const refusedHosts = ({ refusals }: CheckResult): string[] => [
  ...new Set(refusals.filter(({ kind }) => kind === 'hosts').map(({ target }) => target)),
];

export function describeFailure(result: CheckResult): string {
  const { kind, afterAccept, command, exitCode, timedOut, output, rewrote } = result;
  const subject = `The ${afterAccept ? 'after_accept command' : kind === 'setup' ? 'setup' : 'check'} \`${command}\``;
  if (rewrote)
    return `${subject} changed ${listed(rewrote)}. It may make only ignored files: deliver the rest yourself.`;
  const hosts = refusedHosts(result);
  return [
    `${subject} ${timedOut ? 'timed out' : `failed with exit code ${exitCode}`}.`,
    hosts.length > 0 && `The sandbox refused it ${hosts.join(', ')}.`,
    failureExcerpt(output, 3000),
  ]
    .filter(Boolean)
    .join('\n');
}
