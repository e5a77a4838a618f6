import fc from 'fast-check';
import { expect, it } from 'vitest';
import { jsonIn } from '#shared/base/json-in';

it.each([
  ['{"a":1}', [{ a: 1 }]],
  ['Here:\n```json\n{ "a": {"b": "}"} }\n```\nand {"c":[1,],}', [{ a: { b: '}' } }, { c: [1] }]],
  ['if (x) { return "{" } so {"a":1}', [{ a: 1 }]],
  ['{"a":"two\nlines"}', [{ a: 'two\nlines' }]],
  ['{"cut": {"a":1}, "short": "', []],
  ['{"a" 1} {"a": 1 2} [1] no', []],
])('finds the objects in %j', (text, found) => expect(jsonIn(text)).toEqual(found));

it('finds any object after any prose that opens none', () => {
  const prose = fc.string().filter((text) => !text.includes('{'));
  fc.assert(
    fc.property(prose, fc.dictionary(fc.string(), fc.jsonValue()), fc.string(), (before, object, after) => {
      const json = JSON.stringify(object, null, 1);
      expect(jsonIn(before + json + after)[0]).toEqual(JSON.parse(json));
    }),
    { seed: 1, numRuns: 500 },
  );
});

it.each(['{', '{"', '{"a":', '{"\\', '{ '])('gets through a flood of %j', (piece) => {
  expect(jsonIn(piece.repeat(200_000))).toEqual([]);
});
