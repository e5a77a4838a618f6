import { EventEmitter, once } from 'node:events';
import type { ServerResponse } from 'node:http';
import { globalAgent } from 'node:http';
import { expect, test, vi } from 'vitest';
import type { Endpoint } from '#shared/domain/model';
import {
  delta,
  failure,
  finish,
  fragment,
  hang,
  MINUTE,
  messageItem,
  ok,
  open,
  setUp,
  sse,
  success,
} from './support.ts';

/** Starts a call whose first request the test answers by hand. Later requests get "ok". */
async function begin(settings: Partial<Endpoint> = {}) {
  const events = new EventEmitter();
  const context = await setUp([(response) => events.emit('request', response), ok], settings);
  const stop = new AbortController();
  const result = context.ask({}, { signal: stop.signal, onText: () => events.emit('text') });
  const [response] = (await once(events, 'request')) as [ServerResponse];
  /** Sends events, of which one is text, and resolves once they have been heard. */
  const send = async (...sent: unknown[]) => {
    (response.headersSent ? response : open(response)).write(sse(sent));
    await once(events, 'text');
    await new Promise(setImmediate);
  };
  return { ...context, stop, result, response, send };
}

const word = delta({ content: 'a' });

test('half a call and then silence is dropped after 90 s, with its connection', async () => {
  const { send, clock, result, waits, response } = await begin();
  const closed = once(response, 'close');
  await send(fragment('a', 0, 'bash', '{"comm'), word);
  clock.advance(90_000);
  expect(success(await result).reply).toEqual({ text: 'ok', calls: [] });
  expect(waits).toMatchObject([{ reason: expect.stringContaining('stalled for 90 s') }]);
  await closed;
});

test('a server that holds back a long tool call gets twice as long after each stall, up to the first wait', async () => {
  const { ask, clock, waits } = await setUp([...Array(5).fill(hang(word)), ok]);
  const allowed = [90, 180, 360, 600, 600];
  const silences = [...allowed];
  const onText = () => void setImmediate(() => clock.advance((silences.shift() ?? 0) * 1000));
  success(await ask({}, { onText }));
  expect(waits.map(({ reason }) => Number(/stalled for (\d+) s/.exec(reason)?.[1]))).toEqual(allowed);
});

test('comments and empty events do not keep a stream alive', async () => {
  const { send, clock, result, waits, response } = await begin({ stallSeconds: 10 });
  await send(word);
  for (let second = 0; second < 10; second++) {
    await new Promise((sent) => response.write(`: ping\n\n${sse([delta({ content: '' }), { choices: [] }])}`, sent));
    await new Promise(setImmediate);
    clock.advance(1000);
  }
  expect(success(await result).reply.text).toBe('ok');
  expect(waits[0]?.reason).toContain('stalled for 10 s');
});

test('a slow stream that keeps moving is left alone', async () => {
  const { send, clock, result, response } = await begin();
  for (let count = 0; count < 10; count++) {
    await send(word);
    clock.advance(89_000);
  }
  response.end(sse([finish('stop')]));
  expect(success(await result).reply.text).toBe('a'.repeat(10));
});

test('headers may take six minutes', async () => {
  // Node's fetch and its default agent have limits of their own, on timers that cannot be faked.
  const nodeFetch = vi.spyOn(globalThis, 'fetch');
  const { clock, result, response, waits } = await begin();
  expect(nodeFetch).not.toHaveBeenCalled();
  expect(globalAgent.sockets).toEqual({});
  clock.advance(6 * MINUTE);
  open(response).end(sse([word, finish('stop')]));
  expect([success(await result).reply.text, waits]).toEqual(['a', []]);
});

test('the wait for a first response can be set', async () => {
  const { clock, result, waits } = await begin({ firstResponseSeconds: 30 });
  clock.advance(30_000);
  success(await result);
  expect(waits[0]?.reason).toContain('gave no response for 30 s');
});

test('reasoning that is not streamed gets as long as a first response', async () => {
  const { send, clock, result, response, waits } = await begin({ api: 'responses' });
  const text = { type: 'response.output_text.delta', delta: 'a' };
  await send(text, { type: 'response.output_item.added', item: { type: 'reasoning' } });
  clock.advance(5 * MINUTE);
  await new Promise(setImmediate);
  response.end(sse([{ type: 'response.completed', response: { output: [messageItem('late')] } }]));
  expect([success(await result).reply.text, waits]).toEqual(['late', []]);
});

test('after the machine sleeps, a silent stream is reconnected at once and is not called a stall', async () => {
  const { send, clock, result, waits } = await begin();
  await send(word);
  clock.advance(180 * MINUTE);
  expect(success(await result).reply.text).toBe('ok');
  expect(waits).toMatchObject([{ ms: 0, reason: expect.stringMatching(/^The computer slept/) }]);
});

test('a stop ends the wait for headers', async () => {
  const { stop, result, response } = await begin();
  stop.abort();
  await once(response, 'close');
  expect(failure(await result).kind).toBe('aborted');
});

test('a stop ends a stream, and what it cost is reported', async () => {
  const { send, stop, result, waits } = await begin();
  await send(word);
  stop.abort();
  expect(await result).toMatchObject({ failure: { kind: 'aborted' }, usage: { output: 1, estimated: true } });
  expect(waits).toEqual([]);
});

test('a finished reply counts although its connection then breaks', async () => {
  const { send, result, response } = await begin();
  await send({ choices: [{ delta: { content: 'all' }, finish_reason: 'stop' }] });
  response.destroy();
  expect(success(await result).reply.text).toBe('all');
});

test('a finished reply counts although its stream never closes', async () => {
  const { ask } = await setUp([hang(word, finish('stop'))]);
  expect(success(await ask()).reply.text).toBe('a');
});
