import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { Body } from '#main/model/body';
import { createModel } from '#main/model/model';
import { chat } from '#main/model/openai/chat';
import { responses } from '#main/model/openai/responses';
import type { Target } from '#main/model/wire';
import type { Message } from '#shared/domain/model';
import {
  type Answer,
  APIS,
  callsBash,
  delta,
  error,
  failure,
  finish,
  fragment,
  HELLO,
  KEY,
  messageItem,
  ok,
  outputs,
  setUp,
  stream,
  success,
  TOOLS,
} from './support.ts';

const step = (id: string, args = '{}'): Message[] => [
  { role: 'assistant', text: '', calls: [{ id, name: 'bash', args }] },
  { role: 'tool', callId: id, text: `result ${id}` },
];
const refuseIf =
  (pattern: RegExp, refusal: Answer): Answer =>
  (response, request) =>
    (pattern.test(request.raw) ? refusal : ok)(response, request);

describe.each(APIS)('with %s', (api) => {
  test('each request extends the last byte for byte, on one connection, with side requests between', async () => {
    const { ask, requests } = await setUp([ok], { api });
    const messages = [HELLO];
    for (const id of ['a', 'b', 'c']) {
      messages.push(...step(id, '{"path":"夜鹰 \\"x\\""}'));
      await ask({ messages });
      await new Promise(setImmediate);
      await ask({ messages: [{ role: 'user', text: 'Sum up.' }], tools: [] });
      await new Promise(setImmediate);
    }
    const [first = '', side, second = '', , third = ''] = requests.map(({ raw }) => raw);
    expect(second.startsWith(first.slice(0, -2)) && third.startsWith(second.slice(0, -2))).toBe(true);
    expect(side).not.toContain('"tools"');
    expect(new Set(requests.map(({ port }) => port)).size).toBe(1);
  });

  test('a message is read once, however many requests follow', async () => {
    const { ask } = await setUp([ok], { api });
    let reads = 0;
    const watched = new Proxy(HELLO, {
      get(message, field) {
        if (field === 'text') reads++;
        return Reflect.get(message, field);
      },
    });
    const messages = [watched, ...step('a')];
    await ask({ messages });
    const afterFirst = reads;
    await ask({ messages: [...messages, ...step('b')] });
    expect(reads).toBe(afterFirst);
  });

  test('requests made at once from one history keep their own bytes', async () => {
    const { ask, requests } = await setUp([ok], { api });
    await ask();
    await Promise.all(['a', 'b', 'c'].map((id) => ask({ messages: [HELLO, ...step(id)] })));
    expect(requests.flatMap(({ raw }) => raw.match(/result \w/g) ?? []).sort()).toEqual([
      'result a',
      'result b',
      'result c',
    ]);
  });

  test('any history, however it is edited between steps, gives a valid request', () => {
    const format = { chat, responses }[api];
    const target: Target = {
      endpoint: { baseUrl: '', model: 'm', api },
      provider: undefined,
      origin: '',
      outputTokens: 9,
      quirks: [],
      unreadable: new WeakSet(),
    };
    const text = fc.string({
      unit: fc.constantFrom('a', ' ', '"', '\\', 'ud800', '\ud83d', '\ude00', '夜', '\0', '{'),
    });
    const id = fc.constantFrom('a', 'b', 'c');
    const args = fc.oneof(
      text,
      fc.constant('[1]'),
      text.map((value) => JSON.stringify({ value })),
    );
    const calls = fc.uniqueArray(fc.record({ id, name: text, args }), { selector: (call) => call.id, maxLength: 3 });
    const message = fc.oneof(
      fc.record({ role: fc.constant('user' as const), text }),
      fc.record({ role: fc.constant('assistant' as const), text, calls }),
      fc.record({ role: fc.constant('tool' as const), text, callId: id }),
    );
    const wellFormed = (_: string, value: unknown) => {
      if (typeof value === 'string') expect(value.isWellFormed()).toBe(true);
      return value;
    };
    const edits = fc.array(fc.tuple(fc.nat(12), fc.array(message, { maxLength: 5 }), fc.boolean()), { maxLength: 6 });
    const property = fc.property(edits, (list) => {
      const kept = new Body(format);
      let messages: Message[] = [];
      for (const [keep, added, corrected] of list) {
        messages = [...messages.slice(0, keep), ...added];
        const request = { system: 'Work.', tools: TOOLS, messages };
        const correction = corrected ? 'Again.' : undefined;
        const raw = kept.write(request, target, correction).toString();
        expect(raw).toBe(new Body(format).write(request, target, correction).toString());
        const open: string[] = [];
        for (const item of JSON.parse(raw, wellFormed)[format.listField]) {
          const made = item.tool_calls ?? (item.type === 'function_call' ? [{ id: item.call_id, function: item }] : []);
          if (item.role === 'tool' || item.type === 'function_call_output')
            expect(item.tool_call_id ?? item.call_id).toBe(open.shift());
          else if (item.type !== 'function_call')
            expect([open, Boolean(item.content || made.length)]).toEqual([[], true]);
          for (const call of made) {
            expect(JSON.parse(call.function.arguments, wellFormed).constructor).toBe(Object);
            expect(call.function.name).toMatch(/^[\w-]{1,64}$/);
            open.push(call.id);
          }
        }
        expect(open).toEqual([]);
      }
    });
    fc.assert(property, { seed: 7, numRuns: 200 });
  });

  const images = [{ mediaType: 'image/png', base64: 'QUJD' }];
  const pictured: Message[] = [
    { role: 'user', text: 'Look.', images },
    ...step('a').slice(0, 1),
    { role: 'tool', callId: 'a', text: 'A screenshot.', images },
  ];

  test('images reach a model that accepts them', async () => {
    const { ask, requests } = await setUp([ok], { api });
    await ask({ messages: pictured });
    expect(requests[0]?.raw.match(/data:image\/png;base64,QUJD/g)).toHaveLength(2);
  });

  test.each([
    [400, 'unknown variant `image_url`'],
    [500, 'image input is not supported'],
    [404, 'No endpoints found that support image input'],
    [400, 'Bad request.'],
  ])('an endpoint that refuses images with %i "%s" gets the text alone from then on', async (status, words) => {
    const { ask, requests, waits } = await setUp([refuseIf(/QUJD/, error(status, words))], { api });
    success(await ask({ messages: pictured }));
    success(await ask({ messages: pictured }));
    expect([requests.length, waits.length]).toEqual([3, 0]);
    expect(requests[2]?.raw).toContain('A screenshot.\\n[An image is left out');
  });

  test('an image that is refused inside the stream is left out', async () => {
    const refusal = stream({ error: { code: 'image_too_large', message: 'No.' } });
    const { ask, waits } = await setUp([refuseIf(/QUJD/, refusal)], { api });
    success(await ask({ messages: pictured }, { mayRequest: () => waits.length === 0 }));
  });

  test.each(['image exceeds 5 MB maximum', 'Could not process image', 'image_parse_error'])(
    'one image that is refused with "%s" does not cost the later ones',
    async (words) => {
      const { ask, requests } = await setUp([refuseIf(/QUJD/, error(400, words))], { api });
      const look = (base64: string): Message => ({
        role: 'user',
        text: 'Look.',
        images: [{ mediaType: 'image/png', base64 }],
      });
      const bad = look('QUJD');
      success(await ask({ messages: [bad] }));
      success(await ask({ messages: [bad, look('R09PRA')] }));
      expect(requests.map(({ raw }) => raw.match(/QUJD|R09PRA/g))).toEqual([['QUJD'], null, ['R09PRA']]);
    },
  );

  test('images are kept if leaving them out did not help', async () => {
    const refusal = error(400, 'Bad request.');
    const { ask, requests } = await setUp([refusal, refusal, ok], { api });
    expect(failure(await ask({ messages: pictured })).kind).toBe('fatal');
    success(await ask({ messages: pictured }));
    expect(requests[2]?.raw).toContain('QUJD');
  });

  test.each(['This response_format type is unavailable now', 'Bad request.'])(
    'a schema that is refused with "%s" is left out from then on',
    async (words) => {
      const { ask, requests } = await setUp([refuseIf(/json_schema/, error(400, words))], { api });
      const request = { tools: undefined, jsonSchema: { name: 'verdict', schema: { type: 'object' } } };
      success(await ask(request));
      success(await ask(request));
      expect(requests.map(({ raw }) => raw.includes('"verdict"'))).toEqual([true, false, false]);
    },
  );

  test('an option that is refused by name is left out', async () => {
    const option = api === 'chat' ? 'stream_options' : 'reasoning.encrypted_content';
    const { ask, requests } = await setUp([refuseIf(new RegExp(option), error(400, `Unknown field ${option}`))], {
      api,
    });
    success(await ask());
    expect(requests).toHaveLength(2);
  });

  test('the reasoning effort is sent', async () => {
    const { ask, requests } = await setUp([ok], { api, effort: 'high' });
    await ask();
    expect(requests[0]?.body).toMatchObject(
      api === 'chat' ? { reasoning_effort: 'high' } : { reasoning: { effort: 'high' } },
    );
  });
});

