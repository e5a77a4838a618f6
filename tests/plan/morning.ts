// A night with a plan, for the review, the report and `show`.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { bash, call, packetOf, type Seen, say } from '../support/model-server.ts';
import { FILES, HIDDEN, RIGHT } from './project.ts';

export const PICTURE = readFileSync(join(import.meta.dirname, '../../assets/icon.png'));
export const PROJECT = {
  'add.js': FILES['add.js'],
  'test/zero.test.js': "require('assert').equal(require('../add.js').add(0, 0), 0);\n",
  'page.png': PICTURE,
};
export const CHECK = ['--check', 'node --test test/*.test.js'];
export const CRITERIA = ['add returns the sum of any two numbers', 'The page looks right at 375 px'];
export const PLAN = { criteria: CRITERIA, hiddenTests: HIDDEN };

export const work = bash(
  `${RIGHT}; echo "require('assert').equal(require('../add.js').add(2, 3), 5);" > test/add.test.js`,
);
export const NOTES = 'Both hold. I tried **fractions**, and looked at the page.';
export const inspector = [
  bash(`node -p "require('./add.js').add(0.5, 0.25)"`),
  call('read', { path: 'page.png' }),
  say(NOTES),
];

/** A judge with these answers for the criteria in turn. The first cites commands, and the others the images. */
export const judging =
  (...answers: (boolean | null)[]) =>
  (seen: Seen) => {
    const fresh = packetOf(seen).evidence.filter(({ stale }) => !stale);
    const commands = fresh.filter(({ kind, run, images }) => !images && (kind === 'inspection' || run === 'round'));
    const images = fresh.filter(({ images }) => images);
    const criteria = answers.map((met, at) => ({
      ...{ id: at + 1, criterion: CRITERIA[at], met },
      evidence: (at === 0 ? commands : images).map(({ seq }) => seq),
    }));
    const isMet = !answers.includes(false);
    const reason = isMet ? 'The sums are right.' : 'The page overflows.';
    return say(JSON.stringify({ verdict: isMet ? 'MET' : 'NOT_MET', reason, criteria }));
  };
