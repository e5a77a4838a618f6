import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Anthropic } from '@anthropic-ai/sdk';
import { expect, test } from 'vitest';
import { listModels } from '#main/model/list';
import { inFormat1 } from '#main/runs/store/released-apis';
import { eachRole } from '#shared/domain/config';
import type { Endpoint, Message } from '#shared/domain/model';
import { machine } from '../support/cli.ts';
import { messagesApi, type Turn } from '../support/messages-api.ts';
import { bash, say } from '../support/model-server.ts';
import { supervised } from '../support/supervisor.ts';
import {
  type Answer,
  error,
  failure,
  HELLO,
  json,
  KEY,
  MINUTE,
  open,
  serve,
  setUp,
  stream,
  success,
} from './support.ts';

const PRICES = { input: 1e6, cachedInput: 1e5, output: 5e6 };
const calling = (step: number, count = 1): Turn => ({
  text: `Step ${step}.`,
  calls: Array.from({ length: count }, (_, at) => ({ id: `toolu_${step}_${at}`, name: 'bash', args: '{"n":1}' })),
});

/** A model on the strict imitation, which plays these turns and then calls tools. */
async function strict(turns: (Turn | Answer)[] = [], settings: Partial<Endpoint> = {}) {
  const read = messagesApi(() => context.clock.now());
  let step = 0;
  const answer: Answer = (response, request) => {
    const turn = turns[step++] ?? calling(step);
    if (typeof turn === 'function') return turn(response, request);
    const events = read(request.raw, request.headers).stream(turn);
    open(response).end(events);
  };
  const context: Awaited<ReturnType<typeof setUp>> = await setUp([answer], {
    ...{ api: 'messages', prices: PRICES },
    ...settings,
  });
  const messages: Message[] = [HELLO];
  async function takeStep(ask = context.ask, system = 'Work.') {
    const { reply, usage } = success(await ask({ system, messages }));
    const results = reply.calls.map(({ id }): Message => ({ role: 'tool', callId: id, text: 'output '.repeat(200) }));
    messages.push({ role: 'assistant', ...JSON.parse(JSON.stringify(reply)) }, ...results);
    return usage;
  }
  const thoughtsSent = () => context.requests.at(-1)?.raw.match(/"signature"/g)?.length ?? 0;
  return { ...context, messages, takeStep, thoughtsSent };
}

test('each step reads all the last from the cache: after a long command, many calls and a restart', async () => {
  const { takeStep, clock, askerFor, thoughtsSent } = await strict([calling(0), calling(1, 15)]);
  let before = await takeStep();
  expect(before).toEqual({
    written: before.input,
    writtenForHour: before.input,
    input: before.input,
    cached: 0,
    output: 10,
    estimated: false,
    cost: 2 * before.input + 50,
  });
  for (const ask of [undefined, undefined, askerFor()]) {
    clock.advance(45 * MINUTE);
    const usage = await takeStep(ask);
    expect(usage.cached).toBe(before.input);
    expect(usage.cost).toBeCloseTo(0.1 * usage.cached + 2 * (usage.input - usage.cached) + 50);
    before = usage;
  }
  expect(thoughtsSent()).toBe(3);
});

test('thinking after a trim, a compaction or a new prompt is dropped, and what came before stays cached', async () => {
  const { takeStep, messages, askerFor, thoughtsSent, waits } = await strict();
  const trim = (from: number, to: number) => {
    for (const [at, message] of messages.entries())
      if (message.role === 'tool' && at >= from && at < to) messages[at] = { ...message, text: 'cut' };
  };
  for (let step = 0; step < 30; step++) await takeStep();
  trim(0, 30);
  const afterFirst = await takeStep();
  expect(thoughtsSent()).toBe(1);
  await takeStep();
  expect(thoughtsSent()).toBe(2);
  trim(30, 58);
  expect((await takeStep()).cached).toBeGreaterThan(afterFirst.cached + 500);
  await takeStep(askerFor());
  expect(thoughtsSent()).toBe(2);
  messages.splice(0, 41, { role: 'user', text: 'Notes.' });
  expect((await takeStep()).cached).toBeGreaterThan(0);
  expect(thoughtsSent()).toBe(0);
  await takeStep(undefined, 'Work differently.');
  expect([thoughtsSent(), waits]).toEqual([0, []]);
});

test('thinking that followed a correction is not sent back without it', async () => {
  const { takeStep, thoughtsSent } = await strict([{ stop: 'max_tokens', text: 'Too lo' }]);
  for (let step = 0; step < 3; step++) await takeStep();
  expect(thoughtsSent()).toBe(1);
});

