import type { Job } from '#shared/domain/boundary';
import type { LocalCall } from '#shared/domain/tools';
import { attempt } from '../../base/attempt.ts';
import type { ExecutorResult, Settings } from '../channel/protocol.ts';
import { timeLimit, timerMs } from '../channel/time-limit.ts';
import { Command } from './command.ts';
import { kernelKills, watchProcesses } from './processes.ts';

export interface CallOptions {
  signal: AbortSignal;
  isCheck: boolean;
  onOutput?(text: string): void;
}

const MAX_JOBS = 32;
/** Linux takes no longer argument. */
const MAX_COMMAND_BYTES = 130_000;

/** Only ever a hint to the worker: output is no proof that anything was refused. */
const NO_ROUTE =
  /EAI_AGAIN|\bENOTFOUND|ENETUNREACH|Could not resolve host|failure in name resolution|Name or service not known|Network is unreachable/;
const PROXY_HINT =
  "[Only programs that use $HTTPS_PROXY reach the network. Node's fetch does so from Node 22.21 and 24, and curl always.]";

function waitFor(command: Command, seconds: number, signal: AbortSignal): Promise<'done' | 'timeout' | 'cancelled'> {
  return new Promise((resolve, reject) => {
    const timer = setTimeout(resolve, timerMs(seconds), 'timeout');
    signal.addEventListener('abort', () => resolve('cancelled'));
    command.done.then(() => resolve('done'), reject).finally(() => clearTimeout(timer));
  });
}

export function createShell(settings: Settings, onJobs: (jobs: Job[]) => void) {
  /** For a backend where the executor's end is not the end of everything in it. */
  const groups = new Set<number>();
  const jobs = new Map<string, { text: string; command: Command }>();
  let jobsStarted = 0;
  /** What the limits did since the last result. */
  const kills = new Set<string>();
  if (settings.limits) watchProcesses(settings.limits, (reason) => kills.size < 10 && kills.add(reason));

  const reportJobs = () =>
    onJobs(
      [...jobs].map(([id, { text, command }]) => ({
        id,
        command: text.slice(0, 2000),
        running: command.exitCode === undefined,
        exitCode: command.exitCode,
      })),
    );

  function start(text: string, { isCheck, onOutput }: Partial<CallOptions>): Command {
    if (text.includes('\0')) throw new Error('The command holds a NUL character.');
    if (Buffer.byteLength(text) > MAX_COMMAND_BYTES) {
      throw new Error('The command is over 130 KB. Put it in a file with write, and run that.');
    }
    const command = new Command([...(isCheck ? ['-o', 'pipefail'] : []), '-c', '--', text], settings, onOutput);
    if (command.pid && !settings.limits) groups.add(command.pid);
    return command;
  }

  function resultText(command: Command, ...lastLines: string[]): string {
    const output = command.output.take();
    const hidden = command.hiddenFailure ? [command.hiddenFailure] : [];
    const lines = [...[...kills].map((reason) => `[${reason}]`), ...hidden, ...lastLines];
    kills.clear();
    if (command.exitCode && NO_ROUTE.test(output)) lines.unshift(PROXY_HINT);
    return `${output}${output && !output.endsWith('\n') ? '\n' : ''}${lines.join('\n')}`;
  }

  function startJob(text: string): ExecutorResult {
    if (jobs.size >= MAX_JOBS) {
      const ended = [...jobs].find(([, job]) => job.command.exitCode !== undefined);
      if (!ended) throw new Error(`${MAX_JOBS} jobs are running. Stop one first.`);
      ended[1].command.wanted = false;
      jobs.delete(ended[0]);
    }
    const id = String(++jobsStarted);
    const command = start(text, {});
    jobs.set(id, { text, command });
    command.done.catch(() => jobs.delete(id)).then(reportJobs);
    reportJobs();
    return { ok: true, text: `Started job ${id}.` };
  }

  async function bash(call: LocalCall & { tool: 'bash' }, options: CallOptions): Promise<ExecutorResult> {
    if (call.background) return startJob(call.command);
    const seconds = timeLimit(call, options.isCheck, settings.commandSeconds);
    const command = start(call.command, options);
    const killsBefore = kernelKills();
    const ending = await waitFor(command, seconds, options.signal);
    if (ending !== 'done') await command.end();
    // A command that was cut short has not succeeded, even if it caught the signal and exited 0.
    const exitCode = { done: await command.done, timeout: 124, cancelled: 130 }[ending];
    if (exitCode !== 0 && kernelKills() > killsBefore) {
      kills.add('The system killed a process for lack of memory while this command ran.');
    }
    const notes = { done: [], timeout: [`[Timed out after ${seconds} s.]`], cancelled: ['[Stopped.]'] }[ending];
    const text = resultText(command, ...notes, `exit code: ${exitCode}`);
    command.wanted = false;
    return { ok: true, text, exitCode, timedOut: ending === 'timeout' };
  }

  async function job({ id, action }: LocalCall & { tool: 'job' }, options: CallOptions): Promise<ExecutorResult> {
    const command = jobs.get(id)?.command;
    if (!command) throw new Error(`There is no job ${id}. Jobs end with the round that started them.`);
    if (action === 'stop') await command.end();
    if (action === 'wait') await waitFor(command, settings.commandSeconds, options.signal);
    const { exitCode } = command;
    const state = exitCode === undefined ? `Job ${id} is still running.` : `exit code: ${exitCode}`;
    return { ok: true, text: resultText(command, state), exitCode };
  }

  return {
    bash,
    job,
    endAll(): void {
      for (const group of groups) attempt(() => process.kill(-group, 'SIGKILL'));
    },
  };
}
