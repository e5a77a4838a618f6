import { describe, expect, test } from 'vitest';
import type { Message } from '#shared/domain/model';
import {
  callsBash,
  delta,
  failure,
  finish,
  fragment,
  HELLO,
  messageItem,
  ok,
  open,
  outputs,
  says,
  setUp,
  sse,
  stream,
  success,
} from './support.ts';

test('text arrives whole from a stream sent a byte at a time, with CRLF and no content type', async () => {
  const bytes = Buffer.from(
    sse([delta({ content: '夜鹰 ' }), delta({ content: '🌙' }), finish('stop')]).replaceAll('\n', '\r\n'),
  );
  const { ask } = await setUp([
    async (response) => {
      for (const byte of bytes) await new Promise((sent) => response.write(Uint8Array.of(byte), sent));
      response.end();
    },
  ]);
  const deltas: string[] = [];
  expect(success(await ask({}, { onText: (text) => deltas.push(text) })).reply.text).toBe('夜鹰 🌙');
  expect(deltas).toEqual(['夜鹰 ', '🌙']);
});

describe('tool calls', () => {
  test('count although the reply is labelled "stop"', async () => {
    const { ask } = await setUp([stream(fragment('a', 0, 'bash', ''), finish('stop'))]);
    expect(success(await ask()).reply.calls).toEqual([{ id: 'a', name: 'bash', args: '{}' }]);
  });

  test('keep arguments that are not JSON, so that the model can be told', async () => {
    const { ask } = await setUp([stream(fragment('a', 0, 'bash', '{oops'), finish('tool_calls'))]);
    expect(success(await ask()).reply.calls[0]?.args).toBe('{oops');
  });

  test('get ids that are unique in the run, also after a restart', async () => {
    const twice = stream(
      ...['same', 'same', undefined].map((id, at) => fragment(id, at, 'bash', '{}')),
      finish('stop'),
    );
    const { ask, askerFor } = await setUp([twice]);
    const first = success(await ask()).reply;
    const messages: Message[] = [HELLO, { role: 'assistant', ...first }];
    const later = [
      await ask(),
      await askerFor()({ messages }),
      await askerFor()({}, { isCallIdUsed: (id) => id === 'same' }),
    ];
    const ids = [first, ...later.map((result) => success(result).reply)].flatMap(({ calls }) =>
      calls.map(({ id }) => id),
    );
    expect(ids[0]).toBe('same');
    expect(new Set(ids.filter(Boolean)).size).toBe(12);
  });
});

