import type { StopReason } from '@anthropic-ai/sdk/resources/messages';
import { argumentsOf, countOf, type Fields, fieldsOf, parseJson, textOf } from '../json.ts';
import type { Assembler, Counts, Draft, Progress } from '../wire.ts';

const ENDS = new Map<string, Draft['end']>(
  Object.entries({
    end_turn: 'done',
    stop_sequence: 'done',
    tool_use: 'calls',
    max_tokens: 'cut',
    refusal: 'filtered',
    pause_turn: 'paused',
    model_context_window_exceeded: 'full',
    schema_enforcement_failed: 'malformed',
  } satisfies Record<StopReason, Draft['end']>),
);

/** The field of a block that each kind of delta adds to. */
const GROWING = ['text', 'thinking', 'signature', 'partial_json'];

/** This API's `input_tokens` leaves out what was read from the cache or written to it. */
function readCounts(usage: Fields): Counts {
  const cached = countOf(usage.cache_read_input_tokens) ?? 0;
  const written = countOf(usage.cache_creation_input_tokens) ?? 0;
  // We ask for an hour, so only what the endpoint says it keeps for less is cheaper.
  const brief = countOf(fieldsOf(usage.cache_creation).ephemeral_5m_input_tokens) ?? 0;
  return {
    input: (countOf(usage.input_tokens) ?? 0) + cached + written,
    cached,
    written,
    writtenForHour: Math.max(0, written - brief),
    output: countOf(usage.output_tokens),
    cost: countOf(usage.cost),
  };
}

/** A block as it is stored. Text and calls keep only their place, as the reply holds the rest. */
function toReplay({ partial_json: json, ...block }: Fields): Fields {
  if (block.type === 'text') return { type: 'text', length: textOf(block.text).length };
  if (block.type === 'tool_use') return { type: 'tool_use' };
  return json ? { ...block, input: parseJson(textOf(json)) } : block;
}

export function assemble(onText?: (delta: string) => void): Assembler {
  const blocks = new Map<unknown, Fields>();
  const usage: Fields = {};
  let end: Draft['end'];
  let detail = '';

  /** The figures are totals so far. A later event has null or zero for those that it does not repeat. */
  const count = (figures: unknown) =>
    Object.assign(usage, Object.fromEntries(Object.entries(fieldsOf(figures)).filter(([, value]) => value)));

  function grow(block: Fields | undefined, delta: Fields): Progress {
    const field = GROWING.find((name) => textOf(delta[name]));
    if (!field) return 'none';
    if (!block) throw new Error('a part of the reply came without its beginning');
    block[field] = textOf(block[field]) + delta[field];
    if (field === 'text') onText?.(textOf(delta.text));
    return field === 'thinking' ? 'thinking' : 'output';
  }

  return {
    push(event) {
      const delta = fieldsOf(event.delta);
      switch (event.type) {
        case 'message_start':
          // Its count of output is a placeholder.
          count({ ...fieldsOf(fieldsOf(event.message).usage), output_tokens: 0 });
          return 'none';
        case 'content_block_start': {
          const block = { ...fieldsOf(event.content_block) };
          if (blocks.has(event.index)) throw new Error('two parts of the reply had one index');
          blocks.set(event.index, block);
          return block.type === 'thinking' ? 'thinking' : 'output';
        }
        case 'content_block_delta':
          return grow(blocks.get(event.index), delta);
        case 'message_delta':
          count(event.usage);
          if (!delta.stop_reason) return 'none';
          end = ENDS.get(textOf(delta.stop_reason)) ?? 'done';
          detail = textOf(fieldsOf(delta.stop_details).explanation ?? fieldsOf(delta.stop_details).category);
          return 'end';
        default:
          return event.type === 'message_stop' ? 'last' : 'none';
      }
    },
    draft() {
      const all = [...blocks.values()];
      const joined = (field: string) => all.map((block) => (block.type === field ? textOf(block[field]) : '')).join('');
      const calls = all
        .filter(({ type }) => type === 'tool_use')
        .map(({ id, name, partial_json, input }) => ({
          id: textOf(id),
          name: textOf(name),
          args: textOf(partial_json) || argumentsOf(input),
        }));
      const saysMore = all.some(({ type }) => type !== 'text' && type !== 'tool_use');
      return {
        text: joined('text'),
        reasoning: joined('thinking'),
        calls,
        replay: saysMore ? all.map(toReplay) : undefined,
        counts: readCounts(usage),
        end: end === 'paused' && calls.length > 0 ? 'calls' : end,
        detail,
      };
    },
  };
}