test("effort, a schema, images and another provider's calls go in this API's form", async () => {
  const { ask, requests } = await strict([{ text: '{}' }], { effort: 'high', contextTokens: 40_000 });
  const images = [{ mediaType: 'image/png', base64: 'QUJD' }];
  const messages: Message[] = [
    { role: 'user', text: ' ', images },
    { role: 'assistant', text: '\n', calls: [{ id: 'functions.bash:0', name: 'bash', args: '{' }] },
    { role: 'tool', callId: 'functions.bash:0', text: '', images },
  ];
  success(await ask({ tools: undefined, messages, jsonSchema: { name: 'verdict', schema: { type: 'object' } } }));
  const { body, raw, headers } = requests[0] ?? expect.unreachable();
  expect(body).toMatchObject({
    max_tokens: 10_000,
    thinking: { type: 'adaptive' },
    output_config: { effort: 'high', format: { type: 'json_schema', schema: { type: 'object' } } },
  });
  expect([raw.match(/QUJD/g)?.length, raw.includes('cache_control')]).toEqual([2, false]);
  const { req } = await new Anthropic({ apiKey: KEY }).buildRequest({ method: 'get', path: '/' });
  expect(headers).toMatchObject({ 'x-api-key': KEY, 'anthropic-version': req.headers.get('anthropic-version') });
});

test('a paused reply is sent back, and its two parts are one reply', async () => {
  const { takeStep, messages, requests, waits, thoughtsSent } = await strict([{ stop: 'pause_turn', text: 'First. ' }]);
  await takeStep();
  expect(requests[1]?.body.messages.at(-1)).toMatchObject({ role: 'assistant', content: [{}, { text: 'First. ' }] });
  expect([messages[1]?.text, waits.map(({ usage }) => usage?.output)]).toEqual(['First. Step 2.', [10]]);
  await takeStep();
  expect(thoughtsSent()).toBe(2);
});

test('a refusal runs nothing and is named, and a full window is an overflow', async () => {
  const { ask } = await strict([
    { ...calling(0), stop: 'model_context_window_exceeded' },
    ...Array(3).fill({ ...calling(1), stop: 'refusal' }),
    stream({ type: 'message_delta', delta: { stop_reason: 'refusal', stop_details: { category: 'cyber' } } }),
  ]);
  const full = await ask({ messages: [{ role: 'user', text: 'word '.repeat(8000) }] });
  expect(failure(full)).toMatchObject({ kind: 'overflow', contextTokens: (full.usage?.input ?? 0) + 10 });
  expect(failure(await ask())).toMatchObject({ kind: 'fatal', message: expect.stringMatching(/filter \(cyber\)/) });
});

test("this API's errors are waited out, adapted to or named", async () => {
  const { ask, requests, waits } = await strict(
    [
      error(529, 'Overloaded', { type: 'overloaded_error' }),
      stream({ type: 'error', error: { type: 'overloaded_error', message: 'Overloaded' } }),
      (response) => response.writeHead(502).end('Bad Gateway'),
      error(400, 'adaptive thinking is not supported on this model'),
      error(400, 'max_tokens: 32000 > 8192, which is the maximum allowed number of output tokens for small'),
      calling(0),
      error(400, 'prompt is too long: 210000 tokens > 200000 maximum'),
      error(401, 'invalid x-api-key', { type: 'authentication_error' }),
    ],
    { effort: 'low' },
  );
  success(await ask());
  expect(waits.map(({ reason }) => /\(.*\)/.exec(reason)?.[0])).toEqual([
    '(529: Overloaded)',
    '(Overloaded)',
    '(502: Bad Gateway)',
  ]);
  expect(failure(await ask())).toMatchObject({ kind: 'overflow', contextTokens: 200_000 });
  expect([requests.at(-1)?.body.max_tokens, requests.at(-1)?.body.thinking]).toEqual([8192, undefined]);
  expect(failure(await ask()).message).toMatch(/refused the key/);
});

test('models are listed in this API, with or without /v1 in the base URL', async () => {
  const { baseUrl, requests } = await serve(json(200, { data: [{ id: 'm', max_input_tokens: 200_000 }] }));
  for (const url of [baseUrl, baseUrl.replace('/v1', '')]) {
    const listed = await listModels(url, KEY, new AbortController().signal, 'messages');
    expect([listed, requests.at(-1)?.url]).toEqual([[{ id: 'm', contextTokens: 200_000 }], '/v1/models?limit=1000']);
  }
});

test('a run completes through compactions, and what is stored stays readable by earlier builds', async () => {
  const m = await machine({ worker: ({ index }) => (index < 8 ? bash(`seq ${index} 1500 | tee ok`) : say('Done.')) });
  const { start, stopped, act, supervisor } = supervised(m);
  const models = eachRole((model): Endpoint => ({ baseUrl: m.model.url, model, api: 'messages' }));
  await act('savePreferences', { models });
  expect((await supervisor.ask('settings', {})).models).toEqual(models);
  const stored = JSON.parse(readFileSync(join(m.data, 'settings.json'), 'utf8'));
  expect(stored).toMatchObject({ version: 1, models: { worker: { api: 'chat' } } });

  await stopped(await start({ models: { ...models, worker: { ...models.worker, contextTokens: 16_000 } } }));
  expect(m.events('run/stopped')).toMatchObject([{ stop: 'complete' }]);
  expect(m.events('context/compacted')).not.toEqual([]);
  // The first request, and the first that offers `recall`.
  expect(m.events('model/reply').filter(({ usage }) => usage.cached === 0)).toHaveLength(2);

  expect(inFormat1({ worker: { ...models.worker, baseUrl: 'https://api.anthropic.com/v1' } }).worker.api).toBe('chat');
  expect(() => inFormat1(models)).toThrow(/cannot use the Messages API/);
});