test("OpenRouter gets its own form of effort, and is asked to cache for Anthropic's models", () => {
  const endpoint = { baseUrl: '', model: 'anthropic/some-model', api: 'chat' as const, effort: 'low' };
  const settings = chat.settings(
    { system: '', messages: [] },
    { endpoint, provider: 'openrouter', origin: '', quirks: [], unreadable: new WeakSet() },
  );
  expect(settings).toMatchObject({ reasoning: { effort: 'low' }, cache_control: { type: 'ephemeral' } });
  expect(settings).not.toHaveProperty('reasoning_effort');
});

describe('what an endpoint needs back', () => {
  /** The history after one reply, as it would be read from the log after a restart. */
  async function afterReply(answers: Answer[], api: 'chat' | 'responses' = 'chat') {
    const context = await setUp(answers, { api });
    const { reply } = success(await context.ask());
    const results = reply.calls.map(({ id }) => ({ role: 'tool', callId: id, text: 'done' }));
    const messages: Message[] = JSON.parse(JSON.stringify([HELLO, { role: 'assistant', ...reply }, ...results]));
    return { ...context, messages };
  }
  const call = fragment('a', 0, 'bash', '{}');
  const signature = { google: { thought_signature: 'hmm' } };
  const detail = { type: 'reasoning.text', index: 0 };

  test.each([
    [[delta({ reasoning_content: 'h' }), delta({ reasoning_content: 'mm' }), call], { reasoning_content: 'hmm' }],
    [[delta({ reasoning: 'hmm' }), call], { reasoning: 'hmm' }],
    [
      [{ text: 'h' }, { text: 'mm' }, { signature: 'S' }]
        .map((piece) => delta({ reasoning_details: [{ ...detail, ...piece }] }))
        .concat(call),
      { reasoning_details: [{ ...detail, text: 'hmm', signature: 'S' }] },
    ],
    [
      [delta({ tool_calls: [{ function: { name: 'bash', arguments: '{}' }, extra_content: signature }] })],
      { tool_calls: [{ extra_content: signature }] },
    ],
  ])('goes back to it after a restart, and to no other model: %#', async (events, expected) => {
    const { askerFor, endpoint, messages, requests } = await afterReply([stream(...events, finish('tool_calls')), ok]);
    await askerFor()({ messages });
    expect(requests[1]?.body.messages[2]).toMatchObject(expected);
    await askerFor(createModel({ ...endpoint, model: 'other' }, KEY))({ messages });
    expect(requests[2]?.raw).not.toMatch(/hmm|reasoning|extra_content/);
  });

  test('is left out for an endpoint that refuses its own field', async () => {
    const thinks = stream(delta({ reasoning: 'hmm' }), call, finish('tool_calls'));
    const { ask, messages, requests } = await afterReply([
      thinks,
      refuseIf(/hmm/, error(400, "property 'reasoning' is unsupported")),
    ]);
    success(await ask({ messages }));
    expect(requests).toHaveLength(3);
  });

  test.each([
    ['The `reasoning_content` in the thinking mode must be passed back to the API.', '"reasoning_content"'],
    ['Function call is missing a thought_signature in functionCall parts.', 'skip_thought_signature_validator'],
  ])('is filled in for calls that had none, when it says: %s', async (words, needed) => {
    const { ask, messages, requests } = await afterReply([callsBash(), error(400, words), ok]);
    success(await ask({ messages }));
    expect(requests.map(({ raw }) => raw.includes(needed))).toEqual([false, false, true]);
  });

  const reasoning = { type: 'reasoning', id: 'rs_1', summary: [], encrypted_content: 'sealed' };
  const items = [
    reasoning,
    { ...messageItem('Looking.'), phase: 'commentary' },
    { type: 'function_call', id: 'fc_1', call_id: 'a', name: 'bash', arguments: '{"n":1}' },
  ];

  test('with Responses is every output item in order, and nothing is stored on the server', async () => {
    const { askerFor, messages, requests } = await afterReply([outputs(items), ok], 'responses');
    await askerFor()({ messages });
    expect(requests[1]?.body).toMatchObject({
      store: false,
      include: ['reasoning.encrypted_content'],
      instructions: 'Work.',
    });
    expect(requests[1]?.body.input.slice(1)).toEqual([
      ...items,
      { type: 'function_call_output', call_id: 'a', output: 'done' },
    ]);
  });

  test('with Responses is left out once the endpoint cannot read it', async () => {
    const unreadable = error(400, 'The encrypted content could not be verified.', {
      code: 'invalid_encrypted_content',
    });
    const { ask, messages, requests } = await afterReply([outputs(items), refuseIf(/sealed/, unreadable)], 'responses');
    success(await ask({ messages }));
    expect(requests[2]?.raw).toMatch(/Looking.*function_call/);
    expect(requests[2]?.raw).not.toContain('fc_1');
  });

  test('with Responses is never reasoning that nothing followed', async () => {
    const { ask, messages, requests } = await afterReply([outputs([reasoning]), ok], 'responses');
    await ask({ messages });
    expect(requests[1]?.raw).not.toContain('rs_1');
  });
});

