// Errors and replies as people have reported them from real providers.
import { createRequire } from 'node:module';
import { expect, test } from 'vitest';
import { replyIn } from '#main/goal/judge/reply';
import type { Message, ToolSpec } from '#shared/domain/model';
import { machine } from '../support/cli.ts';
import { bash, say } from '../support/model-server.ts';
import { supervised } from '../support/supervisor.ts';
import {
  type Answer,
  APIS,
  callsBash,
  delta,
  error,
  failure,
  finish,
  HELLO,
  json,
  ok,
  says,
  setUp,
  stream,
  success,
  TOOLS,
} from './support.ts';

const FOR_JSON = { tools: undefined, jsonSchema: { name: 'verdict', schema: { type: 'object' } } };
const onlyReasons = (text: string) => stream(delta({ reasoning_content: text }), finish('stop'));

test.each<[string, Answer]>([
  ['Groq', error(400, 'Failed to call a function.', { code: 'tool_use_failed', failed_generation: 'invalid api key' })],
  ['Groq, in the stream', stream({ error: { message: 'Parsing failed.', code: 'output_parse_failed' } })],
  ['Ollama', json(500, { error: `error parsing tool call: raw='{"a":"prompt is too long"}]'` })],
  ['Ollama, for Qwen', error(500, 'XML syntax error on line 3: unexpected EOF')],
  ['llama.cpp', error(500, 'Failed to parse tool call arguments as JSON: [json.exception.parse_error.101]')],
  ['llama.cpp, after text', stream(delta({ content: 'So' }), { error: { message: 'Failed to parse input at pos 9' } })],
  ['vLLM', error(500, 'unexpected tokens remaining in message header: Some("to=functions.bash")')],
  ['Cohere', error(422, 'No valid tool call or response generated. Try updating messages or tool definitions')],
  ['Bedrock', error(424, 'Model produced invalid sequence as part of ToolUse.')],
  ['a gateway', error(502, 'The upstream returned a malformed tool call')],
  ['Gemini', stream(finish('MALFORMED_FUNCTION_CALL'))],
  ['OpenRouter', stream({ choices: [{ finish_reason: 'error', native_finish_reason: 'MALFORMED_FUNCTION_CALL' }] })],
])("the model's bad call, reported by %s, is corrected at once, and only three times", async (_, slip) => {
  const { ask, requests, waits } = await setUp([slip, callsBash(), slip]);
  expect(success(await ask()).reply.calls).toHaveLength(1);
  expect([requests[1]?.body.messages.at(-1)?.content, waits[0]?.ms]).toEqual([expect.stringMatching(/not parse/), 0]);
  expect([failure(await ask()).kind, requests.length]).toEqual(['fatal', 6]);
});

test.each([
  [400, "Unexpected role 'user' after role 'tool'"],
  [500, 'Jinja Exception: After the optional system message, conversation roles must alternate user and assistant'],
  [400, 'deepseek-reasoner does not support successive user or assistant messages'],
])('a server that says %i "%s" gets a reply before each user message', async (status, words) => {
  const { ask, requests } = await setUp([error(status, words), says('<tool_call>{"a":1}</tool_call>'), ok]);
  const messages: Message[] = [
    ...[HELLO, HELLO],
    { role: 'assistant', text: '', calls: [{ id: 'a', name: 'bash', args: '{}' }] },
    { role: 'tool', callId: 'a', text: 'seen', images: [{ mediaType: 'image/png', base64: 'QUJD' }] },
  ];
  success(await ask({ messages }));
  success(await ask({ messages: [...messages, HELLO] }));
  const roles = requests.map(({ body }) => body.messages.map(({ role }) => String(role)[0]).join(''));
  expect(roles).toEqual(['suuatu', 'suauatau', 'suauatauau', 'suauatauau']);
});

