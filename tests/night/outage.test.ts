import { expect, onTestFinished, test, vi } from 'vitest';
import type { Models } from '#shared/domain/config';
import { eachRole } from '#shared/domain/config';
import type { Endpoint } from '#shared/domain/model';
import { KEY, machine } from '../support/cli.ts';
import {
  type Answer,
  bash,
  capable,
  met,
  notMet,
  type Script,
  say,
  startModelServer,
} from '../support/model-server.ts';
import { supervised } from '../support/supervisor.ts';

const MINUTE = 60_000;
const DOWN: Answer = { status: 503 };
const NO_CREDIT: Answer = { status: 402, error: { message: 'Insufficient credit' } };
const limited = (seconds: number): Answer => ({ status: 429, headers: { 'retry-after': `${seconds}` } });

async function second(script: Script = {}) {
  const server = await startModelServer(script);
  onTestFinished(() => server.close());
  return server;
}

/** Two providers, and a clock that jumps over every wait. */
async function night({ first = {}, fallback = {} }: { first?: Partial<Endpoint>; fallback?: Partial<Endpoint> } = {}) {
  const [m, other] = await Promise.all([machine({}), second()]);
  const app = supervised(m);
  app.supervisor.subscribe((push) => {
    if (push.kind === 'event' && push.event.type === 'run/waiting')
      app.clock.jump(Math.max(0, push.event.data.until - app.clock.now()));
  });
  const models: Models = eachRole((model) => ({
    ...{ baseUrl: m.model.url, model, api: 'chat', prices: { input: 1, output: 1 }, ...first },
    fallback: { baseUrl: other.url, model, api: 'chat', prices: { input: 10, output: 10 }, ...fallback },
  }));
  const run = async (budgets = {}) =>
    app.stopped(await app.start({ models, budgets: { inspectSteps: 0, ...budgets } }));
  const moves = () => m.events('run/notice').flatMap(({ moved }) => (moved ? `${moved.role} ${moved.toFallback}` : []));
  return { m, other, ...app, models, run, moves };
}

test('a night whose provider fails for an hour goes on with the fallback, in its window and at its prices, and comes back', async () => {
  const { m, other, clock, run, moves, supervisor } = await night({ fallback: { contextTokens: 8000 } });
  let [steps, downAt] = [0, Infinity];
  const isDown = () => clock.now() >= downAt && clock.now() < downAt + 60 * MINUTE;
  function work(): Answer {
    clock.jump(3 * MINUTE);
    if (++steps === 8) downAt = clock.now();
    return steps % 16 ? bash(`echo ${steps} >> steps; seq ${steps}000 ${steps === 31 ? 39 : steps}900`) : say('Done.');
  }
  m.model.play({ worker: () => (isDown() ? DOWN : work()), judge: (seen) => (isDown() ? DOWN : met(seen)) });
  m.model.play({ summary: () => (isDown() ? DOWN : say('Notes.')) });
  other.play({ worker: work, judge: notMet() });
  const { stopped, state } = await run({ maxCost: 5 });

  expect(stopped?.stop).toBe('complete');
  expect(moves()).toEqual(['worker true', 'judge true', 'worker false', 'judge false']);
  const [away, , back] = m
    .log()
    .flatMap((event) => (event.type === 'run/notice' ? (Date.parse(event.time) - downAt) / MINUTE : []));
  expect([away && away > 4 && away < 5.5, back && back > 60 && back < 70]).toEqual([true, true]);
  expect(new Set(m.events('tool/result').map(({ subject }) => subject)).size).toBe(30);
  expect(m.events('tool/result')).toHaveLength(30);
  expect(Math.max(...other.requests.map(({ body }) => body.length / 4))).toBeLessThan(8000);
  expect(m.model.of('worker').at(-1)?.body.length).toBeGreaterThan(8000 * 4);

  const spent = [...m.events('model/reply'), ...m.events('model/usage')].map(({ usage }) => usage);
  const cost =
    spent.reduce((sum, { input, output, fallback }) => sum + (input + output) * (fallback ? 10 : 1), 0) / 1e6;
  expect(state.usage.cost).toBeCloseTo(cost, 9);
  expect(spent.filter(({ fallback }) => fallback)).toHaveLength(other.requests.length);
  const report = await supervisor.ask('report', { runId: state.runId });
  expect(report).toContain('worker’s fallback (`worker`, rounds 1 to 2)');
  expect(report).toContain('judge’s fallback (`judge`, round 1)');
});

