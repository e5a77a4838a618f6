import { existsSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { eventually, machine } from '../support/cli.ts';
import { bash, call, hang, met, notMet, say } from '../support/model-server.ts';
import { CHECK, FILES, HARD_CODED, planFlags, RIGHT } from './project.ts';

const TRY = 'node -p "require(\'./add.js\').add(1, 1)"';

test("it has the goal, the criteria and the diff, none of the worker's words, and the delivery to try", async () => {
  const m = await machine(
    {
      worker: [call('bash', { command: `${HARD_CODED}; touch ignored` }, 'WORKERS-WORDS'), say('WORKERS-WORDS')],
      inspector: [bash(`${TRY}; ls`), say('It is hard-coded.')],
    },
    { ...FILES, '.gitignore': 'ignored\nbuilt\n' },
  );
  const { json } = await m.run(
    '--check',
    CHECK,
    '--setup',
    'touch built',
    ...planFlags(m, { criteria: ['It adds any numbers.'] }),
    '--max-rounds',
    '1',
  );
  const [first, second] = m.model.of('inspector');
  expect(first?.last).toMatch(/Do the task.*1\. It adds any numbers.*\+exports.add = \(\) => 5/s);
  expect(first?.body).not.toContain('WORKERS-WORDS');
  const { model, tools } = JSON.parse(first?.body ?? '');
  expect([model, ...tools.map((tool: { function: { name: string } }) => tool.function.name)].join(' ')).toBe(
    'judge bash job read write edit grep glob browser',
  );
  expect(second?.last).toBe('5\nadd.js\nbuilt\nvisible.js\nexit code: 0');
  expect(m.events('inspection/call')).toMatchObject([{ tool: 'bash', exitCode: 0 }]);
  expect(m.events('inspection/end')).toEqual([{ notes: 'It is hard-coded.' }]);
  expect(json.usage.byRole.inspector?.requests).toBe(2);
});

test.each([[[]], [['--in-place']]])(
  'it can ask for nothing, and nothing that it writes comes back (%j)',
  async (flags) => {
    const m = await machine(
      {
        worker: [bash(RIGHT)],
        inspector: [
          () => bash(`echo x | tee -a add.js made ${m.home}/results/x`),
          () => bash('true', { needs: { write: [join(m.home, 'other')] } }),
          call('browser', { action: 'open', url: 'http://127.0.0.2:1/' }),
          call('update_goal', { action: 'complete' }),
        ],
      },
      FILES,
    );
    mkdirSync(join(m.home, 'results'));
    const { json } = await m.run('--check', CHECK, ...m.profile({ write: ['~/results'] }), ...flags);
    expect(json).toMatchObject({ stop: 'complete', pending: [], inspection: 'inspected' });
    expect(m.events('inspection/call').map(({ status }) => status)).toEqual(['ok', 'not-run', 'not-run', 'not-run']);
    expect([...m.events('request/made'), ...m.events('goal/call')]).toEqual([]);
    expect((await m.cli('diff', json.runId)).stdout).not.toMatch(/made|\+x/);
    expect([join(m.home, 'results/x'), join(m.project, 'made')].filter(existsSync)).toEqual([]);
  },
);

test('it has so many steps, on the model that is named, and only once the checks pass and the files have changed', async () => {
  const m = await machine(
    { worker: [say('Not yet.'), bash(RIGHT)], inspector: bash('true'), judge: [notMet(), met] },
    FILES,
  );
  const { json } = await m.run('--check', CHECK, '--inspect-steps', '3', '--inspector-model', 'other');
  expect(json).toMatchObject({ stop: 'complete', rounds: 3 });
  expect(m.model.of('inspector').map(({ body, last }) => [JSON.parse(body).model, last.includes('last step')])).toEqual(
    [
      ['other', false],
      ['other', false],
      ['other', true],
    ],
  );
});

test.each([
  ['is turned off', ['--inspect-steps', '0'], bash('true'), undefined],
  [
    'has a model that cannot call tools',
    [],
    { status: 400, error: { message: 'This model does not support tools.' } },
    /does not support tools/,
  ],
  ['calls nothing', [], say('Looks fine.'), /called no tool/],
])('the result says "not inspected" if it %s', async (_, flags, inspector, why) => {
  const m = await machine({ worker: [bash(RIGHT)], inspector }, FILES);
  const { json } = await m.run('--check', CHECK, ...flags);
  expect(json).toMatchObject({ stop: 'complete', proof: 'checked and judged', inspection: 'not inspected' });
  expect(json.notInspectedBecause).toEqual(why && expect.stringMatching(why));
});

test("it stops at the run's budgets, and one that a crash cuts short begins again", async () => {
  const costly = { ...bash('true'), usage: { prompt_tokens: 90_000, completion_tokens: 1 } };
  const m = await machine({ worker: [bash(RIGHT)], inspector: [costly, bash('true'), hang, bash(TRY)] }, FILES);
  const { runId, stop } = (await m.run('--check', CHECK, '--max-tokens', '50000')).json;
  expect([stop, m.model.of('inspector').length]).toEqual(['token-cap', 1]);
  const { child, done } = m.start('resume', runId, '--max-tokens', '500000');
  await eventually(() => expect(m.model.of('inspector')).toHaveLength(3));
  child.kill('SIGKILL');
  await done;
  expect((await m.json('resume', runId)).json).toMatchObject({ stop: 'complete', rounds: 1, inspection: 'inspected' });
  expect(
    m.model
      .of('inspector')
      .at(-1)
      ?.messages.filter(({ role }) => role === 'tool'),
  ).toMatchObject([{ content: '2\nexit code: 0' }]);
});

test('one that a refusal cuts short does not count, and begins again once that is mended', async () => {
  const refusal = { status: 401, error: { message: 'Incorrect API key.' } };
  const m = await machine(
    { worker: [bash(RIGHT)], inspector: [bash('true'), refusal, bash(TRY)], judge: [refusal, met] },
    FILES,
  );
  const { json } = await m.run();
  expect(json).toMatchObject({ stop: 'judge-error', notInspectedBecause: expect.stringMatching(/had finished.*key/) });
  expect((await m.json('resume', json.runId)).json).toMatchObject({ stop: 'complete', inspection: 'inspected' });
  expect(m.events('inspection/call').map(({ subject }) => subject)).toEqual(['true', TRY]);
});

test('its older results are cut to fit a small window', async () => {
  const m = await machine({ worker: [bash(RIGHT)], inspector: bash('seq 3000') }, FILES);
  expect((await m.run('--context-tokens', '16000', '--inspect-steps', '8')).json.inspection).toBe('inspected');
  expect(Math.max(...m.model.of('inspector').map(({ body }) => body.length))).toBeLessThan(16_000 * 3);
});
