// A strict imitation of Anthropic's Messages API. It refuses what the real one does, signs thinking, and keeps a cache.
import { createHash } from 'node:crypto';
import type { IncomingHttpHeaders } from 'node:http';
import type {
  CacheControlEphemeral,
  ContentBlock,
  ContentBlockParam,
  Message,
  MessageCreateParamsStreaming,
  RawContentBlockDelta,
  RawMessageStreamEvent,
  StopReason,
  Usage,
} from '@anthropic-ai/sdk/resources/messages';
import * as z from 'zod';

const MOST_MARKS = 4;
/** How many blocks before a mark are searched for a cached prefix. */
const LOOKBACK = 20;
const MINUTES = { '5m': 5, '1h': 60 };

const mark = {
  cache_control: z.strictObject({ type: z.literal('ephemeral'), ttl: z.enum(['5m', '1h']).optional() }).optional(),
};
const id = z.string().regex(/^[\w-]+$/);
const fields = z.record(z.string(), z.unknown());
const text = z.strictObject({ type: z.literal('text'), text: z.string().regex(/\S/), ...mark });
const image = z.strictObject({
  type: z.literal('image'),
  source: z.strictObject({
    type: z.literal('base64'),
    media_type: z.enum(['image/jpeg', 'image/png', 'image/gif', 'image/webp']),
    data: z.base64(),
  }),
  ...mark,
});
const result = z.strictObject({
  type: z.literal('tool_result'),
  tool_use_id: id,
  content: z.union([z.string(), z.array(z.discriminatedUnion('type', [text, image]))]),
  ...mark,
});
const replyBlock = z.discriminatedUnion('type', [
  text,
  z.strictObject({ type: z.literal('tool_use'), id, name: id, input: fields, ...mark }),
  z.strictObject({ type: z.literal('thinking'), thinking: z.string(), signature: z.string() }),
]);
const tool = z.strictObject({
  name: id,
  description: z.string(),
  input_schema: z.looseObject({ type: z.literal('object') }),
  eager_input_streaming: z.boolean().optional(),
});
const requestSchema = z.strictObject({
  model: z.string(),
  stream: z.literal(true),
  max_tokens: z.int().positive(),
  system: z.array(text).optional(),
  tools: z.array(tool).optional(),
  thinking: z.strictObject({ type: z.literal('adaptive') }).optional(),
  output_config: z
    .strictObject({
      effort: z.enum(['low', 'medium', 'high', 'xhigh', 'max']).optional(),
      format: z.strictObject({ type: z.literal('json_schema'), schema: fields }).optional(),
    })
    .optional(),
  messages: z
    .array(
      z.discriminatedUnion('role', [
        z.strictObject({
          role: z.literal('user'),
          content: z.array(z.discriminatedUnion('type', [text, image, result])).min(1),
        }),
        z.strictObject({ role: z.literal('assistant'), content: z.array(replyBlock).min(1) }),
      ]),
    )
    .min(1),
}) satisfies z.ZodType<MessageCreateParamsStreaming>;
type Request = z.infer<typeof requestSchema>;

const hash = (...parts: unknown[]) => createHash('sha256').update(JSON.stringify(parts)).digest('base64');

/** The prompt up to the end of one block. Marks are no part of it. */
interface Prefix {
  hash: string;
  tokens: number;
  mark?: CacheControlEphemeral | null;
}

function prefixesOf({ model, tools = [], system = [], messages }: Request): Prefix[] {
  const prefixes: Prefix[] = [{ hash: hash(model, tools), tokens: Math.ceil(JSON.stringify(tools).length / 4) }];
  for (const [at, { role, content }] of [{ role: 'system', content: system }, ...messages].entries()) {
    for (const marked of content as ContentBlockParam[]) {
      const before = prefixes.at(-1) as Prefix;
      if (marked.type === 'thinking' && marked.signature !== hash(before.hash, marked.thinking)) {
        throw new Error(`messages.${at - 1}: Invalid \`signature\` in \`thinking\` block.`);
      }
      const { cache_control: mark, ...block } = { cache_control: undefined, ...marked };
      const tokens = before.tokens + Math.ceil(JSON.stringify(block).length / 4);
      prefixes.push({ hash: hash(before.hash, role, block), tokens, mark });
    }
  }
  if (prefixes.filter(({ mark }) => mark).length > MOST_MARKS) throw new Error('Too many blocks have cache_control.');
  return prefixes;
}

