import { createServer } from 'node:net';
import { PassThrough } from 'node:stream';
import { setImmediate as turn } from 'node:timers/promises';
import fc from 'fast-check';
import { expect, onTestFinished, test, vi } from 'vitest';
import { ExecutorClient } from '#main/sandbox/boundary/client';
import { createGateway } from '#main/sandbox/boundary/gateway';
import { Wire } from '#main/sandbox/channel/wire';
import type { CompiledProfile } from '#main/sandbox/rules/types';
import { listen } from '../proxy/listeners.ts';
import { makeWorld } from './world.ts';

function frame(kind: number, channel: number, payload: string | Uint8Array = ''): Buffer {
  const header = Buffer.alloc(9);
  header.writeUInt32BE(Buffer.byteLength(payload));
  header.writeUInt8(kind, 4);
  header.writeUInt32BE(channel, 5);
  return Buffer.concat([header, Buffer.from(payload)]);
}
const message = (value: unknown) => frame(1, 0, JSON.stringify(value));
const result = (id: number, text: string, more = {}) =>
  message({ type: 'result', id, outcome: { ok: true, text, ...more } });

/** The test plays an executor that a command has taken over. */
function takenOver(onChannel: ConstructorParameters<typeof ExecutorClient>[1] = () => {}) {
  const [input, output, kill] = [new PassThrough(), new PassThrough(), vi.fn(async () => {})];
  const launched = {
    input,
    output,
    kill,
    ended: new Promise<string>(() => {}),
    settings: { pipeDir: '', services: [] },
  };
  const client = new ExecutorClient(launched, onChannel);
  const call = (signal = new AbortController().signal) =>
    client.call({ tool: 'bash', command: 'true' }, { signal }, 600);
  return { call, kill, input, output };
}

test.each([
  ['noise', Buffer.from('not a frame at all')],
  ['a frame that is not JSON', frame(1, 0, '{')],
  ['a frame of no known kind', frame(99, 0)],
  ['a result of the wrong form', result(1, 'x', { exitCode: '0' })],
  ['a result for another call', result(2, 'x')],
  ['a result over the limit', result(1, '名'.repeat(30_000))],
  ['an image over the limit', result(1, '', { image: 'A'.repeat(5_000_004) })],
  ['a piece of data over the limit', frame(3, 2, 'x'.repeat(300_000))],
  ['a second report of the probes', message({ type: 'started' })],
  ['a flood on a channel', Buffer.concat([frame(2, 2, '0'), ...Array(3).fill(frame(3, 2, 'x'.repeat(200_000)))])],
])('%s ends the boundary', async (_, bytes) => {
  const { call, kill, output } = takenOver();
  const calling = call();
  output.write(bytes);
  await expect(calling).rejects.toMatchObject({ code: 'sandbox-error', message: expect.stringMatching(/protocol/) });
  expect(kill).toHaveBeenCalledOnce();
});

test('a result cannot bring refusals of its own', async () => {
  const { call, output } = takenOver();
  const calling = call();
  output.write(result(1, 'x', { refusals: [{ kind: 'hosts', target: 'example.org:443', reason: '' }] }));
  expect(await calling).toEqual({ ok: true, text: 'x' });
});

test('an executor cannot open a port of the host that the profile does not name', async () => {
  const [named, other] = [await listen(createServer(), '127.0.0.1'), await listen(createServer(), '127.0.0.1')];
  const gateway = createGateway(makeWorld().spec(), {
    hosts: [] as string[],
    services: [named.port],
  } as CompiledProfile);
  const { output } = takenOver(gateway.onChannel);
  output.write(Buffer.concat([frame(2, 2, String(other.port)), frame(2, 4, String(named.port))]));
  await expect.poll(() => named.sockets.length, { timeout: 20_000 }).toBe(1);
  expect(other.sockets).toEqual([]);
});

test.each([
  ['past the time limit', 630_000, false],
  ['after Stop', 10_000, true],
])('an executor that stays silent %s is ended', async (_, ms, stopped) => {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const { call, kill } = takenOver();
  const abort = new AbortController();
  const calling = call(abort.signal);
  if (stopped) abort.abort();
  vi.advanceTimersByTime(ms - 1);
  expect(kill).not.toHaveBeenCalled();
  vi.advanceTimersByTime(1);
  await expect(calling).rejects.toThrow(/did not answer in time/);
});

test('any frames either leave a call its true result or end the boundary', async () => {
  const payload = fc.oneof(fc.uint8Array(), fc.json(), fc.constant('0'));
  const frames = fc.array(fc.tuple(fc.nat(7), fc.nat(4), payload), { maxLength: 8 });
  const property = fc.asyncProperty(frames, async (list) => {
    const { call, output } = takenOver();
    const outcome = call().then(
      ({ text }) => text,
      ({ code }) => code,
    );
    output.write(Buffer.concat([...list.map((parts) => frame(...parts)), result(1, 'true')]));
    expect(['true', 'sandbox-error']).toContain(await outcome);
  });
  await fc.assert(property, { seed: 1, numRuns: 1000 });
});

test('messages arrive whole however the bytes are cut', async () => {
  const property = fc.asyncProperty(
    fc.array(fc.string({ unit: 'grapheme' })),
    fc.integer({ min: 1, max: 40 }),
    async (sent, size) => {
      const [input, got] = [new PassThrough(), [] as unknown[]];
      const onMessage = (value: unknown) => got.push(value);
      new Wire(input, new PassThrough(), {
        side: 'host',
        maxFrameBytes: 1e6,
        onMessage,
        onChannel() {},
        onBroken: onMessage,
      });
      const bytes = Buffer.concat(sent.map(message));
      for (let at = 0; at < bytes.length; at += size) input.write(bytes.subarray(at, at + size));
      await turn();
      expect(got).toEqual(sent);
    },
  );
  await fc.assert(property, { seed: 1 });
});
