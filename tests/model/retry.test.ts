import { describe, expect, test, vi } from 'vitest';
import { createModel } from '#main/model/model';
import {
  type Answer,
  APIS,
  callsBash,
  delta,
  error,
  failure,
  finish,
  fragment,
  json,
  KEY,
  MINUTE,
  ok,
  open,
  START,
  setUp,
  sse,
  stream,
  success,
} from './support.ts';

const throttle = (after: string) => error(429, 'Slow down.', {}, { 'retry-after': after });
const page: Answer = (response) => response.writeHead(200, { 'content-type': 'text/html' }).end('<html>Hi</html>');

describe('a passing fault', () => {
  test('is waited out through ten minutes of refused connections and then server errors', async () => {
    const down = error(503, 'Overloaded.');
    const { ask, server, port, clock, options, waits, requests } = await setUp([down, down, down, ok]);
    server.close();
    const result = await ask(
      {},
      {
        onWait(wait) {
          options.onWait(wait);
          if (clock.now() > START + 10 * MINUTE && !server.listening) server.listen(port, '127.0.0.1');
        },
      },
    );
    expect(success(result).reply.text).toBe('ok');
    expect(waits[0]?.reason).toMatch(/Cannot reach.*ECONNREFUSED/);
    expect(waits[0]?.ms).toBeLessThanOrEqual(100);
    expect(waits.length).toBeLessThan(30);
    expect(Math.max(...waits.map(({ ms }) => ms))).toBeLessThanOrEqual(MINUTE);
    expect(requests.map(({ raw }) => raw)).toEqual(Array(4).fill(requests[0]?.raw));
  });

  const half = fragment('call_0', 0, 'bash', '{"command":"rm -rf bu');
  test.each<[string, Answer]>([
    ['a reset in a call', (response) => open(response).write(sse([half]), () => response.destroy())],
    ['a clean close in a call', stream(half)],
    ['[DONE] with no finish', stream(half, '[DONE]')],
    ['an event that is not JSON', stream(half, '{"choi', finish('tool_calls'))],
    ['an error event', stream(half, { error: { code: 502, message: 'Upstream died.' } })],
    ['a finish that reports an error', stream(half, finish('error'))],
    ['a lack of resources', stream(half, finish('insufficient_system_resource'))],
    ['an error after the finish', stream(half, finish('stop'), { error: 'Lost.' })],
    ['an empty stream', stream()],
    ['an error with status 200', json(200, { error: { message: 'Try later.' } })],
    ['a sign-in page', page],
    ['a tunnel that is down', (response) => response.writeHead(404).end('Tunnel not found')],
    ['a status beyond the standard', (response) => response.writeHead(799).end()],
    ['a timeout', error(408, 'Timed out.')],
    ['a throttle with no time', error(429, 'Busy.')],
  ])('is retried, and what had arrived is dropped: %s', async (_, fault) => {
    const { ask, waits } = await setUp([fault, callsBash()]);
    expect(success(await ask()).reply.calls).toEqual([{ id: 'call_1', name: 'bash', args: '{"n":1}' }]);
    expect(waits).toHaveLength(1);
  });

  test.each([
    ['a failed response', { type: 'response.failed', response: { error: { code: 'server_error', message: 'Oops.' } } }],
    ['an error event', { type: 'error', code: 'server_error', message: 'Oops.' }],
    ['no last event', { type: 'response.in_progress' }],
  ])('is retried with Responses: %s', async (_, last) => {
    const item = { type: 'function_call', call_id: 'a', name: 'bash', arguments: '{}' };
    const { ask } = await setUp([stream({ type: 'response.output_item.done', item }, last), ok], { api: 'responses' });
    expect(success(await ask()).reply).toEqual({ text: 'ok', calls: [] });
  });

  test('is charged for if part of its reply arrived', async () => {
    const { ask, waits } = await setUp([stream(delta({ content: 'word '.repeat(400) })), error(500, 'No.'), ok]);
    await ask();
    expect(waits.map(({ usage }) => usage)).toMatchObject([{ estimated: true, output: 500 }, undefined]);
  });

  test('on a kept connection that went stale is not reported', async () => {
    const { ask, waits, requests } = await setUp([ok, (response) => response.destroy(), ok]);
    await ask();
    await new Promise(setImmediate);
    success(await ask());
    expect([requests.length, waits.length]).toEqual([3, 0]);
  });
});