test('a refusal moves at once, and one spend cap covers both', async () => {
  const { m, other, run, moves } = await night();
  const step = {
    ...bash('date +%N'),
    usage: { prompt_tokens: 10_000, completion_tokens: 10, prompt_tokens_details: { cached_tokens: 9000 } },
  };
  m.model.play({ worker: ({ index }) => (index < 2 ? step : NO_CREDIT) });
  other.play({ worker: step });
  const { stopped, state } = await run({ maxCost: 0.22 });
  expect([stopped?.stop, moves(), m.model.requests.length, other.requests.length]).toEqual([
    'cost-cap',
    ['worker true'],
    3,
    2,
  ]);
  const { stdout } = await m.cli('show', state.runId);
  expect(stdout).toContain('$0.22, 90% of the input came from the cache');
  expect(stdout).toContain('worker, the worker’s fallback: 2 requests in round 1');
});

test('a short wait is waited out, and a long limit is not asked about until it ends', async () => {
  const { m, other, clock, run, moves } = await night();
  m.model.play({ worker: [limited(240), bash('true'), limited(3600)] });
  other.play({
    worker: () => {
      clock.jump(9 * MINUTE);
      return bash('date +%N');
    },
  });
  expect((await run()).stopped?.stop).toBe('complete');
  expect([moves(), m.model.of('worker').length, other.requests.length]).toEqual([
    ['worker true', 'worker false'],
    4,
    7,
  ]);
});

test('a long reply that breaks off is no outage', async () => {
  const { m, clock, run, moves } = await night({ first: { stallSeconds: 600 } });
  const broken: Answer = {
    raw(response) {
      clock.jump(6 * MINUTE);
      response.writeHead(200, { 'content-type': 'text/event-stream' });
      response.end('data: {"choices":[{"delta":{"content":"So far"}}]}\n\n');
    },
  };
  m.model.play({ worker: [broken, bash('true')] });
  expect([(await run()).stopped?.stop, m.events('run/waiting').length, moves()]).toEqual(['complete', 1, []]);
});

test('a rehearsal tries the fallbacks too', async () => {
  const { m, other, act, models } = await night();
  m.model.play(capable);
  other.play({ ...capable, judge: NO_CREDIT });
  const { steps } = await act('rehearse', { workspace: m.project, objective: 'Do the task.', models });
  expect(steps.filter(({ ok }) => !ok).map(({ name }) => name)).toEqual(['judge’s fallback']);
});

test.each<[string, Answer[], Answer, string, string]>([
  ['both refuse', [NO_CREDIT], { status: 401 }, 'provider-error', 'no credit.*failed too.*refused the key'],
  ['the fallback refuses', [limited(3600)], { status: 401 }, 'complete', ''],
  ['both are down', Array(30).fill(DOWN), DOWN, 'complete', ''],
  ['both are limited past the end time', [limited(90_000)], limited(90_000), 'deadline', 'Neither'],
])('when %s', async (_, first, fallback, stop, detail) => {
  const { m, other, run } = await night();
  m.model.play({ worker: first });
  other.play({ worker: fallback });
  expect((await run()).stopped).toMatchObject({ stop, detail: expect.stringMatching(detail) });
});

test('each key goes only to its own endpoint and stays out of the sandbox, and a second terminal can move a waiting run', async () => {
  const m = await machine({ worker: limited(5 * 3600) });
  const [judge, spare] = await Promise.all([second(), second({ worker: [bash('env')] })]);
  Object.assign(m.env, { FOR_JUDGE: 'key-of-the-judge', FOR_SPARE: 'key-of-the-spare' });
  const waiting = m.start('run', ...m.flags('--judge-base-url', judge.url, '--judge-key-env', 'FOR_JUDGE', '--json'));
  await vi.waitFor(() => expect(m.events('run/waiting')).toHaveLength(1), { timeout: 60_000 });
  const [runId = ''] = m.runIds();
  const fallback = ['--fallback-model', 'spare', '--fallback-base-url', spare.url, '--fallback-key-env'];
  const pasted = await m.cli('resume', runId, ...fallback, 'sk-pasted');
  expect(pasted.stderr).toContain('takes the name of an environment variable');
  expect((await m.cli('resume', runId)).stderr).toContain('locked');

  const { json } = await m.json('resume', runId, '--effort', 'high', '--api', 'chat', ...fallback, 'FOR_SPARE');
  expect([(await waiting.done).json.stop, json.stop]).toEqual(['paused', 'complete']);
  const keys = [m.model, judge, spare].map(({ requests }) => [...new Set(requests.map((seen) => seen.authorization))]);
  expect(keys).toEqual([KEY, 'key-of-the-judge', 'key-of-the-spare'].map((key) => [`Bearer ${key}`]));
  const efforts = [m.model, judge, spare].map(
    ({ requests }) => JSON.parse(requests.at(-1)?.body ?? '').reasoning_effort,
  );
  expect(efforts).toEqual(['high', undefined, undefined]);
  expect(JSON.stringify(m.log()) + pasted.stderr).not.toMatch(/key-of-the|sk-pasted/);
});