describe('a reply that cannot be used', () => {
  const markup = '<tool_call>\n{"name": "bash", "arguments": {"command": "ls"}}\n</tool_call>';
  const interleaved = ['bash', 'read'].map((name) => fragment(undefined, undefined, name, '{"a":'));

  test.each([
    ['tags', says(`I will look.\n${markup}`)],
    ['tags after a sentence', says(`I will look. ${markup}`)],
    ['tags with parameters', says('<function=bash>\n<parameter=command>ls</parameter>\n</function>')],
    ['an invocation', says('<function_calls>\n<invoke name="bash">\n<parameter name="command">ls</parameter>')],
    ['special tokens', says('<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>bash<｜tool▁sep｜>{"command":"ls"}')],
    ['a marker', says('[TOOL_CALLS]bash[ARGS]{"command":"ls"}')],
    ['bare JSON', says('{"name":"bash","parameters":{"command":"ls"}}')],
    ['fenced JSON', says('```json\n{"name":"bash","arguments":{"command":"ls"}}\n```')],
    ['a label with no call', stream(delta({ content: 'Now.' }), finish('tool_calls'))],
    [
      'fragments that fit two calls',
      stream(...interleaved, fragment(undefined, undefined, undefined, '1}'), finish('stop')),
    ],
    ['a call cut at the limit', stream(fragment('a', 0, 'bash', '{"command":"rm -rf /tm'), finish('length'))],
    ['a reply of over 2,000,000 characters', says('x'.repeat(2_000_001))],
    ['a call of over 2,000,000', stream(fragment('a', 0, 'bash', `{"a":"${'x'.repeat(2e6)}"}`), finish('stop'))],
    ['a filtered reply', stream(delta({ content: 'So' }), finish('content_filter'))],
    ['a reply that Gemini filtered', stream(finish('content_filter: PROHIBITED_CONTENT'))],
    [
      'a call that Gemini found malformed',
      stream(fragment('a', 0, 'bash', '{}'), finish('function_call_filter: MALFORMED_FUNCTION_CALL')),
    ],
  ])('is corrected, and the correction does not last: %s', async (_, answer) => {
    const { ask, requests, waits } = await setUp([answer, callsBash()]);
    expect(success(await ask()).reply).toEqual({ text: '', calls: [{ id: 'call_1', name: 'bash', args: '{"n":1}' }] });
    expect(requests[1]?.body.messages.at(-1)?.content).toContain('nothing was run');
    expect(waits).toMatchObject([{ ms: 0, usage: { estimated: true } }]);
    await ask();
    expect(requests[2]?.raw).toBe(requests[0]?.raw);
  });

  test('leaves the document as the last message of a request for JSON', async () => {
    const { ask, requests } = await setUp([stream(delta({ content: '{' }), finish('length')), ok]);
    success(await ask({ tools: undefined, jsonSchema: { name: 'verdict', schema: {} } }));
    const contents = requests[1]?.body.messages.map(({ content }) => content);
    expect(contents).toEqual([expect.stringMatching(/^Work\..*cut off/s), HELLO.text]);
  });

  test('ends in a diagnosis of the server when corrections do not help', async () => {
    const { ask, requests } = await setUp([says(markup)]);
    const result = await ask();
    expect(failure(result)).toEqual({ kind: 'fatal', message: expect.stringMatching(/as text.*tool-call parser/) });
    expect([requests.length, result.usage?.estimated]).toEqual([4, true]);
  });

  test.each([
    'The parser now handles <tool_call> tags.',
    'I replaced <tool_call> with <function_call>',
    'The tags are <tool_call> and </tool_call>',
    '<tool_call> tags hold JSON such as {"name": "bash"}',
    'It emits `<tool_call>{"name":"bash"}</tool_call>`',
    'It emits <tool_call>{"name":"bash"}</tool_call> for each call, as the tests show.',
    `Here is the fixture:\n\`\`\`\n${markup}\n\`\`\``,
    '{"name":"my-package","parameters":{}}',
  ])('is not what this is: %j', async (text) => {
    const { ask, waits } = await setUp([says(text)]);
    expect([success(await ask()).reply.text, waits]).toEqual([text, []]);
  });

  test('is not looked for in the answer to a request without tools', async () => {
    const { ask } = await setUp([says(markup)]);
    expect(success(await ask({ tools: undefined })).reply.text).toBe(markup);
  });

  test.each([
    ['is incomplete', { type: 'response.incomplete', response: { output: [messageItem('Half')] } }],
    ['lost a call', { type: 'response.completed', response: {} }],
  ])('with Responses is one that %s', async (_, last) => {
    const begun = { type: 'response.output_item.added', item: { type: 'function_call', name: 'bash' } };
    const { ask } = await setUp([stream(begun, last), ok], { api: 'responses' });
    expect(success(await ask()).reply).toEqual({ text: 'ok', calls: [] });
  });

  test('is an overflow if it is cut twice at the same total', async () => {
    const cut = (input: number) =>
      stream(delta({ content: 'So' }), finish('length', { prompt_tokens: input, completion_tokens: 4096 - input }));
    const { ask } = await setUp([cut(4000), cut(4040)]);
    expect(failure(await ask())).toMatchObject({ kind: 'overflow', contextTokens: 4096 });
  });

  test('is one that never ends', async () => {
    const more = sse([delta({ content: 'a' })]).repeat(10_000);
    const { ask, waits } = await setUp([
      (response) =>
        open(response)
          .on('drain', () => response.write(more))
          .write(more),
      ok,
    ]);
    expect(success(await ask()).reply.text).toBe('ok');
    expect(waits[0]?.reason).toContain('cut off');
  });
});