describe('an overflow', () => {
  const maximum = "This model's maximum context length is 16384 tokens.";
  test.each<[Answer, number | undefined]>([
    [error(400, 'Too much.', { type: 'exceed_context_size_error', n_prompt_tokens: 9000, n_ctx: 8192 }), 8192],
    [error(400, 'request (10224 tokens) exceeds the available context size (4096 tokens), try increasing it'), 4096],
    [error(400, `${maximum} However, your messages resulted in 20000 tokens.`), 16_384],
    [
      error(400, `${maximum} However, you requested 26000 tokens (16000 in the messages, 10000 in the completion).`),
      16_384,
    ],
    [error(400, 'prompt is too long: 210,000 tokens > 200,000 maximum'), 200_000],
    [error(400, 'The input token count (1200000) exceeds the maximum number of tokens allowed (1048576).'), 1_048_576],
    [error(400, 'Input prompt (2664 tokens) is too long and exceeds limit of 2048'), 2048],
    [error(429, 'Request too large on tokens per min (TPM): Limit 30000, Requested 45000.'), 30_000],
    [error(500, 'Context size has been exceeded.'), undefined],
    [error(413, 'Payload Too Large'), undefined],
    [stream({ error: 'Cannot truncate prompt with n_keep (15028) >= n_ctx (7424)' }), 7424],
    [stream({ error: { message: 'the model is loaded with context length of only 32768 tokens' } }), 32_768],
    [
      stream({ error: { code: 'context_length_exceeded', message: 'Your input exceeds the context window.' } }),
      undefined,
    ],
  ])('is reported with its limit, and the request is not sent again: %#', async (answer, contextTokens) => {
    const { ask, requests } = await setUp([answer]);
    expect(failure(await ask())).toMatchObject({ kind: 'overflow', contextTokens });
    expect(requests).toHaveLength(1);
  });

  const crowded = error(
    400,
    `${maximum} However, you requested 19000 tokens (9000 in the messages, 10000 in the completion).`,
  );

  test('of input and output together is met with a smaller allowance for output', async () => {
    const { ask, requests } = await setUp([crowded, ok]);
    success(await ask());
    expect(requests.map(({ body }) => body.max_tokens)).toEqual([undefined, 4096]);
  });

  test('that a smaller allowance does not cure is reported', async () => {
    const { ask, requests } = await setUp([crowded]);
    expect([failure(await ask()).kind, requests.length]).toEqual(['overflow', 2]);
  });
});