/** The conversation in the form of Chat Completions, which scripts read. */
function asChat({ system = [], messages }: Request) {
  const textIn = (blocks: ContentBlockParam[]) =>
    blocks.map((each) => (each.type === 'text' ? each.text : '')).join('');
  const turns = messages.flatMap(({ role, content }) => {
    const blocks: ContentBlockParam[] = content;
    const tool_calls = blocks
      .filter((block) => block.type === 'tool_use')
      .map(({ id, name, input }) => ({ id, function: { name, arguments: JSON.stringify(input) } }));
    const results = content
      .filter((block) => block.type === 'tool_result')
      .map(({ tool_use_id, content }) => ({
        role: 'tool',
        tool_call_id: tool_use_id,
        content: typeof content === 'string' ? content : textIn(content),
      }));
    return results.length === blocks.length ? results : [{ role, content: textIn(blocks), tool_calls }, ...results];
  });
  return [{ role: 'system', content: textIn(system) }, ...turns];
}

export interface Turn {
  text?: string;
  calls?: { id: string; name: string; args: string }[];
  stop?: StopReason;
}

function eventsOf(model: string, usage: Usage, prefix: string, { text, calls = [], stop }: Turn) {
  const thinking = 'Let me see.';
  const blocks: [ContentBlock, ...RawContentBlockDelta[]][] = [
    [
      { type: 'thinking', thinking: '', signature: '' },
      ...thinking.split(/(?= )/).map((word) => ({ type: 'thinking_delta' as const, thinking: word })),
      { type: 'signature_delta', signature: hash(prefix, thinking) },
    ],
  ];
  if (text)
    blocks.push([
      { type: 'text', text: '', citations: null },
      { type: 'text_delta', text },
    ]);
  for (const { id, name, args } of calls) {
    blocks.push([
      { type: 'tool_use', id, name, input: {}, caller: { type: 'direct' } },
      ...['', args.slice(0, 5), args.slice(5)].map((partial_json) => ({
        type: 'input_json_delta' as const,
        partial_json,
      })),
    ]);
  }
  const unset = { container: null, stop_details: null, stop_sequence: null };
  const message: Message = {
    ...{ ...unset, id: 'msg_1', type: 'message', role: 'assistant', model },
    ...{ content: [], diagnostics: null, stop_reason: null, usage },
  };
  const events: RawMessageStreamEvent[] = [
    { type: 'message_start', message },
    ...blocks.flatMap(([content_block, ...deltas], index): RawMessageStreamEvent[] => [
      { type: 'content_block_start', index, content_block },
      ...deltas.map((delta) => ({ type: 'content_block_delta' as const, index, delta })),
      { type: 'content_block_stop', index },
    ]),
    {
      type: 'message_delta',
      delta: { ...unset, stop_reason: stop ?? (calls.length > 0 ? 'tool_use' : 'end_turn') },
      usage: {
        ...{ input_tokens: null, cache_creation_input_tokens: null, cache_read_input_tokens: null },
        ...{ output_tokens: 10, output_tokens_details: null, server_tool_use: null },
      },
    },
    { type: 'message_stop' },
  ];
  return events.map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`).join('');
}

export function messagesApi(now = Date.now) {
  /** When each cached prefix expires. */
  const cache = new Map<string, number>();

  function bill(prefixes: Prefix[]): Usage {
    const isCached = ({ hash }: Prefix) => (cache.get(hash) ?? 0) > now();
    const searched = prefixes.filter((_, at) => prefixes.slice(at, at + LOOKBACK).some(({ mark }) => mark));
    const read = searched.findLast(isCached)?.tokens ?? 0;
    const written = { '5m': 0, '1h': 0 };
    let covered = read;
    for (const { hash, tokens, mark } of prefixes) {
      if (!mark) continue;
      const { ttl = '5m' } = mark;
      cache.set(hash, now() + MINUTES[ttl] * 60_000);
      written[ttl] += Math.max(0, tokens - covered);
      covered = Math.max(covered, tokens);
    }
    return {
      input_tokens: (prefixes.at(-1)?.tokens ?? 0) - covered,
      cache_read_input_tokens: read,
      cache_creation_input_tokens: covered - read,
      cache_creation: { ephemeral_5m_input_tokens: written['5m'], ephemeral_1h_input_tokens: written['1h'] },
      output_tokens: 1,
      ...{ inference_geo: null, output_tokens_details: null, server_tool_use: null, service_tier: null, speed: null },
    };
  }

  /** Throws if the request would be refused. */
  return (body: string, headers: IncomingHttpHeaders) => {
    if (!headers['anthropic-version']) throw new Error('anthropic-version: header is required');
    const request = requestSchema.parse(JSON.parse(body));
    if (request.messages[0]?.role !== 'user') throw new Error('The first message must be a user message.');
    const prefixes = prefixesOf(request);
    return {
      chat: { ...request, messages: asChat(request) },
      stream: (turn: Turn) => eventsOf(request.model, bill(prefixes), prefixes.at(-1)?.hash ?? '', turn),
    };
  };
}