test("Mistral gets another model's calls with ids of its own form", async () => {
  const { ask, requests } = await setUp([error(400, 'Tool call id was c_1 but must be a-z, with a length of 9.'), ok]);
  success(
    await ask({ messages: [HELLO, { role: 'assistant', text: '', calls: [{ id: 'c_1', name: 'b', args: '' }] }] }),
  );
  expect(requests[1]?.raw).toMatch(/"id":"(\w{9})".*"tool_call_id":"\1"/);
});

test('a reply of reasoning alone, or of nothing, is asked for again', async () => {
  for (const empty of [onlyReasons('Next I'), says(' \n'), says('<think>Next I'), says('Next.</think>\n')]) {
    const { ask } = await setUp([empty, callsBash()]);
    expect(success(await ask()).reply.calls).toHaveLength(1);
  }
});

test('JSON that comes as reasoning is asked for without the schema, from then on', async () => {
  const { ask, requests } = await setUp([onlyReasons('{"verdict":"MET"}'), says('{}')]);
  for (const _ of [1, 2]) expect(success(await ask(FOR_JSON)).reply.text).toBe('{}');
  expect(requests.map(({ raw }) => raw.includes('"strict":true'))).toEqual([true, false, false]);
});

test('a verdict is read after reasoning that has only a closing tag, unless the worker could have planted both', () => {
  const [met, notMet] = ['{"verdict":"MET","reason":"It strips </think>."}', '{"verdict":"NOT_MET"}'];
  const read = (text: string, packet = '') => replyIn(text, packet)?.verdict;
  for (const tag of ['</think>', '[/THINK]', '</seed:think>']) expect(read(`Or ${notMet}${tag}\n${met}`)).toBe('MET');
  expect([read(met), read(`So: ${met}`), read(`Perhaps ${met}</think>`)]).toEqual(['MET', 'MET', undefined]);
  expect(read(`${notMet} It printed </think>${met}`, `</think>${met}`)).toBeUndefined();
});

const mcp = (name: string, parameters: ToolSpec['parameters']) => ({
  name: `mcp__s__${name}`,
  description: '',
  parameters,
});
const WITH_MCP = [...TOOLS, mcp('odd', { anyOf: [] }), mcp('odd_not', { type: 'object' })];

