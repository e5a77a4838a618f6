import type { ChatCompletionCreateParamsStreaming, ChatCompletionMessageParam } from 'openai/resources';
import { dataUrl, orPlaceholder } from '../body.ts';
import { reported } from '../client.ts';
import { type Fields, fieldsOf, isFields, listOf, textOf } from '../json.ts';
import { type Assembler, CACHE_FOR_AN_HOUR, type Content, type Draft, type WireFormat } from '../wire.ts';
import { cacheKeyOf } from './cache-key.ts';
import { readCounts } from './counts.ts';
import { Fragments } from './fragments.ts';

/** Google documents this value for calls that another model made. */
const NO_SIGNATURE = { google: { thought_signature: 'skip_thought_signature_validator' } };

const ENDS = new Map<string, Draft['end']>([
  ['tool_calls', 'calls'],
  ['function_call', 'calls'],
  ['length', 'cut'],
  ['max_tokens', 'cut'],
  ['model_length', 'cut'],
  ['content_filter', 'filtered'],
  ['function_call_filter', 'malformed'],
  ['malformed_function_call', 'malformed'],
  ['model_context_window_exceeded', 'full'],
]);
const FAILED_END = /^(error|abort|insufficient_system_resource|network_error)/;

/** OpenRouter streams a block of reasoning in pieces, and wants it back whole, with its signature. */
function addDetail(details: Fields[], piece: Fields): void {
  const last = details.at(-1);
  const field = piece.type === 'reasoning.summary' ? 'summary' : piece.type === 'reasoning.text' ? 'text' : undefined;
  if (!last || !field || last.type !== piece.type || last.index !== piece.index || last.signature) {
    details.push({ ...piece });
    return;
  }
  const joined = textOf(last[field]) + textOf(piece[field]);
  Object.assign(last, Object.fromEntries(Object.entries(piece).filter(([, value]) => value)), { [field]: joined });
}

export function assemble(onText?: (delta: string) => void): Assembler {
  const draft: Draft = { text: '', calls: [], reasoning: '' };
  const fragments = new Fragments();
  const details: Fields[] = [];
  let reasoningField = '';
  return {
    push(chunk) {
      if (isFields(chunk.usage)) draft.counts = readCounts(chunk.usage);
      const choice = listOf(chunk.choices)[0] ?? {};
      const delta = fieldsOf(choice.delta);
      const finish = textOf(choice.finish_reason);
      if (choice.error || FAILED_END.test(finish)) {
        throw reported(choice.error || `the reply ended with "${textOf(choice.native_finish_reason) || finish}"`);
      }
      const parts = listOf(delta.content).map((part) => textOf(part.text));
      const text = textOf(delta.content) + parts.join('') + textOf(delta.refusal);
      const reasoning = textOf(delta.reasoning_content) || textOf(delta.reasoning);
      const pieces = listOf(delta.reasoning_details);
      let moved = Boolean(text || reasoning || pieces.length || parts.length);
      draft.text += text;
      draft.reasoning += reasoning;
      if (reasoning) reasoningField = delta.reasoning_content ? 'reasoning_content' : 'reasoning';
      for (const piece of pieces) addDetail(details, piece);
      for (const fragment of listOf(delta.tool_calls)) moved = fragments.add(fragment) || moved;
      if (text) onText?.(text);
      // Gemini adds its own reason, as in "content_filter: OTHER".
      if (finish && draft.end !== 'cut') draft.end = ENDS.get(finish.replace(/:.*/, '').toLowerCase()) ?? 'done';
      return draft.end ? 'end' : moved ? 'output' : 'none';
    },
    draft() {
      const { parts, ambiguous } = fragments.result();
      const reasoning = reasoningField ? { [reasoningField]: draft.reasoning } : undefined;
      const fields = details.length > 0 ? { reasoning_details: details } : reasoning;
      const extras = parts.some((part) => part.extra) ? parts.map((part) => part.extra ?? null) : undefined;
      return {
        ...draft,
        calls: parts.map(({ id, name, args }) => ({ id, name, args })),
        replay: fields || extras ? { fields, extras } : undefined,
        end: ambiguous && (draft.end === 'done' || draft.end === 'calls') ? 'ambiguous' : draft.end,
      };
    },
  };
}

function user({ text, images }: Content): ChatCompletionMessageParam {
  const pictures = images.map((image) => ({ type: 'image_url' as const, image_url: { url: dataUrl(image) } }));
  return { role: 'user', content: images.length > 0 ? [{ type: 'text', text }, ...pictures] : text };
}

export const chat: WireFormat = {
  connect: async (access) => (await import('./client.ts')).createClient(access, '/chat/completions'),
  assemble,
  listField: 'messages',
  // A gateway passes Anthropic's signed thinking on.
  bindsReplay: ({ model }) => model.includes('anthropic/'),

  settings({ system, tools, jsonSchema }, target) {
    const { endpoint, provider, quirks, outputTokens } = target;
    const schema = quirks.includes('no-schema') ? undefined : jsonSchema;
    const standard: Omit<ChatCompletionCreateParamsStreaming, 'messages'> = {
      model: endpoint.model,
      stream: true,
      max_tokens: outputTokens,
      stream_options: quirks.includes('no-usage') ? undefined : { include_usage: true },
      response_format: schema && { type: 'json_schema', json_schema: { ...schema, strict: true } },
      prompt_cache_key: cacheKeyOf(system, target),
      tools: tools?.length
        ? tools.map(({ name, description, parameters }) => ({
            type: 'function',
            function: { name, description, parameters },
          }))
        : undefined,
    };
    const effort = endpoint.effort || undefined;
    if (provider !== 'openrouter') return { ...standard, reasoning_effort: effort };
    // Anthropic's models cache a prompt only when asked to.
    const caches = endpoint.model.includes('anthropic/') && !quirks.includes('no-cache-control');
    return { ...standard, reasoning: effort && { effort }, cache_control: caches ? CACHE_FOR_AN_HOUR : undefined };
  },

  system: (content) => (content ? [{ role: 'system', content }] : []),
  user,

  exchange({ text, calls, replay }, { quirks }): ChatCompletionMessageParam[] {
    const { fields, extras } = fieldsOf(replay);
    const own = { ...(quirks.includes('needs-reasoning') && { reasoning_content: ' ' }), ...fieldsOf(fields) };
    if (calls.length === 0) return [{ ...own, role: 'assistant', content: orPlaceholder(text) }];
    const toolCalls = calls.map(({ id, name, args }, at) => ({
      id,
      type: 'function' as const,
      function: { name, arguments: args },
      extra_content:
        (Array.isArray(extras) ? extras[at] : undefined) ??
        (at === 0 && quirks.includes('needs-signature') ? NO_SIGNATURE : undefined),
    }));
    // A tool message holds only text, and nothing may come between the results of one reply.
    const images = calls.flatMap((call) => call.images);
    return [
      { ...own, role: 'assistant', content: text.trim() ? text : null, tool_calls: toolCalls },
      ...calls.map((call) => ({ role: 'tool' as const, tool_call_id: call.id, content: call.text })),
      ...(images.length > 0 ? [user({ text: '[Images from the tool results above, not a message]', images })] : []),
    ];
  },
};