describe('a stated time', () => {
  test.each<[string, Answer, number]>([
    ['seconds', throttle('20'), 20_000],
    ['a date', throttle(new Date(START + 45_000).toUTCString()), 45_000],
    ['milliseconds', error(429, 'Wait.', {}, { 'retry-after-ms': '1500', 'retry-after': '2' }), 1500],
    ['on a server error', error(503, 'Back soon.', {}, { 'retry-after': '7' }), 7000],
    ['on a 402, for a budget of requests in flight', error(402, 'Too much at once.', {}, { 'retry-after': '9' }), 9000],
    ['in a stream', stream({ error: { code: 'rate_limit_exceeded', message: 'Try again in 1.5s.' } }), 1500],
    [
      'in words that also speak of billing',
      json(429, [
        { error: { message: 'You exceeded your current quota. Please retry in 34s.', status: 'RESOURCE_EXHAUSTED' } },
      ]),
      34_000,
    ],
  ])('is obeyed as given: %s', async (_, answer, ms) => {
    const { ask, waits } = await setUp([answer, ok]);
    success(await ask({}, { hasAnswered: false }));
    expect(waits).toMatchObject([{ ms }]);
  });

  test('that is long is never cut short, and runs come back apart', async () => {
    const times = new Set<number>();
    for (const answer of [
      throttle('2100'),
      error(429, 'Limit resets at 2030-03-02T00:35:00+02:00.'),
      throttle('2100'),
    ]) {
      const { ask, waits } = await setUp([answer, ok]);
      success(await ask());
      expect(waits[0]?.ms).toBeGreaterThanOrEqual(35 * MINUTE);
      expect(waits[0]?.ms).toBeLessThan(35.5 * MINUTE);
      times.add(waits[0]?.until ?? 0);
    }
    expect(times.size).toBeGreaterThan(1);
  });

  test('of zero does not make a tight loop', async () => {
    const { ask, requests } = await setUp([throttle('0')]);
    expect(failure(await ask({}, { deadline: START + MINUTE })).kind).toBe('deadline');
    expect(requests.length).toBeLessThan(10);
  });

  test('after the deadline ends the call with no wait and no further request', async () => {
    const { ask, waits, requests } = await setUp([throttle('3600'), ok]);
    expect(failure(await ask({}, { deadline: START + 30 * MINUTE })).kind).toBe('deadline');
    expect([waits.length, requests.length]).toEqual([0, 1]);
  });
});

describe('no request starts', () => {
  test('after a stop during a wait', async () => {
    const { ask, requests } = await setUp([throttle('600'), ok]);
    const stop = new AbortController();
    const result = await ask({}, { signal: stop.signal, onWait: () => setImmediate(() => stop.abort()) });
    expect([failure(result).kind, requests.length]).toEqual(['aborted', 1]);
  });

  test('after the machine slept through a wait and the deadline', async () => {
    const { ask, requests, clock } = await setUp([throttle('10'), ok]);
    const result = await ask({}, { onWait: () => clock.advance(800 * MINUTE) });
    expect([failure(result).kind, requests.length]).toEqual(['deadline', 1]);
  });

  test.each([0, 2])('once a budget is spent, after %i attempts', async (allowed) => {
    const { ask, requests } = await setUp([error(500, 'No.')]);
    const result = await ask({}, { mayRequest: () => requests.length < allowed });
    expect([failure(result).kind, requests.length]).toEqual(['budget', allowed]);
  });
});

describe.each(APIS)('with %s, waiting is not tried', (api) => {
  test.each<[string, Answer, RegExp]>([
    ['a wrong key', error(401, `Incorrect API key provided: ${KEY}.`), /refused the key/],
    ['a wrong key with status 400', json(400, [{ error: { message: 'API key not valid.' } }]), /refused the key/],
    ['an empty account', error(429, 'You exceeded your current quota.', { code: 'insufficient_quota' }), /no credit/],
    ['an empty balance', error(402, 'Insufficient Balance'), /no credit/],
    ['a low balance with status 400', error(400, 'Your credit balance is too low.'), /no credit/],
    ['an unknown model', error(404, "model 'small' not found"), /does not have this model/],
    ['a ban', error(403, 'Not in your country.'), /denied access.*country/],
    ['tools that are off', error(500, 'tools param requires --jinja flag'), /not set up for tool calls/],
    ['an effort that it lacks', error(400, "Unsupported value: 'reasoning_effort'"), /refused.*reasoning_effort/],
    ['a refusal that quotes a request about limits', error(422, 'Bad input: "fix the rate limit"'), /refused/],
  ])('for %s', async (_, answer, cause) => {
    const { ask, requests } = await setUp([answer], { api });
    const { kind, message } = failure(await ask());
    expect([kind, requests.length]).toEqual(['fatal', 1]);
    expect(message).toMatch(cause);
    expect(message).not.toContain(KEY);
  });
});

