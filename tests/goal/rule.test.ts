import { readFileSync } from 'node:fs';
import { transformSync } from 'esbuild';
import { expect, test } from 'vitest';
import type { Goal } from '#shared/domain/goal';
import { refusalOf } from '#shared/log/authority';

type Rule = typeof refusalOf;
const ACTIONS = ['create', 'edit', 'pause', 'resume', 'complete', 'blocked'] as const;
const goal: Goal = {
  id: 'g',
  revision: 5,
  phase: 'active',
  objective: 'x',
  checks: [],
  maxRounds: 9,
  mode: 'continue',
};
const round = (number: number, change: object = {}) =>
  ({ kind: 'goal-round', goalId: 'g', revision: 5, round: number, ...change }) as const;

/** The actions that a rule allows, in each kind of turn. */
function table(rule: Rule) {
  const allowed = (caller: 'model' | 'subagent', turn: Parameters<Rule>[2], rounds: number) =>
    ACTIONS.filter((action) => !rule(caller, action, turn, goal, rounds));
  return {
    human: allowed('model', { human: true }, 1),
    humanInRound: allowed('model', { human: true, round: round(1) }, 1),
    round2: allowed('model', { human: false, round: round(2) }, 2),
    round3: allowed('model', { human: false, round: round(3) }, 3),
    otherGoal: allowed('model', { human: false, round: round(3, { goalId: 'h' }) }, 3),
    oldRevision: allowed('model', { human: false, round: round(3, { revision: 4 }) }, 3),
    oldRound: allowed('model', { human: false, round: round(3) }, 4),
    neither: allowed('model', { human: false }, 3),
    subagent: allowed('subagent', { human: true, round: round(3) }, 3),
  };
}

const EXPECTED = {
  ...{ human: ACTIONS, humanInRound: ACTIONS, round2: ['complete'], round3: ['complete', 'blocked'] },
  ...{ otherGoal: [], oldRevision: [], oldRound: [], neither: [], subagent: [] },
};

test('authority follows the table', () => {
  expect(table(refusalOf)).toEqual(EXPECTED);
});

const source = readFileSync(new URL('../../shared/log/authority.ts', import.meta.url), 'utf8');
const body = source.indexOf('): Refused | undefined {');
const conditions = [...source.slice(body).matchAll(/[\w.?]+ (?:===|!==|<) [\w.?']+|turn\.human|!current/g)];

function mutant(condition: RegExpExecArray, constant: string): Rule {
  const at = body + condition.index;
  const module = { exports: {} as { refusalOf: Rule } };
  const text = source.slice(0, at) + constant + source.slice(at + condition[0].length);
  new Function('module', transformSync(text, { loader: 'ts', format: 'cjs' }).code)(module);
  return module.exports.refusalOf;
}

test('the table fails if any one condition of the rule is removed', () => {
  expect(conditions).toHaveLength(10);
  for (const condition of conditions) {
    for (const constant of ['true', 'false'])
      expect(table(mutant(condition, constant)), `${condition[0]} as ${constant}`).not.toEqual(EXPECTED);
  }
});
