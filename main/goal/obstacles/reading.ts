// Small tests of a command's output and a goal's wording.
import { posix } from 'node:path';
import type { Remedy } from '#shared/domain/remedy';
import type { Scene } from './types.ts';

const MAX_MATCHES = 20;

/** What the first group of each pattern captures. The patterns are global. */
export const captured = (text: string, patterns: RegExp[]): string[] =>
  [...new Set(patterns.flatMap((pattern) => [...text.matchAll(pattern)].flatMap(([, name]) => name ?? [])))].slice(
    0,
    MAX_MATCHES,
  );

export const wordsOf = (command: string): string[] => command.split(/[\s;&|()<>'"`]+/);

const spaced = (text: string) =>
  ` ${text
    .toLowerCase()
    .replace(/[^\p{L}\d]+/gu, ' ')
    .trim()} `;

/** Whether a text has this name as whole words, however they are joined. */
export const mentions = (text: string, name: string): boolean => spaced(text).includes(spaced(name));

/** A goal may use such a word without meaning the script of that name. */
const COMMON = /^(tests?|specs?|checks?|build|run|main|index|app|src|lib|all|verify)$/i;

/** Whether the goal names a file, a module or a script, so that making it is likely to be the worker's job. */
export function goalNames({ objective }: Scene, path: string): boolean {
  const name = posix.basename(path);
  const stem = name.replace(/\..*/, '') || name;
  if (!COMMON.test(stem)) return mentions(objective, stem);
  const phrases = [
    `${stem} script`,
    `${stem} target`,
    `${stem} task`,
    `${stem} module`,
    ...(name === stem ? [] : [name]),
  ];
  return phrases.some((phrase) => mentions(objective, phrase));
}

/** One letter more, less or other, or two that have changed places. */
export function isTypo(typed: string, meant: string): boolean {
  if (typed === meant || Math.min(typed.length, meant.length) < 3) return false;
  let start = 0;
  while (typed[start] === meant[start]) start++;
  const [a, b] = [typed.slice(start), meant.slice(start)];
  return [a.slice(1), `${a[1]}${a[0]}${a.slice(2)}`].includes(b) || [a, a.slice(1)].includes(b.slice(1));
}

/** The command with one of its words replaced, if it has that word. */
export function reworded({ result: { kind, command } }: Scene, from: string, to: string): Remedy[] {
  const parts = command.split(/([\s;&|()<>'"`]+)/);
  if (!parts.includes(from) || !/^[\w./:@+ -]+$/.test(to)) return [];
  const changed = parts.with(parts.indexOf(from), to).join('');
  return [kind === 'setup' ? { kind, command: changed } : { kind: 'check', from: command, command: changed }];
}

/** Runs a command before the setup that there is, unless that has it already. */
export function setUpWith({ state: { goal } }: Scene, command: string | undefined): Remedy[] {
  if (!command || goal?.setup?.includes(command)) return [];
  return [{ kind: 'setup', command: goal?.setup ? `(${command}) && ${goal.setup}` : command }];
}