test.each(['invalid_prompt', 'bio_policy', 'misalignment_policy_violation', 'data_residency_mismatch'])(
  'a Responses stream that ends in %s is not sent again all night',
  async (code) => {
    const failed = { type: 'response.failed', response: { error: { code, message: 'No.' } } };
    for (const event of [failed, { type: 'error', code, message: 'No.' }]) {
      const { ask, requests } = await setUp([stream(event), ok], { api: 'responses' });
      expect([failure(await ask()).kind, requests.length]).toEqual(['fatal', 1]);
    }
  },
);

describe('an endpoint that has never answered', () => {
  test.each<[string, Answer, RegExp]>([
    ['a wrong path', error(404, 'Not Found'), /ends in \/v1/],
    ['a web page', page, /Check the base URL/],
    ['a redirect', (response) => response.writeHead(308, { location: '/v2' }).end(), /redirects to \/v2/],
  ])('fails within seconds on %s', async (_, answer, cause) => {
    const { ask, clock } = await setUp([answer]);
    expect(failure(await ask({}, { hasAnswered: false }))).toEqual({
      kind: 'fatal',
      message: expect.stringMatching(cause),
    });
    expect(clock.now() - START).toBeLessThan(2000);
  });

  test.each<[string, Answer]>([
    ['server errors', error(500, 'Broken.')],
    ['an overloaded server', error(529, 'Overloaded.')],
    ['a throttle that names no time', error(429, 'Slow down.')],
    ['dropped connections', (response) => response.destroy()],
  ])('is waited for through %s', async (_, answer) => {
    const { ask } = await setUp([...Array(12).fill(answer), ok]);
    expect(success(await ask({}, { hasAnswered: false })).reply.text).toBe('ok');
  });

  test('that refuses the connection is waited for if nobody is there to mend its URL', async () => {
    const { ask, server } = await setUp([]);
    server.close();
    const options = { hasAnswered: false, unattended: true, deadline: START + 600_000 };
    expect(failure(await ask({}, options))).toMatchObject({ kind: 'deadline' });
  });

  test('that refuses the connection gives one message, and no wait', async () => {
    const { ask, server, waits } = await setUp([]);
    server.close();
    expect(failure(await ask({}, { hasAnswered: false })).message).toMatch(/ECONNREFUSED.*server is running/);
    expect(waits).toEqual([]);
  });

  test('is waited for once it has begun a reply', async () => {
    const { ask } = await setUp([stream(delta({ content: 'I' })), ...Array(8).fill(error(503, 'Down.')), ok]);
    expect(success(await ask({}, { hasAnswered: false })).reply.text).toBe('ok');
  });
});

describe('secrets', () => {
  test('an error is one short line without the key or control codes', async () => {
    const { ask } = await setUp([error(400, `\x1b[2J\n${'x'.repeat(385)}${KEY} ${'y'.repeat(9000)}`)]);
    const { message } = failure(await ask());
    expect(message).not.toMatch(/sk-|\p{Cc}/u);
    expect(message.length).toBeLessThan(500);
  });

  test('a key is trimmed, and one that cannot be sent is named as the cause', async () => {
    const { askerFor, endpoint, requests } = await setUp([ok]);
    success(await askerFor(createModel(endpoint, ` ${KEY}\r\n`))());
    expect(requests[0]?.headers.authorization).toBe(`Bearer ${KEY}`);
    expect(failure(await askerFor(createModel(endpoint, 'sk-密钥'))()).message).toMatch(/^The key holds a character/);
  });

  test('nothing from the environment goes to an endpoint', async ({ onTestFinished }) => {
    onTestFinished(() => void vi.unstubAllEnvs());
    for (const name of ['API_KEY', 'ADMIN_KEY', 'ORG_ID', 'PROJECT_ID']) vi.stubEnv(`OPENAI_${name}`, 'leak');
    vi.stubEnv('OPENAI_CUSTOM_HEADERS', 'X-Team: leak\nAuthorization: leak');
    const { askerFor, endpoint, requests } = await setUp([ok]);
    success(await askerFor(createModel(endpoint, undefined))());
    expect(Object.keys(requests[0]?.headers ?? {}).sort()).toEqual([
      'connection',
      'content-length',
      'content-type',
      'host',
      'user-agent',
    ]);
  });
});