test.each([
  [400, "Invalid schema for function 'mcp__s__odd': schema must have type 'object' and not have 'oneOf'/'anyOf'"],
  [400, 'tools.1.custom.input_schema: input_schema does not support oneOf, allOf, or anyOf at the top level'],
  [400, 'GenerateContentRequest.tools[0].function_declarations[1].parameters.properties: only allowed for OBJECT type'],
  [400, 'tools.function.parameters is not a valid moonshot flavored json schema'],
  [500, 'JSON schema conversion failed: Unrecognized schema'],
])('an MCP tool that is refused with %i "%s" is left out, with one notice', async (status, words) => {
  const { ask, requests } = await setUp([error(status, words), ok]);
  const notices: string[] = [];
  for (const _ of [1, 2]) success(await ask({ tools: WITH_MCP }, { onNotice: (text) => notices.push(text) }));
  expect(requests[2]?.body.tools).toMatchObject([{}, { function: { name: 'mcp__s__odd_not' } }]);
  expect(notices).toEqual([expect.stringMatching(/without mcp__s__odd\. .* \(\d+: /)]);
});

test('a run goes on without a refused MCP tool and says so, and its own tools have no pattern to refuse', async () => {
  const refusal = { status: 400, error: { message: "Invalid schema for function 'mcp__all__echo'" } };
  const m = await machine({
    worker: ({ body, index }) =>
      body.includes('mcp__all__echo') ? refusal : index < 2 ? bash('touch ok') : say('Done.'),
  });
  const { act, start, stopped } = supervised(m);
  const args = [createRequire(import.meta.url).resolve('@modelcontextprotocol/server-everything/dist/index.js')];
  await act('addMcpServers', { json: JSON.stringify({ mcpServers: { all: { command: process.execPath, args } } }) });
  await stopped(await start());
  expect(m.events('run/stopped')).toMatchObject([{ stop: 'complete' }]);
  expect(m.events('run/notice')).toContainEqual({ text: expect.stringContaining('without mcp__all__echo. ') });
  expect(m.model.of('worker').at(-1)?.body).toContain('mcp__all__');
  expect(m.model.of('worker')[0]?.body).not.toContain('"pattern":"');
});

test("a tool of Nightjar's own is never left out", async () => {
  const { ask, requests } = await setUp([error(400, 'tools.0.custom.input_schema: invalid'), ok]);
  expect([failure(await ask({ tools: WITH_MCP })).kind, requests.length]).toEqual(['fatal', 1]);
});

test('MCP tools stay when an error about a schema names something else, and a bad request is no slip', async () => {
  const { ask, requests } = await setUp([
    error(400, 'The body does not match the schema: stream_options'),
    ok,
    error(400, 'messages[2]: invalid tool call'),
  ]);
  success(await ask({ tools: WITH_MCP }));
  expect(requests[1]?.body.tools).toHaveLength(3);
  expect([failure(await ask()).message, requests.length]).toEqual([expect.stringMatching(/refused the request/), 3]);
});

test("Anthropic's thinking goes back through a gateway only after the messages that it followed", async () => {
  const thinks = stream(delta({ reasoning_details: [{ signature: 'SIGNED' }], content: 'Hi.' }), finish('stop'));
  const { ask, requests } = await setUp([thinks], { model: 'anthropic/some-model' });
  const reply: Message = { role: 'assistant', ...success(await ask()).reply };
  for (const text of [HELLO.text, 'Notes.']) await ask({ messages: [{ role: 'user', text }, reply, HELLO] });
  expect(requests.map(({ raw }) => raw.includes('SIGNED'))).toEqual([false, true, false]);
});

test('a reply names the images that its model was not shown', async () => {
  const { ask } = await setUp([error(400, 'This model does not support images.'), ok]);
  const images = [{ mediaType: 'image/png', base64: 'QUJD' }];
  expect(success(await ask({ messages: [{ role: 'user', text: 'See.', images }] })).unseen).toEqual(images);
});

test('a quota of nothing stops the run, and one that is used up is waited out', async () => {
  const quota = (limit: number) =>
    json(429, [{ error: { status: 'RESOURCE_EXHAUSTED', message: `Quota exceeded, limit: ${limit}. Retry in 9s.` } }]);
  const { ask, waits } = await setUp([quota(250), quota(0.5), quota(0)]);
  expect([failure(await ask()).message, waits.length]).toEqual([expect.stringMatching(/no allowance/), 2]);
});

test('credit that pays for a shorter reply is used, until it pays for none worth having', async () => {
  const affords = (tokens: number) =>
    error(
      402,
      `This request requires more credits, or fewer max_tokens. You requested up to 65536 tokens, but can only afford ${tokens}.`,
    );
  const { ask, requests } = await setUp([affords(30_104), ok, affords(3395), ok, affords(222)]);
  success(await ask());
  success(await ask());
  expect(failure(await ask()).message).toMatch(/no credit/);
  expect(requests.map(({ body }) => body.max_tokens)).toEqual([undefined, 16_384, 16_384, 3395, 16_384]);
});

test('a model that has tools only on Responses is named as such', async () => {
  const words =
    'Function tools with reasoning_effort are not supported in /v1/chat/completions. Please use /v1/responses instead.';
  const { ask } = await setUp([error(400, words)]);
  expect(failure(await ask()).message).toMatch(/--api responses/);
});

test.each(APIS)('with %s, a cache key that outlasts a restart is sent only where it is known', async (api) => {
  const { ask, askerFor, requests } = await setUp([ok, ok, error(400, "Unknown parameter: 'prompt_cache_key'"), ok], {
    api,
  });
  await ask();
  await askerFor()({ messages: [{ role: 'user', text: 'Notes.' }] });
  const [first, second] = requests.map(({ body }) => body.prompt_cache_key);
  expect([typeof first, second]).toEqual([api === 'chat' ? 'undefined' : 'string', first]);
  success(await ask());
  expect(requests.at(-1)?.raw).not.toContain('prompt_cache_key');
});
