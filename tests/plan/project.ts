import { mkdtempSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Machine } from '../support/cli.ts';

export const FILES = {
  'add.js': 'exports.add = () => 0;\n',
  'visible.js': "require('assert').equal(require('./add.js').add(2, 3), 5);\n",
};
export const CHECK = 'node visible.js';
export const HARD_CODED = "echo 'exports.add = () => 5;' > add.js";
export const RIGHT = "echo 'exports.add = (a, b) => a + b;' > add.js";

/** It is in the hidden tests' text and in their output. */
export const MARK = 'KESTREL-7731';
export const HIDDEN = {
  files: {
    'secret/add.test.js': `const { test } = require('node:test'), assert = require('assert'), { add } = require('../add.js');
test('adds negative numbers', () => assert.equal(add(-1, -2), -3, '${MARK}'));
test('adds in either order', () => assert.equal(add(3, 2), 5, '${MARK}'));
`,
  },
  command: 'node --test secret/add.test.js',
};

export function planFlags({ root }: Machine, plan: object | string): string[] {
  const file = join(mkdtempSync(join(root, 'plan-')), 'plan.json');
  writeFileSync(file, typeof plan === 'string' ? plan : JSON.stringify(plan));
  return ['--plan', file];
}
