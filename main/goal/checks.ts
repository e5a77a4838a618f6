import type { EventData } from '#shared/events';
import type { Goal } from '#shared/goal';
import { Halt } from '#shared/halt';
import { HOST } from '#shared/source';
import { type CheckRecord, passed } from '#shared/state';
import type { Boundary } from '../sandbox/types.ts';
import { checkpoint, raiseFlags } from './checkpoint.ts';
import { failureExcerpt } from './excerpt.ts';
import type { Bench } from './types.ts';

export type CheckResult = EventData<'check/result'>;

/** A check may send the shell's "command not found" elsewhere, so its first word is looked up by itself. */
async function hiddenComplaint({ signal }: Bench, boundary: Boundary, check: string, output: string): Promise<string> {
  const program = /^\w[\w.+-]*(?=[\s<>|&;])/.exec(check)?.[0];
  if (!program || output.includes('not found')) return '';
  const { text, exitCode } = await boundary.call(
    { tool: 'bash', command: `type ${program} &>/dev/null || ${program}` },
    { signal },
  );
  return exitCode === 127 ? text.slice(0, text.indexOf('\n') + 1) : '';
}

async function run(bench: Bench, boundary: Boundary, kind: CheckResult['kind'], command: string): Promise<CheckResult> {
  const { journal, signal, onOutput } = bench;
  bench.onDoing(`${kind === 'setup' ? 'Setting up' : 'Checking'}: ${command}`);
  const call = { tool: 'bash', command, timeout_seconds: journal.state.config.budgets.checkSeconds } as const;
  const {
    text,
    exitCode = -1,
    timedOut = false,
    refusals,
  } = await boundary.call(call, { signal, onOutput, persons: true });
  const hidden = kind === 'baseline' && exitCode === 127 ? await hiddenComplaint(bench, boundary, command, text) : '';
  // A command that was interrupted has no result.
  signal.throwIfAborted();
  const result = {
    kind,
    command,
    exitCode,
    timedOut,
    output: hidden + text,
    checkpoint: journal.state.head ?? '',
    refusals,
  };
  journal.append('check/result', HOST, result);
  return result;
}

async function runAll(
  bench: Bench,
  kind: CheckResult['kind'],
  commands: string[],
  root?: string,
): Promise<CheckResult[]> {
  if (commands.length === 0) return [];
  const results: CheckResult[] = [];
  await bench.boundaries.withClean(async (boundary) => {
    for (const command of commands) results.push(await run(bench, boundary, kind, command));
  }, root);
  if (!root) await checkpoint(bench, 'checks');
  return results;
}

export const refusedHosts = ({ refusals }: CheckResult): string[] => [
  ...new Set(refusals.filter(({ kind }) => kind === 'hosts').map(({ target }) => target)),
];

export function describeFailure(result: CheckResult): string {
  const { kind, command, exitCode, timedOut, output } = result;
  const hosts = refusedHosts(result);
  return [
    `The ${kind === 'setup' ? 'setup' : 'check'} \`${command}\` ${timedOut ? 'timed out' : `failed with exit code ${exitCode}`}.`,
    hosts.length > 0 && `The sandbox refused it ${hosts.join(', ')}.`,
    failureExcerpt(output, 3000),
  ]
    .filter(Boolean)
    .join('\n');
}

/** How bash, dash, `env` and `timeout` say that they could not find a program. */
const NOT_FOUND = [
  /^\S*sh: (?:line \d+: |\d+: )?(\S+): (?:command )?not found$/gm,
  /^\S*sh: line \d+: (\S+): No such file or directory$/gm,
  /^(?:env|nice|timeout): (?:failed to run command )?['‘]?([^\s'’]+)['’]?: No such file or directory$/gm,
];

/** A program that the check names and that is not installed. A missing script in the workspace may be the goal's to create. */
export function missingProgram(result: CheckResult, workdir: string): string | undefined {
  if (passed(result)) return undefined;
  const words = new Set(result.command.split(/[\s;&|()<>'"`]+/));
  const installable = (name: string) =>
    !name.includes('/') || (name.startsWith('/') && !name.startsWith(`${workdir}/`));
  // The shell says "No such file" of a missing input file too, but only a missing program makes it exit with 127.
  return NOT_FOUND.slice(0, result.exitCode === 127 ? undefined : 1)
    .flatMap((pattern) => [...result.output.matchAll(pattern)].map(([, name = '']) => name))
    .find((name) => words.has(name) && installable(name));
}

/** Setup, and then the checks unless it failed. */
export async function runBaseline(bench: Bench, goal: Goal): Promise<CheckResult[]> {
  const setup = await runAll(bench, 'setup', goal.setup ? [goal.setup] : []);
  return setup.every(passed) ? [...setup, ...(await runAll(bench, 'baseline', goal.checks))] : setup;
}

/** Finds out, before any model call, whether the checks can work at all. */
export async function baseline(bench: Bench, goal: Goal): Promise<CheckResult[]> {
  const { journal } = bench;
  const results = await runBaseline(bench, goal);
  for (const result of results) {
    if (result.kind === 'setup' && !passed(result)) throw new Halt('setup-error', describeFailure(result));
    const missing = missingProgram(result, journal.state.boundary?.workdir ?? '');
    if (missing)
      throw new Halt('setup-error', `${missing} is not installed, or not on the PATH. ${describeFailure(result)}`);
  }
  const now = journal.state.goal;
  if (now?.id === goal.id && now.setup === goal.setup) journal.append('goal/baseline', HOST, {});
  return results;
}

/** Runs the checks now, and once more with the original tests put back where those have changed. */
export async function runChecks(bench: Bench, commands: string[]): Promise<CheckResult[]> {
  const { journal, workspace } = bench;
  const { head: before = '', checks } = journal.state;
  // Which files count as a check's own depends on the checks.
  if (!commands.every((command) => checks.some((check) => check.command === command))) await raiseFlags(bench);
  let results = await runAll(bench, 'round', commands);
  // A formatter or a generator among them may have rewritten what an earlier check passed on.
  const { head: after = '' } = journal.state;
  if (results.length > 1 && results.every(passed) && after !== before) {
    const rewritten = (await workspace.changes(before, after)).some(({ status }) => status !== 'added');
    if (rewritten) results = await runAll(bench, 'round', commands);
  }

  const { start, originalPaths } = journal.state;
  if (start && originalPaths.length > 0 && results.length > 0 && results.every(passed)) {
    await bench.withScratchCopy(async (copy) => {
      await copy.restore(start, originalPaths);
      await runAll(bench, 'originals', commands, copy.root);
    });
  }
  return results;
}

/** Whether every check has a result for the files as they are. Ignored files count: a check may have lacked a package. */
export async function checksStand({ journal, workspace }: Bench, commands: string[]): Promise<boolean> {
  const { checks, originals, originalPaths } = journal.state;
  const covers = (records: CheckRecord[]) =>
    commands.every((command) => records.some((r) => r.command === command && !r.stale));
  if (!covers(checks) || (originalPaths.length > 0 && checks.every(passed) && !covers(originals))) return false;
  return commands.length === 0 || !(await workspace.touchedSince(Math.max(...checks.map(({ time }) => time))));
}
