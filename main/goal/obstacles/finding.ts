import { stripVTControlCharacters } from 'node:util';
import type { Finding } from '#shared/api/view';
import type { Profile } from '#shared/domain/profile';
import { remedyFlag } from '#shared/domain/remedy';
import { passed } from '#shared/log/state';
import type { CheckResult } from '../proof/checks.ts';
import type { Obstacle } from './types.ts';

const LAST_LINES = 12;
const LINE_CHARS = 300;

/** Stack frames and blank lines would push the message itself out of view. */
const lastLines = (output: string) =>
  stripVTControlCharacters(output)
    .split(/\r?\n/)
    .filter((line) => !/^\s*(at .*|\^*|exit code: \d+)$/.test(line))
    .slice(-LAST_LINES)
    .map((line) => line.slice(0, LINE_CHARS).toWellFormed());

/** What to do about an obstacle, for a terminal. */
export const fixOf = (
  { advice, remedies = [] }: Pick<Obstacle, 'advice' | 'remedies'>,
  profile: Profile,
): string | undefined =>
  [...(advice ? [advice] : []), ...remedies.map((remedy) => remedyFlag(remedy, profile))].join('\n') || undefined;

/** A result and what stood in its way, as a step of a rehearsal. */
export function findingOf(result: CheckResult, obstacle: Obstacle | undefined, profile: Profile): Finding {
  const name = `${result.kind === 'setup' ? 'Setup' : 'Check'}: ${result.command}`;
  const isInTheWay = obstacle && obstacle.level !== 'expected';
  if (passed(result) && !isInTheWay) return { name, ok: true, detail: obstacle?.cause ?? 'It passes.' };
  const ending = result.timedOut || passed(result) ? '' : ` (exit code ${result.exitCode})`;
  const detail = (...summary: (string | undefined)[]) =>
    [summary.filter(Boolean).join(' '), ...lastLines(result.output)].join('\n');
  if (!isInTheWay) return { name, ok: true, detail: detail(`It fails for now${ending}.`, obstacle?.cause) };
  const { level, cause, advice, remedies } = obstacle;
  const doubtful = level === 'doubtful';
  const verdict = result.kind === 'setup' ? 'It failed' : doubtful ? 'It may not be able to run' : 'It could not run';
  return {
    name,
    ok: false,
    doubtful,
    detail: detail(ending && `${verdict}${ending}.`, cause),
    fix: fixOf(obstacle, profile),
    advice,
    remedies,
  };
}
