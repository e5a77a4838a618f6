import fc from 'fast-check';
import { expect, test } from 'vitest';
import { RequestFailed } from '#main/model/client';
import type { Fields } from '#main/model/json';
import { assemble as chat } from '#main/model/openai/chat';
import { assemble as responses } from '#main/model/openai/responses';
import { replySchema } from '#shared/domain/model';
import { finish, fragment } from './support.ts';

const RUNS = { seed: 48, numRuns: 2000 };

function assemble(events: Fields[], start = chat) {
  const assembler = start();
  for (const event of events) assembler.push(event);
  return assembler.draft();
}

/** A call whose arguments are cut into pieces of at least one character. */
const call = fc
  .record({
    name: fc.constantFrom('bash', 'read'),
    args: fc.dictionary(fc.constantFrom('a', '}'), fc.jsonValue({ maxDepth: 1 })).map((value) => JSON.stringify(value)),
    size: fc.integer({ min: 1, max: 30 }),
    nameFirst: fc.boolean(),
  })
  .map(({ name, args, size, nameFirst }) => {
    const pieces = args.match(new RegExp(`[^]{1,${size}}`, 'g')) ?? [];
    return { name, args, pieces: nameFirst ? ['', ...pieces] : pieces };
  });
const calls = fc.array(call, { minLength: 1, maxLength: 4 });

type Label<T> = (call: number, piece: number, serial: number) => T | undefined;
const IDS: Label<string>[] = [
  () => undefined,
  (at, piece) => (piece ? undefined : `id${at}`),
  (at, piece) => (piece ? '' : `id${at}`),
  (at) => `id${at}`,
  () => 'same',
  (_, __, serial) => `id${serial}`,
];
const INDEXES: Label<number>[] = [
  (at) => at,
  () => undefined,
  () => 0,
  (_, __, serial) => serial,
  (at, piece) => at + Math.sign(piece),
];
const labels = fc.record({ id: fc.nat(IDS.length - 1), index: fc.nat(INDEXES.length - 1) });
const summary = (list: { name: string; args: string }[]) => list.map(({ name, args }) => [name, args]);

function toEvents(order: { at: number; piece: number; name?: string; text: string }[], id: number, index: number) {
  const events = order.map(({ at, piece, name, text }, serial) =>
    fragment(IDS[id]?.(at, piece, serial), INDEXES[index]?.(at, piece, serial), name, text),
  );
  return [...events, finish('tool_calls')];
}

const inOrder = (list: { name: string; pieces: string[] }[]) =>
  list.flatMap(({ name, pieces }, at) =>
    pieces.map((text, piece) => ({ at, piece, text, name: piece ? undefined : name })),
  );

test('calls sent one after another are recovered, whatever is done to their ids and indexes', () => {
  const property = fc.property(calls, labels, (list, { id, index }) => {
    const draft = assemble(toEvents(inOrder(list), id, index));
    expect([draft.end, summary(draft.calls)]).toEqual(['calls', summary(list)]);
  });
  fc.assert(property, RUNS);
});

test('a name that is repeated in every fragment makes no extra call', () => {
  const property = fc.property(calls, fc.nat(3), (list, id) => {
    const order = inOrder(list.map((each) => ({ ...each, pieces: [...each.pieces, ''] })));
    const draft = assemble(
      toEvents(
        order.map((each) => ({ ...each, name: list[each.at]?.name })),
        id,
        0,
      ),
    );
    expect([draft.end, summary(draft.calls)]).toEqual(['calls', summary(list)]);
  });
  fc.assert(property, RUNS);
});

test('interleaved calls are recovered or refused, and never mixed', () => {
  const property = fc.property(calls, fc.nat(4), fc.nat(2), (list, id, index) => {
    // Fragments with one id, one index and one name are one call, by every sign that there is.
    fc.pre(id !== 4 || index === 0);
    const order = inOrder(list).sort((a, b) => a.piece - b.piece);
    const draft = assemble(toEvents(order, id, index));
    const labelled = index === 0 || id === 3;
    if (labelled || draft.end !== 'ambiguous')
      expect([draft.end, summary(draft.calls)]).toEqual(['calls', summary(list)]);
  });
  fc.assert(property, RUNS);
});

test('arguments that are sent as an object become text', () => {
  const event = { choices: [{ delta: { tool_calls: [{ function: { name: 'bash', arguments: { n: 1 } } }] } }] };
  expect(assemble([event, finish('stop')]).calls).toEqual([{ id: '', name: 'bash', args: '{"n":1}' }]);
});

test('events of any shape give a well-typed draft or a reported failure', () => {
  const odd = <T>(usual: fc.Arbitrary<T>) => fc.oneof({ weight: 4, arbitrary: usual }, fc.jsonValue({ maxDepth: 1 }));
  const shape = (fields: Record<string, fc.Arbitrary<unknown>>) => odd(fc.record(fields, { requiredKeys: [] }));
  const list = (item: fc.Arbitrary<unknown>) => odd(fc.array(item, { maxLength: 2 }));
  const text = odd(fc.constantFrom('', '{', '}', '{}', 'bash', 'stop', 'length', 'reasoning.text'));
  const toolCall = shape({ id: text, index: odd(fc.nat(1)), function: shape({ name: text, arguments: text }) });
  const parts = list(shape({ type: text, text }));
  const change = shape({
    content: fc.oneof(text, parts),
    reasoning: text,
    reasoning_details: parts,
    tool_calls: list(toolCall),
  });
  const kind = odd(fc.constantFrom('message', 'function_call', 'reasoning'));
  const item = shape({ type: kind, content: parts, name: text, arguments: text, call_id: text });
  const types = ['completed', 'incomplete', 'failed', 'output_item.added', 'output_item.done', 'output_text.delta'];
  const event = fc.record({
    choices: list(shape({ delta: change, finish_reason: text })),
    usage: shape({ prompt_tokens: text }),
    type: odd(fc.constantFrom(...types.map((type) => `response.${type}`))),
    item,
    delta: text,
    response: shape({ output: list(item), usage: text, error: text }),
  });
  const property = fc.property(fc.array(event, { maxLength: 5 }), fc.constantFrom(chat, responses), (events, start) => {
    try {
      const draft = assemble(events, start);
      replySchema.parse({ text: draft.text, calls: draft.calls });
    } catch (error) {
      expect(error).toBeInstanceOf(RequestFailed);
    }
  });
  fc.assert(property, { ...RUNS, numRuns: 1000 });
});