describe('usage', () => {
  const prices = { input: 2, cachedInput: 0.5, output: 10 };
  const counts = { prompt_tokens: 1000, completion_tokens: 100 };
  const expected = { input: 1000, cached: 400, output: 100, estimated: false };

  test.each([
    { ...counts, prompt_tokens_details: { cached_tokens: 400 } },
    { ...counts, prompt_cache_hit_tokens: 400 },
    { prompt_tokens: 1000, completion_tokens: 30, total_tokens: 1100, prompt_tokens_details: { cached_tokens: 400 } },
  ])('is read from a last chunk, and priced: %j', async (usage) => {
    const { ask } = await setUp([stream(delta({ content: 'ok' }), finish('stop'), { choices: [], usage })], { prices });
    expect(success(await ask()).usage).toEqual({ ...expected, cost: 0.0024 });
  });

  test('is read from Responses, and has no cost where no price is known', async () => {
    const usage = { input_tokens: 1000, output_tokens: 100, input_tokens_details: { cached_tokens: 400 } };
    const { ask } = await setUp([outputs([messageItem('ok')], usage)], { api: 'responses' });
    expect(success(await ask()).usage).toStrictEqual(expected);
  });

  test.each([
    [0.5, prices, 0.5],
    [0, undefined, 0],
    [0, prices, 0.003],
  ])("takes the endpoint's own cost of %d unless it is zero and there are prices", async (cost, set, charged) => {
    const { ask } = await setUp([says('ok', { ...counts, cost })], { prices: set });
    expect(success(await ask()).usage.cost).toBe(charged);
  });

  test.each([
    [true, 2.1],
    [false, 0.1],
  ])("adds the provider's bill to OpenRouter's fee only with the person's own key there: %s", async (byok, charged) => {
    const usage = { ...counts, cost: 0.1, is_byok: byok, cost_details: { upstream_inference_cost: 2 } };
    const { ask } = await setUp([says('ok', usage)]);
    expect(success(await ask()).usage.cost).toBe(charged);
  });

  test('prices input that was written to the cache a quarter higher', async () => {
    const details = { cached_tokens: 400, cache_write_tokens: 600 };
    const usage = { input_tokens: 1000, output_tokens: 100, input_tokens_details: details };
    const { ask } = await setUp([outputs([messageItem('ok')], usage)], { api: 'responses', prices });
    expect(success(await ask()).usage).toEqual({ ...expected, written: 600, cost: 0.0027 });
  });

  test.each([undefined, { prompt_tokens: 0, completion_tokens: 0 }, { prompt_tokens: -5, completion_tokens: 'x' }])(
    'is estimated and labelled when the endpoint sends %j',
    async (usage) => {
      const { ask } = await setUp([says('word '.repeat(80), usage)]);
      const result = success(await ask({ messages: [{ role: 'user', text: 'word '.repeat(800) }] }));
      expect(result.usage).toMatchObject({ estimated: true, output: 100, input: expect.closeTo(1000, -2.5) });
    },
  );

  test.each([
    [4096, true],
    [8192, true],
    [9000, undefined],
    [12_000, undefined],
    [1000, undefined],
  ])('of %i tokens for a prompt of 12,000 shows dropped text: %s', async (read, dropped) => {
    const { ask } = await setUp([says('ok', { prompt_tokens: read, completion_tokens: 1 })]);
    const result = await ask({ messages: [{ role: 'user', text: 'the cat '.repeat(6000) }] });
    expect(success(result).promptDropped).toBe(dropped);
  });
});
