// Which hidden tests failed. The names come from the approved files: the output, which the worker's code can write,
// only chooses among them.
import type { HiddenTrial } from '#shared/api/view';
import type { HiddenTests } from '#shared/domain/plan';
import { testNamesIn } from '../flags/tests.ts';

const NAME_CHARS = 200;
/** How test runners mark the line that names a test. */
const FAILED = /\bnot ok\b|\bFAIL|\bERROR\b|[✗✖×●✘✕]|^\s*\d+\) |^_{2,} |\(fail\)|^---- /;
const PASSED = /^\s*ok\b|\bPASS|[✓✔√]|\.\.\. ok$|\(pass\)/;

/** How shell scripts, Bats and RSpec declare a test. */
const DECLARED = /^[ \t]*(?:it|@test) +(["'])(.+?)\1/gm;

const namesIn = ([path, text]: [string, string]) =>
  /\.(sh|bash|bats|rb)$/.test(path)
    ? [...text.matchAll(DECLARED)].map(([, , name = '']) => name)
    : testNamesIn(path, text);

export function outcomesOf({ files }: HiddenTests, output: string, hasPassed: boolean): HiddenTrial['tests'] {
  const names = [...new Set(Object.entries(files).flatMap(namesIn))].filter(Boolean);
  // One name may be the beginning of another.
  const longestFirst = names.toSorted((a, b) => b.length - a.length);
  const failed = new Map<string, boolean>();
  for (const line of output.split('\n')) {
    const name = longestFirst.find((each) => line.includes(each));
    const rest = name && line.replace(name, '');
    if (!name || !rest) continue;
    if (FAILED.test(rest)) failed.set(name, true);
    else if (PASSED.test(rest) && !failed.has(name)) failed.set(name, false);
  }
  return names.map((name) => ({ name: name.slice(0, NAME_CHARS), failed: hasPassed ? false : failed.get(name) }));
}
