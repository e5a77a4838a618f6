import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { parsePlan } from '#shared/domain/plan';
import { machine } from '../support/cli.ts';
import { bash, call, capable, say } from '../support/model-server.ts';
import { contentsOf } from '../workspace/fixture.ts';
import { CHECK, FILES, HIDDEN, planFlags, RIGHT } from './project.ts';

const PLAN = {
  criteria: ['It adds any two numbers.'],
  questions: [{ question: 'Strings too?', answer: 'No.' }],
  checks: ['node -c add.js'],
  hosts: ['example.org:443'],
  hiddenTests: HIDDEN,
};

test('a plan is proposed from a throwaway copy, has no effect, and is approved by giving it to run', async () => {
  const m = await machine({ ...capable, planner: [bash(`cat add.js; ${RIGHT}`), call('propose_plan', PLAN)] }, FILES);
  const before = contentsOf(m.project);
  const { code, stdout, stderr } = await m.json('plan', ...m.flags('--check', CHECK));
  const { report, ...plan } = JSON.parse(stdout);
  expect([code, plan]).toEqual([0, PLAN]);
  expect(report.hiddenTrial.tests).toEqual([
    { name: 'adds negative numbers', failed: true },
    { name: 'adds in either order', failed: true },
  ]);
  expect(stderr).toContain('Planning: bash cat add.js');
  expect(m.model.of('planner')[0]?.last).toMatch(/Do the task.*`node visible.js` fails.*0 == 5.*ls: add.js/s);
  expect([
    contentsOf(m.project),
    existsSync(join(m.data, 'runs')),
    readdirSync(join(m.data, 'rehearsals/runs')),
  ]).toEqual([before, false, []]);

  m.model.play({ worker: [bash(RIGHT)] });
  const { json } = await m.run('--check', CHECK, ...planFlags(m, stdout), '--max-rounds', '1');
  expect(json.goal).toMatchObject({
    objective: 'Do the task.\n\nDecided beforehand:\n- Strings too? No.',
    criteria: [{ id: 1, text: 'It adds any two numbers.' }],
    checks: [CHECK, 'node -c add.js'],
  });
  expect(m.events('run/created')[0]?.config.profile.hosts).toEqual(['example.org:443']);
  expect(m.model.of('worker').at(-1)?.body).toMatch(/1\. It adds any two numbers.*hidden tests/s);
});

test('the planner can name tests that it wrote to the copy, but no link to another file', async () => {
  const propose = (path: string) => call('propose_plan', { hiddenTests: { files: [path], command: `sh ${path}` } });
  const write = () => bash(`echo false > t.sh; ln -s ${m.home}/diary link.sh`);
  const m = await machine(
    { ...capable, planner: [write, propose('link.sh'), propose('./t.sh')] },
    { ...FILES, '../diary': 'private' },
  );
  const { hiddenTests } = JSON.parse((await m.json('plan', ...m.flags())).stdout);
  expect(m.model.of('planner')[2]?.last).toContain('There is no file link.sh');
  expect(hiddenTests.files).toEqual({ 't.sh': 'false\n' });
});

test('hidden tests that pass on the old code go back to the planner once, and are then left out', async () => {
  const useless = call('propose_plan', {
    criteria: ['A.'],
    hiddenTests: { files: { 't.sh': 'true' }, command: 'sh t.sh' },
  });
  const m = await machine(
    { ...capable, planner: [call('propose_plan', { criterion: 'A.' }), useless, useless] },
    FILES,
  );
  const out = join(m.home, 'plan.json');
  const { stdout } = await m.cli('plan', ...m.flags('--out', out));
  expect(
    m.model
      .of('planner')
      .slice(1)
      .map(({ last }) => last),
  ).toEqual([expect.stringContaining('criteri'), expect.stringContaining('pass on the old code')]);
  expect(stdout).toMatch(/Done when\n {2}1\. A\..*They are left out/s);
  expect(JSON.parse(readFileSync(out, 'utf8'))).toEqual({ criteria: ['A.'], checks: [] });
  expect((await m.cli('plan', ...m.flags('--out', out))).stderr).toContain('exists already');
});

test.each([
  ['only talks', say('I would rather not.'), /gave no plan. It said: I would rather not/],
  ['cannot call tools', { status: 400, error: { message: 'No tools here.' } }, /gave no plan.*No tools here/],
  ['never finishes', bash('true'), /gave no plan/],
])('a planner that %s gives no plan, and the rehearsal still counts', async (_, planner, why) => {
  const m = await machine({ ...capable, planner }, FILES);
  const { code, stdout } = await m.cli('plan', ...m.flags('--check', CHECK));
  expect([code, stdout]).toEqual([1, expect.stringMatching(/Safe to leave/)]);
  expect(stdout).toMatch(why);
  expect(m.model.of('planner').length).toBeLessThanOrEqual(20);
});

test('a plan as people write it means the same as a clean one', () => {
  const typed =
    '\uFEFF{\r\n // mine\r\n "criteria": [" 1. A. ", {"id": 2, "text": "B."}, "A.",],\r\n "setup": null,\r\n "hiddenTests": {"files": {".\\\\t\\\\a.sh": "x"}, "command": "sh t/a.sh "}}';
  expect(parsePlan(typed)).toEqual({
    criteria: ['A.', 'B.'],
    hiddenTests: { files: { 't/a.sh': 'x' }, command: 'sh t/a.sh' },
  });
});

test.each([
  ['{"hidden_tests": {}}', /hidden_tests/],
  ['{"criteria": "A."}', /criteria/],
  ['{"criteria": [""]}', /criterion is empty/],
  ['{"hiddenTests": {"files": {"a": ""}}}', /command/],
  ['{"hiddenTests": {"files": {}, "command": "x"}}', /no file/],
  ...['../a', '/a', '.git/hooks/x', 'C:\\\\a', '~/a'].map(
    (path) => [`{"hiddenTests": {"files": {"${path}": ""}, "command": "x"}}`, /inside the folder/] as const,
  ),
  ['{"hiddenTests": {"files": {"a": "", "a/b": ""}, "command": "x"}}', /need the path "a"/],
  ['{"hosts": ["*"]}', /not usable/],
  ['[]', /one JSON object/],
  ['{"criteria": [', /line 1/],
])('the plan %s is refused by its cause', (text, cause) => {
  expect(() => parsePlan(text)).toThrow(cause);
});
