import { expect, test } from 'vitest';
import { machine } from '../support/cli.ts';
import { type Answer, bash, call, notMet, type Seen, say } from '../support/model-server.ts';

const tokensOf = (seen: Seen) => Math.ceil(seen.body.length / 4);
const sentMessages = ({ messages }: Seen) => JSON.stringify(messages).slice(0, -1);

/** A server that holds its window, and refuses what is larger in the given words. */
const within = (window: number, error: object, answer: (seen: Seen) => Answer) => (seen: Seen) =>
  tokensOf(seen) > window ? { status: 400, error } : answer(seen);
const LLAMA = {
  type: 'exceed_context_size_error',
  message: 'the request exceeds the available context size',
  n_ctx: 16_000,
};

/** Steps with much to say and much output, and then a last word. */
function busy(steps: number) {
  let step = 0;
  return () =>
    step++ < steps
      ? call('bash', { command: `seq ${step}000 ${step}300` }, `Step ${step}. ${'I think. '.repeat(60)}`)
      : say('Done.');
}

test("200 calls fit a 16k window; the goal, the rules and the person's words stay; requests extend each other between compactions", async () => {
  const m = await machine({}, { 'AGENTS.md': 'Never use semicolons.' });
  const { runId } = (
    await m.run(
      '--goal',
      'Do Y, and leave api/ alone.',
      '--context-tokens',
      '16000',
      '--max-tokens',
      '1',
      '--check',
      'false',
      '--max-rounds',
      '1',
    )
  ).json;
  m.model.play({
    worker: within(16_000, LLAMA, busy(200)),
    summary: within(16_000, LLAMA, ({ index }) => (index === 1 ? { status: 400 } : say('Some work was done.'))),
  });
  const before = m.model.requests.length;
  const { json } = await m.json(
    'resume',
    runId,
    '--max-tokens',
    '90000000',
    '--max-rounds',
    '2',
    '--message',
    'Correction: use port 81.',
  );
  expect([json.stop, m.events('tool/result').length]).toEqual(['round-cap', 200]);

  const sent = m.model.requests.slice(before);
  expect(Math.max(...sent.map(tokensOf))).toBeLessThan(16_000);
  const steps = sent.filter(({ role }) => role === 'worker');
  for (const text of ['Do Y, and leave api/ alone.', 'Never use semicolons.', 'Correction: use port 81.']) {
    expect(steps.filter(({ body }) => !body.includes(text))).toHaveLength(0);
  }
  const compactions = m.events('context/compacted');
  const breaks = steps
    .slice(1)
    .filter((seen, index) => !sentMessages(seen).startsWith(sentMessages(steps[index] as Seen)));
  expect(breaks).toHaveLength(compactions.length);
  expect(compactions[0]?.drop).toBe(0);
  const summaries = compactions.flatMap(({ summary }) => summary ?? []);
  expect(summaries.slice(0, 3)).toEqual([
    'Some work was done.',
    expect.stringContaining('CALL bash'),
    'Some work was done.',
  ]);

  // The history that a new process folds from the log is the one that the last process sent.
  m.model.play({ worker: say('Hello.') });
  await m.json('resume', runId, '--message', 'Hello?');
  const [last, next] = [steps.at(-1) as Seen, m.model.requests.at(-1) as Seen];
  expect(
    sentMessages(next).startsWith(sentMessages(last)) || m.events('context/compacted').length > compactions.length,
  ).toBe(true);
});

test("the person's note on a request, and their words for a goal that the model reworded, outlast a compaction", async () => {
  const m = await machine({ worker: [bash('true', { needs: { hosts: ['packages.test:443'] } })] });
  const { runId } = (await m.run('--goal', 'Do Y, and leave api/ alone.', '--context-tokens', '16000')).json;
  await m.cli('deny', runId, '--note', 'Use the vendored copy.');
  const work = busy(80);
  m.model.play({
    worker: ({ index, goal }) =>
      [call('update_goal', { ...goal, action: 'edit', objective: 'Do Y and Z.' }), say('Noted.')][index] ?? work(),
    judge: [notMet()],
  });
  expect((await m.json('resume', runId, '--message', 'Do Z too.')).json.stop).toBe('complete');
  const last = m.model.of('worker').at(-1)?.body;
  expect(last).not.toContain('Round 1 of');
  for (const text of ['Do Y and Z.', 'leave api/ alone.', 'Use the vendored copy.']) expect(last).toContain(text);
});

test.each([
  ['names the window', LLAMA],
  ['only says so in prose', { message: 'Your prompt is too long for this model.' }],
])('an overflow that %s is recovered from, and no oversized request is sent twice', async (_, error) => {
  const m = await machine({ worker: within(16_000, error, busy(60)) });
  expect((await m.run('--check', 'true')).json.stop).toBe('complete');
  const oversized = m.model.requests
    .filter((seen) => seen.role === 'worker' && tokensOf(seen) > 16_000)
    .map(({ body }) => body);
  expect(oversized.length).toBeGreaterThan(0);
  expect(oversized.length).toBeLessThan(3);
  expect(new Set(oversized).size).toBe(oversized.length);
  expect(m.events('tool/result')).toHaveLength(60);
});

test('one result, or one call, that is larger than the window does not end the work', async () => {
  const steps = [
    bash('seq 100000'),
    call('write', { path: 'big.txt', content: 'word '.repeat(20_000) }),
    bash('echo still here'),
  ];
  const m = await machine({ worker: within(8000, { ...LLAMA, n_ctx: 8000 }, () => steps.shift() ?? say('Done.')) });
  expect((await m.run('--context-tokens', '8000', '--check', 'true')).json.stop).toBe('complete');
  expect(m.model.of('worker')[1]?.last).toMatch(/100000\nexit code: 0$/);
  expect(m.model.of('worker').at(-1)?.last).toContain('still here');
});

test('a window too small for the goal itself is a named stop', async () => {
  const m = await machine({ worker: within(500, { ...LLAMA, n_ctx: 500 }, busy(1)) });
  const { json } = await m.run();
  expect([json.stop, json.detail, m.model.requests.length]).toEqual([
    'provider-error',
    expect.stringContaining('larger one'),
    1,
  ]);
});

test('a server that silently cuts the prompt teaches its window too', async () => {
  const step = busy(40);
  const m = await machine({
    worker: (seen) => ({ ...step(), usage: { prompt_tokens: Math.min(tokensOf(seen), 8192), completion_tokens: 9 } }),
  });
  expect((await m.run('--check', 'true')).json.stop).toBe('complete');
  expect(m.events('context/compacted').at(-1)?.contextTokens).toBe(8192);
  expect(Math.max(...m.model.of('worker').slice(-10).map(tokensOf))).toBeLessThan(8192);
});
