import { expect, test } from 'vitest';
import { listText, parseList } from '#shared/lists/markdown';

const FENCE = '```';
/** Each item as its objective followed by its checks. */
const read = (text: string) => parseList(text).map(({ objective, checks }) => [objective, ...checks]);

test.each<[string, string, string[][]]>([
  ['any bullet or number', '- a\n* b\n+ c\n\n1. d\n2) e\n• f', [['a'], ['b'], ['c'], ['d'], ['e'], ['f']]],
  ['checkboxes', '- [ ] a\n- [x] b\n  - check: no\n- [X] c\n-[ ] d\n1. [] e\n- [ ]', [['a'], ['d'], ['e']]],
  ['spaces that do not break', '- [ ] a b\n  - check: c d\n- [x] e'.replaceAll(' ', '\u00a0'), [['a b', 'c d']]],
  ['a link that looks like a box', '- [x](http://x.test) is dead', [['[x](http://x.test) is dead']]],
  ['headings, prose and comments', '# T\n\nDo these:\n- a\n\nLater.\n\n## U\n<!--\n- no\n-->\n- b', [['a'], ['b']]],
  ['front matter', '---\ntitle: x\ntags:\n  - no\n---\n- a', [['a']]],
  ['a rule that is no front matter', '---\n- a: b\n---\n- c', [['a: b'], ['c']]],
  ['wrapped lines', '- a\n  b\nc\n- d', [['a b c'], ['d']]],
  ['nested lines', '- a *b*\n  - c\n    - d\n\n  e', [['a *b*\n\n- c\n  - d\n\ne']]],
  [
    'too little indentation',
    '1. a\n  - b\n  - check: c\n2. d\n10. e\n  check: f',
    [['a\n\n- b', 'c'], ['d'], ['e', 'f']],
  ],
  ['an indented list with tabs', '    - a\n    \t- check: b\n    - c', [['a', 'b'], ['c']]],
  [
    'checks in any dress',
    '- a\n  - check: b\n  - Check: `c d`\n  - `CHECK: e`\n  - **Check:** f\n  - [ ] `check:` `g`\n  - check: `h` (slow)\n  check: test `i` = *j*',
    [['a', 'b', 'c d', 'e', 'f', 'g', 'h', 'test `i` = *j*']],
  ],
  [
    'a wrapped check',
    '- a\n  - check: b &&\n    c\n- d\n  check: e\n  f',
    [
      ['a', 'b && c'],
      ['d\n\nf', 'e'],
    ],
  ],
  ['a check in a block', `- a\n  - check:\n    ${FENCE}sh\n    b\n    c\n    ${FENCE}`, [['a', 'b\nc']]],
  [
    'a check that is not nested',
    '- a\ncheck: b\n- c\n\ncheck: d',
    [
      ['a', 'b'],
      ['c', 'd'],
    ],
  ],
  ['a goal about checking', '- Check: is it right?\n- check the login', [['Check: is it right?'], ['check the login']]],
  [
    'code',
    `- a\n  ${FENCE}\n  - no\n\n    check: no\n  ${FENCE}\n- b\n${FENCE}\nc\n${FENCE}`,
    [[`a\n\n${FENCE}\n- no\n\n  check: no\n${FENCE}`], [`b\n\n${FENCE}\nc\n${FENCE}`]],
  ],
  ['plain lines', '# T\na\nb\n  c\n  check: d\n\n[x] e\n[ ] f\n  - check: g', [['a'], ['b c', 'd'], ['f', 'g']]],
  ['plain lines with nested bullets', 'a\n  - b\nc\n  - check: d', [['a\n\n- b'], ['c', 'd']]],
  ['an indented list under its title', 'Tonight:\n  - a\n  - b', [['a'], ['b']]],
  ['text pasted from a page or a terminal', '-\u00a0[\u00a0]\u00a0a\u00a0b\n\u001b[1m- c\u001b[0m', [['a b'], ['c']]],
  ['nothing', ' \n\n# T\n', []],
])('it reads %s', (_, text, items) => {
  expect(read(text)).toEqual(items);
  expect(read(listText(parseList(text)))).toEqual(items);
  expect(read(`\uFEFF${text.replaceAll('\n', '\r\n')}\r\n`)).toEqual(items);
});
