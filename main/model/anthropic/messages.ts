import type {
  Base64ImageSource,
  ContentBlockParam,
  ImageBlockParam,
  MessageCreateParamsStreaming,
  MessageParam,
  OutputConfig,
  TextBlockParam,
  Tool,
} from '@anthropic-ai/sdk/resources/messages';
import { orPlaceholder, plainId } from '../body.ts';
import { countOf, listOf } from '../json.ts';
import { CACHE_FOR_AN_HOUR, type Content, type WireFormat } from '../wire.ts';
import { assemble } from './assemble.ts';

/** This API has no default. A model with a lower limit says so, and then gets that. */
const OUTPUT_TOKENS = 32_000;

const toBlocks = ({ text, images }: Content): (TextBlockParam | ImageBlockParam)[] => [
  { type: 'text', text },
  ...images.map(({ mediaType, base64: data }) => ({
    type: 'image' as const,
    source: { type: 'base64' as const, media_type: mediaType as Base64ImageSource['media_type'], data },
  })),
];

/** Another provider's id, such as `functions.bash:0`, is refused. */
const idOf = (id: string) => (/^[\w-]+$/.test(id) ? id : plainId(id));
/** A block of white space alone is refused. */
const said = (text: string): ContentBlockParam[] => (text.trim() ? [{ type: 'text', text }] : []);

/** The reply's blocks in the order in which they came, unless it has been changed since they were stored. */
function replayed(replay: unknown, text: string, uses: ContentBlockParam[]): ContentBlockParam[] | undefined {
  let [read, used] = [0, 0];
  const blocks = listOf(replay).flatMap((block) => {
    if (block.type === 'tool_use') return uses[used++] ?? [];
    if (block.type !== 'text') return block as unknown as ContentBlockParam;
    const start = read;
    read += countOf(block.length) ?? 0;
    return said(text.slice(start, read));
  });
  return blocks.length > 0 && read === text.length && used === uses.length ? blocks : undefined;
}

export const messages: WireFormat = {
  connect: async (access) => (await import('./client.ts')).createClient(access),
  assemble,
  listField: 'messages',
  bindsReplay: () => true,

  settings({ system, tools, jsonSchema }, { endpoint, provider, quirks, outputTokens }) {
    const { model, contextTokens = Number.POSITIVE_INFINITY } = endpoint;
    const effort = (endpoint.effort || undefined) as OutputConfig['effort'];
    const schema = quirks.includes('no-schema') ? undefined : jsonSchema?.schema;
    const caches = tools?.length && !quirks.includes('no-cache-control');
    const standard: Omit<MessageCreateParamsStreaming, 'messages'> = {
      model,
      stream: true,
      max_tokens: outputTokens ?? Math.min(OUTPUT_TOKENS, Math.ceil(contextTokens / 4)),
      // Some models think only when they are asked to, whatever the effort.
      thinking: effort && !quirks.includes('no-thinking') ? { type: 'adaptive' } : undefined,
      output_config: effort || schema ? { effort, format: schema && { type: 'json_schema', schema } } : undefined,
      tools: tools?.length
        ? tools.map(({ name, description, parameters }) => ({
            name,
            description,
            input_schema: parameters as Tool.InputSchema,
            // Otherwise nothing arrives while the model writes a large file, which looks like a stall.
            eager_input_streaming: provider === 'anthropic' || undefined,
          }))
        : undefined,
      // This mark covers the tools too, and outlasts a compaction.
      system: system
        ? [{ type: 'text', text: system, cache_control: caches ? CACHE_FOR_AN_HOUR : undefined }]
        : undefined,
    };
    return standard;
  },

  system: () => [],
  user: (content): MessageParam => ({ role: 'user', content: toBlocks(content) }),

  exchange({ text, calls, replay }): MessageParam[] {
    const uses = calls.map(
      ({ id, name, args }): ContentBlockParam => ({ type: 'tool_use', id: idOf(id), name, input: JSON.parse(args) }),
    );
    const results = calls.map(
      (call): ContentBlockParam => ({
        type: 'tool_result',
        tool_use_id: idOf(call.id),
        content: call.images.length > 0 ? toBlocks(call) : call.text,
      }),
    );
    const content = replayed(replay, text, uses) ?? [...said(calls[0] ? text : orPlaceholder(text)), ...uses];
    const reply = { role: 'assistant', content } as MessageParam;
    return calls[0] ? [reply, { role: 'user', content: results } as MessageParam] : [reply];
  },

  marked(item) {
    const content = listOf(item.content);
    // A thinking block cannot bear a mark.
    const at = content.findLastIndex(({ type }) => !String(type).endsWith('thinking'));
    return at < 0 ? item : { ...item, content: content.with(at, { ...content[at], cache_control: CACHE_FOR_AN_HOUR }) };
  },

  joined(paused, rest) {
    if (!paused.replay && !rest.replay) return undefined;
    return [paused, rest].flatMap(
      ({ replay, text, calls }) =>
        replay ?? [{ type: 'text', length: text.length }, ...calls.map(() => ({ type: 'tool_use' }))],
    );
  },
};
