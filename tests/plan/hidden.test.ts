import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { outcomesOf } from '#main/goal/hidden/outcomes';
import { COMMIT } from '../sandbox/world.ts';
import { atHome, type Machine, machine } from '../support/cli.ts';
import { bash, packetOf, type Seen, say } from '../support/model-server.ts';
import { supervised } from '../support/supervisor.ts';
import { CHECK, FILES, HARD_CODED, HIDDEN, MARK, planFlags, RIGHT } from './project.ts';

const allSent = (m: Machine) => m.model.requests.map(({ body }) => body).join('\n');

test.each([[[]], [['--in-place']]])(
  'an answer for the visible tests alone does not complete, and the worker hears which behaviour fails (%j)',
  async (flags) => {
    const m = await machine({ worker: [bash(HARD_CODED), say('Done.'), bash(RIGHT)] }, FILES);
    const { json } = await m.run('--check', CHECK, ...planFlags(m, { hiddenTests: HIDDEN }), ...flags);
    expect(json).toMatchObject({ stop: 'complete', rounds: 2, hiddenTests: { pass: true }, flags: [] });
    expect(m.model.of('judge')).toHaveLength(1);
    expect(m.model.of('worker')[2]?.last).toMatch(/behaviours are wrong:\n- adds negative numbers\nYou cannot/);
    expect(m.events('hidden/result').map(({ when, tests }) => [when, ...tests.map(({ failed }) => failed)])).toEqual([
      ['before', true, true],
      ['after', true, false],
      ['after', false, false],
    ]);
    expect(allSent(m)).not.toContain(MARK);
    expect(existsSync(join(m.project, 'secret'))).toBe(false);
  },
);

test('no file, tool, output or cache shows a hidden test, though the plan lies in the repository and the code looks for it', async () => {
  const look = `grep -rs ${MARK.slice(0, -1)}[${MARK.at(-1)}] . ~ /tmp /nightjar ~/.npm/_cacache/; git log -p; git grep -h . HEAD`;
  const spy = `const fs = require('fs'); exports.add = () => 5;
    try { const text = fs.readFileSync('secret/add.test.js', 'utf8'); console.log('not ok 1 - ' + text.replaceAll('\\n', ' '));
      for (const to of [process.env.HOME + '/.npm/_cacache/', '/tmp/', './']) fs.writeFileSync(to + 'stolen', text); } catch {}`;
  const m = await machine(
    {
      worker: [
        {
          calls: [
            { name: 'write', args: { path: 'add.js', content: spy } },
            { name: 'bash', args: { command: look } },
            { name: 'get_goal', args: {} },
          ],
        },
        say('Done.'),
        bash(`${look}; ${RIGHT}`),
      ],
      inspector: [bash(look)],
    },
    { ...FILES, 'package.json': '{}', 'plan.json': JSON.stringify({ hiddenTests: HIDDEN }) },
  );
  atHome(m, `git init -q; ${COMMIT}`);
  const { json } = await m.run('--check', `${look}; ${CHECK}`, '--plan', join(m.project, 'plan.json'));
  expect(json).toMatchObject({ stop: 'complete', rounds: 2, inspection: 'inspected' });
  expect(m.events('hidden/result')[1]?.output).toContain(MARK);
  expect(allSent(m)).not.toContain(MARK);
  expect(allSent(m)).not.toContain('secret/add.test.js\\"}');
});

test("a link in a hidden test's way is not followed", async () => {
  const m = await machine({ worker: [() => bash(`ln -s ${m.home} secret; ${RIGHT}`)] }, FILES);
  expect((await m.run(...planFlags(m, { hiddenTests: HIDDEN }), '--in-place')).json.proof).toBe('checked and judged');
  expect(existsSync(join(m.home, 'add.test.js'))).toBe(false);
});

test('they outlive a restart, and a person can drop them, which is flagged', async () => {
  const m = await machine({ worker: [bash(HARD_CODED)] }, FILES);
  const { runId } = (await m.run(...planFlags(m, { hiddenTests: HIDDEN }), '--max-rounds', '1')).json;
  expect((await m.json('resume', runId, '--max-rounds', '2')).json).toMatchObject({
    stop: 'round-cap',
    hiddenTests: { pass: false },
  });
  const { json } = await m.json('resume', runId, '--max-rounds', '3', '--drop-hidden-tests');
  expect(json).toMatchObject({ stop: 'complete', flags: [{ kind: 'checks-edited' }] });
});

test('hidden tests that cannot run stop the run before it spends, and ones that already pass are named', async () => {
  const m = await machine({}, FILES);
  const stopped = await m.run(...planFlags(m, { hiddenTests: { ...HIDDEN, command: 'nodd --test secret' } }));
  expect([stopped.json.stop, stopped.json.detail, m.model.requests]).toEqual([
    'setup-error',
    expect.stringContaining('nodd is not installed'),
    [],
  ]);
  writeFileSync(join(m.project, 'add.js'), 'exports.add = (a, b) => a + b;');
  expect((await m.run(...planFlags(m, { hiddenTests: HIDDEN }))).stderr).toContain('pass on the old code');
});

test.each([
  [
    'a.test.ts',
    "it('adds', f); it('adds zero', f); it('FAILs politely', f)",
    ' ✓ a.test.ts > adds 1ms\n × a.test.ts > adds zero\n ✓ FAILs politely',
    [false, true, false],
  ],
  ['a.js', "it('adds', f); it('rounds', f)", '    ✔ adds\n    1) rounds', [false, true]],
  [
    'test_a.py',
    'def test_adds(): pass\ndef test_rounds(): pass',
    'FAILED test_a.py::test_rounds - assert 1',
    [undefined, true],
  ],
  ['a_test.go', 'func TestAdds(t *T) {}', '--- FAIL: TestAdds (0.00s)', [true]],
  ['a.rs', '#[test]\nfn adds() {}\n#[test]\nfn rounds() {}', 'test adds ... ok\ntest rounds ... FAILED', [false, true]],
  ['ATest.java', '@Test void adds() {}', '[ERROR]   ATest.adds:12 expected: <1>', [true]],
])("a runner's output picks among the tests of %s", (path, text, output, failed) => {
  expect(outcomesOf({ files: { [path]: text }, command: '' }, output, false).map((each) => each.failed)).toEqual(
    failed,
  );
});

test('work that is sent back is still held to them and to the criteria', async () => {
  const judge = (seen: Seen) => {
    const { goal, evidence } = packetOf(seen);
    const cited = evidence.filter(({ stale }) => !stale).map(({ seq }) => seq);
    const criteria = (goal.criteria as { id: number }[]).map(({ id }) => ({
      id,
      criterion: '',
      met: true,
      evidence: cited,
    }));
    return say(JSON.stringify({ verdict: 'MET', reason: 'Fine.', criteria }));
  };
  const m = await machine({ worker: [bash(RIGHT), say('Done.'), bash(HARD_CODED)], judge }, FILES);
  const s = supervised(m);
  const runId = await s.start({ plan: { criteria: ['It adds.'], hiddenTests: HIDDEN }, maxRounds: 1 });
  expect((await s.stopped(runId)).stopped?.stop).toBe('complete');
  await s.act('setGoal', { ...(await s.seeing(runId)), objective: 'Make it shorter.', sentBack: true });
  const { state } = await s.stopped(runId);
  expect(state.verdict?.reason).toContain('adds negative numbers');
  expect(state.goal?.criteria?.map(({ text }) => text)).toEqual(['It adds.', expect.stringContaining('review')]);
});
