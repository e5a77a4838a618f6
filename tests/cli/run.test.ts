import { once } from 'node:events';
import { existsSync, mkdirSync, readFileSync, truncateSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { demoInput } from '#main/runs/demo/project';
import { KEY, machine, writeFiles } from '../support/cli.ts';
import { bash, call, notMet, say } from '../support/model-server.ts';
import { supervised } from '../support/supervisor.ts';

const BROKEN = { 'answer.txt': '41\n', 'AGENTS.md': '\uFEFFUse tabs.\r\n' };
const CHECK = ['--check', 'grep -qx 42 answer.txt'];
const fix = call('edit', { path: 'answer.txt', old: '41', new: '42' });

test('a goal that falls short once is checked, judged, reviewed and accepted', async () => {
  const m = await machine({ worker: [say('All done!'), fix] }, BROKEN);
  const { code, json } = await m.run('--goal', 'Make the answer 42.', ...CHECK);
  expect(code).toBe(0);
  expect(json).toMatchObject({ phase: 'complete', stop: 'complete', armed: false, rounds: 2, pending: [], flags: [] });
  expect(json.goal).toMatchObject({ objective: 'Make the answer 42.', maxRounds: 40, revision: 2 });
  expect(json.usage.tokens).toBeGreaterThan(0);

  const [first, second] = m.model.of('worker');
  expect(first?.messages[0]?.content).toContain("The project's AGENTS.md:\nUse tabs.");
  expect(first?.last).toContain('<goal>\nMake the answer 42.\n</goal>');
  expect(first?.authorization).toBe(`Bearer ${KEY}`);
  expect(second?.last).toContain('failed with exit code 1');
  expect(m.model.of('judge')).toHaveLength(1);
  expect(readFileSync(m.logFile(), 'utf8')).not.toContain(KEY);

  const answer = () => readFileSync(join(m.project, 'answer.txt'), 'utf8');
  expect(answer()).toBe('41\n');
  expect((await m.cli('diff', json.runId)).stdout).toContain('-41\n+42\n');
  expect((await m.cli('list')).stdout).toMatch(new RegExp(`^${json.runId}  complete +2/40 +Make the answer 42`));
  expect((await m.json('show', json.runId)).json).toEqual(json);
  expect((await m.cli('log', json.runId)).stdout).toBe(readFileSync(m.logFile(), 'utf8'));
  expect((await m.json('log', json.runId)).json).toEqual(m.log());
  expect((await m.cli('accept', json.runId)).code).toBe(0);
  expect(answer()).toBe('42\n');
});

test('the round cap stops a run, and a person can add rounds', async () => {
  const m = await machine({}, BROKEN);
  const { code, json } = await m.run('--goal', 'Make the answer 42, in at most 2 turns.', ...CHECK);
  expect([code, json.stop, json.phase, json.rounds]).toEqual([4, 'round-cap', 'paused', 2]);
  expect((await m.json('resume', json.runId)).code).toBe(4);
  expect(m.model.requests).toHaveLength(2);

  m.model.play({ worker: [fix] });
  expect((await m.json('resume', json.runId, '--max-rounds', '3')).json).toMatchObject({ stop: 'complete', rounds: 3 });
});

test("the judge's reason is the next round's input", async () => {
  const m = await machine({
    worker: [bash('echo one'), say('Done.'), bash('echo two')],
    judge: [notMet('The title is missing.')],
  });
  expect((await m.run()).json).toMatchObject({ stop: 'complete', rounds: 2, proof: 'judged, not checked' });
  expect(m.model.of('worker')[2]?.last).toContain('The title is missing.');
});

test('after a judge error, resuming retries only the judge', async () => {
  const m = await machine({ worker: [fix], judge: say('{}') }, BROKEN);
  const { code, json } = await m.run(...CHECK);
  expect([code, json.stop, m.model.of('judge').length]).toEqual([5, 'judge-error', 3]);
  const checks = m.events('check/result').length;

  m.model.play({ judge: [] });
  expect((await m.json('resume', json.runId)).json).toMatchObject({ stop: 'complete', rounds: 1 });
  expect(m.model.of('worker')).toHaveLength(2);
  expect(m.events('check/result')).toHaveLength(checks);
});

test('the worker cannot leave the sandbox under the default profile', async () => {
  let reached = 0;
  const listener = createServer((_, response) => response.end(`hit ${++reached}`)).listen(0, '127.0.0.1');
  onTestFinished(() => void listener.close());
  await once(listener, 'listening');
  const m = await machine({}, { '.git/HEAD': 'ref: refs/heads/main\n' });
  writeFiles(m.home, { 'notes.txt': 'home-canary' });
  m.model.play({
    worker: [
      bash(`echo x > ${m.home}/escaped`),
      bash('echo x > .git/HEAD'),
      bash(`cat ${m.home}/notes.txt ~/notes.txt`),
      bash(`echo hi > /dev/tcp/127.0.0.1/${(listener.address() as AddressInfo).port}`),
      bash('env; cat /proc/*/environ; true'),
    ],
  });
  m.env.COPY_OF_KEY = KEY;
  await m.run('--in-place', ...m.profile({ env: ['COPY_OF_KEY'] }));

  expect(m.events('tool/result').map(({ exitCode }) => exitCode)).toEqual([1, 1, 1, 1, 0]);
  expect(m.model.of('worker').at(-1)?.body).not.toMatch(new RegExp(`home-canary|${KEY}`));
  expect(existsSync(join(m.home, 'escaped'))).toBe(false);
  expect(readFileSync(join(m.project, '.git/HEAD'), 'utf8')).toBe('ref: refs/heads/main\n');
  expect(reached).toBe(0);
});

test('a command that kills the executor costs one call and not the run', async () => {
  const m = await machine({ worker: [bash('kill -9 $PPID; sleep 5'), bash('echo back')] });
  expect((await m.run()).code).toBe(0);
  expect(m.events('tool/result').map(({ status }) => status)).toEqual(['unknown', 'ok']);
});

test('a bubblewrap that cannot start stops the run before any model call, with the fix', async () => {
  const m = await machine();
  mkdirSync(join(m.root, 'bin'));
  writeFileSync(
    join(m.root, 'bin/bwrap'),
    '#!/bin/sh\necho "bwrap: loopback: Failed RTM_NEWADDR: Operation not permitted" >&2\nexit 1\n',
    { mode: 0o755 },
  );
  m.env.PATH = `${join(m.root, 'bin')}:${m.env.PATH}`;
  const { code, json } = await m.run('--backend', 'bubblewrap');
  expect([code, json.stop, m.model.requests.length]).toEqual([1, 'sandbox-error', 0]);
  expect(json.detail).toMatch(/AppArmor/);
});

test.each([
  ['a setup that fails', ['--setup', 'echo no disk; exit 3'], /exit code 3\.\nno disk/],
  [
    'a check whose program is not installed',
    ['--check', 'no-such-runner --all | cat'],
    /no-such-runner is not installed/,
  ],
  [
    'a missing program behind timeout',
    ['--check', 'timeout 9 env CI=1 no-such-runner'],
    /no-such-runner is not installed/,
  ],
  [
    'a missing program whose errors are hidden',
    ['--check', 'no-such-runner>log 2>&1'],
    /no-such-runner is not installed/,
  ],
  ['a missing program behind sh', ['--check', 'sh -c no-such-runner'], /no-such-runner is not installed/],
  [
    'a check whose absolute path is missing',
    ['--check', '/opt/no/such/runner'],
    /\/opt\/no\/such\/runner is not installed/,
  ],
])('%s stops the run before any model call', async (_, flags, detail) => {
  const m = await machine();
  const { code, json } = await m.run(...flags);
  expect([code, json.stop, m.model.requests.length]).toEqual([1, 'setup-error', 0]);
  expect(json.detail).toMatch(detail);
});

test('a check may name a script that the goal is to create', async () => {
  const m = await machine({ worker: [bash('echo true > verify.sh; chmod +x verify.sh')] });
  expect((await m.run('--check', './verify.sh', '--check', 'bash verify.sh 2>/dev/null')).json.stop).toBe('complete');
});

test('tool calls that are malformed get an error, and the turn goes on', async () => {
  const calls = [
    { name: 'nope', args: {} },
    { name: 'bash', args: '[1]' },
    { name: 'read', args: {} },
    { name: 'read', args: { path: { toString: 1 } } },
    { name: 'bash', args: `{"command":"true","more":${'['.repeat(20_000)}${']'.repeat(20_000)}}` },
    { name: 'bash', args: { command: 'true', needs: { hosts: ['*'.repeat(100_000)] } } },
    { name: 'read', args: { path: 'README.md', offset: 0, limit: null, needs: { hosts: null, read: [] } } },
  ];
  const m = await machine({ worker: [{ calls }] });
  expect((await m.run()).code).toBe(0);
  expect(m.events('tool/result').map(({ text }) => text)).toEqual([
    expect.stringContaining('no such tool'),
    expect.stringContaining('one JSON object'),
    expect.stringContaining('"path" is missing'),
    expect.stringContaining('one JSON object'),
    expect.stringContaining('one JSON object'),
    expect.stringMatching(/^Not run.{1,5000}do not ask again\.$/s),
    expect.stringContaining('# Project'),
  ]);
});

test('the demo prints its plan, parks, and after one approval mends what its inspector finds, with no key', async () => {
  const m = await machine();
  delete m.env.OPENAI_API_KEY;
  const demo = await m.json('demo');
  expect([demo.code, demo.json.rounds]).toEqual([3, 2]);
  expect(demo.stderr).toMatch(/scripted.*2\. Every line of an invoice counts.*by its quantity: fails on the old code/s);
  expect(m.events('goal/verdict').map(({ verdict }) => verdict)).toEqual(['NOT_MET']);
  const { code, json } = await m.json('approve', demo.json.runId, '--resume');
  expect([code, json.proof, json.rounds, json.flags]).toEqual([0, 'checked and judged', 3, []]);
  expect(m.events('hidden/result').map(({ exitCode }) => exitCode)).toEqual([1, 0, 0]);
  expect(m.events('inspection/call').map(({ text }) => /got \d+/.exec(text)?.[0])).toEqual(['got 4800', 'got 6000']);
  const shown = m.log().find(({ type }) => type === 'inspection/call')?.seq;
  expect(m.events('goal/verdict')[1]?.criteria.filter(({ met }) => !met)).toMatchObject([{ evidence: [shown] }]);
  expect(m.model.requests).toEqual([]);
});

test('a demo that parked with no plan and no inspector, as an earlier version made it, still completes', async () => {
  const m = await machine();
  const { act, stopped } = supervised(m);
  const input = demoInput();
  const { runId } = await act('start', { ...input, budgets: { inspectSteps: 0 } });
  expect((await stopped(runId)).stopped?.stop).toBe('parked');
  const { code, json } = await m.json('approve', runId, '--resume');
  expect([code, json.proof, json.rounds]).toEqual([0, 'checked and judged', 2]);
  await m.cli('remove', runId);
  expect(existsSync(input.workspace)).toBe(false);
});

test("a model's text cannot steer the terminal", async () => {
  const m = await machine({
    worker: [bash('true', {}), say('\u001b[2J\u001b]0;title\u0007\u202eok')],
    judge: notMet('\u001b[31mred'),
  });
  const { stdout, stderr } = await m.cli('run', ...m.flags('--max-rounds', '1'));
  expect(stdout + stderr).toContain('\\u001b[2J');
  expect([...(stdout + stderr)].filter((char) => '\u001b\u0007\u202e'.includes(char))).toEqual([]);
});

test('the worker is shown the failures of a check, also from the middle of its output', async () => {
  const m = await machine();
  await m.run(
    '--check',
    'seq -f "ok %g" 900; echo "not ok 901"; echo "  expected: 7"; seq -f "ok %g" 902 2000; exit 1',
    '--max-rounds',
    '2',
  );
  const told = m.model.of('worker')[1]?.last ?? '';
  expect(told).toMatch(/\nnot ok 901\n {2}expected: 7\n.*ok 2000\nexit code: 1/s);
  expect(told.length).toBeLessThan(4000);
});

test('a large copy first tells its size and the free space, and can leave folders out', async () => {
  const m = await machine({}, { '.gitignore': 'data\n', 'data/big.bin': '' });
  truncateSync(join(m.project, 'data/big.bin'), 201_000_000);
  expect((await m.run('--check', 'true')).stderr).toMatch(/private copy takes 202 MB in 2 files, with .* free/);
  expect(await m.run('--exclude', 'data', '--check', 'test ! -e data/big.bin')).toMatchObject({
    code: 0,
    stderr: expect.not.stringContaining('takes'),
  });
});

test('doctor starts each backend, and gives the fix for one that does not work', async () => {
  const m = await machine();
  const { code, stdout } = await m.cli('doctor');
  expect(stdout).toMatch(/^ok +\w+: It started.*\nFAIL docker: .*\n +Fix: .*\nok +git/s);
  expect(code).toBe(0);
});
