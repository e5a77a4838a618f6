// Edits work on bytes, held in latin1 strings, so that nothing outside the match is ever decoded and encoded again.
import { isUtf8 } from 'node:buffer';
import { LINE_NUMBER, withoutLineNumbers } from '#shared/base/line-numbers';
import { plural } from '#shared/base/text';
import { load, replace } from './files.ts';

/** In Shift-JIS, GBK, GB18030 and Big5, the second byte of a character may look like ASCII. */
const TWO_BYTES = /[\x81-\xfe][0-9@-~]/;

const BOM = '\xef\xbb\xbf';

const asBytes = (text: string) => Buffer.from(text).toString('latin1');
const asText = (bytes: string) => Buffer.from(bytes, 'latin1').toString();

/**
 * Where `old` stands in the file. Unless it holds a CR itself, each of its LFs also matches a CRLF. `overlapped` says
 * that another match begins inside the first.
 */
function findAll(file: string, old: string): { spans: [start: number, end: number][]; overlapped: boolean } {
  const loose = !old.includes('\r');
  const plain = loose ? file.replaceAll('\r\n', '\n') : file;
  let dropped = 0;
  let nextDropped = loose ? file.indexOf('\r\n') : -1;
  const inFile = (index: number) => {
    for (; nextDropped >= 0 && nextDropped - dropped < index; dropped++) {
      nextDropped = file.indexOf('\r\n', nextDropped + 2);
    }
    return index + dropped;
  };
  const spans: [number, number][] = [];
  for (let at = plain.indexOf(old); at >= 0; at = plain.indexOf(old, at + old.length)) {
    spans.push([inFile(at), inFile(at + old.length)]);
  }
  return { spans, overlapped: spans.length === 1 && plain.includes(old, plain.indexOf(old) + 1) };
}

/** The line end in use at that place. */
function lineEndAt(file: string, index: number): string {
  const next = file.indexOf('\n', index);
  return file[(next >= 0 ? next : file.lastIndexOf('\n')) - 1] === '\r' ? '\r\n' : '\n';
}

/** The lines that share the most words with `old`. */
function nearest(file: string, old: string): string {
  const wordsOf = (line: string) => line.match(/[\w\x80-\xff]+|[^\s\w]/g) ?? [];
  const wanted = old.trim().split('\n').slice(0, 40);
  const wantedWords = new Set(wanted.flatMap(wordsOf));
  const lines = file.split(/\r?\n/, 200_000);
  const scores = lines.map((line) =>
    [...new Set(wordsOf(line))].reduce((sum, word) => sum + (wantedWords.has(word) ? word.length : -0.5), 0),
  );
  let best = { start: -1, score: 0 };
  scores.forEach((first, start) => {
    const score = first > 0 ? scores.slice(start, start + wanted.length).reduce((sum, each) => sum + each) : 0;
    if (score > best.score) best = { start, score };
  });
  if (best.start < 0) return 'Nothing in it comes close.';
  const shown = lines.slice(best.start, best.start + wanted.length).join('\n');
  const squeeze = (text: string) => text.replace(/[ \t\r\n]+/g, '');
  const hint = squeeze(shown).includes(squeeze(old)) ? ', which differs only in white space' : '';
  return `The nearest is at line ${best.start + 1}${hint}:\n${asText(shown).slice(0, 4000)}`;
}

interface Change {
  old: string;
  new: string;
  all?: boolean;
}

/** The change without line numbers, if `old` is not in the file because it was copied from `read` together with them. */
function unnumbered(file: string, change: Change): Change | undefined {
  const numbers = change.old
    .replace(/\n$/, '')
    .split('\n')
    .map((line) => Number(LINE_NUMBER.exec(line)?.[1]));
  // A copy may begin after its first line's number.
  const fromLineStart = !Number.isNaN(numbers[0]);
  const [first, ...rest] = fromLineStart ? numbers : numbers.slice(1);
  if (!first || rest.some((number, at) => number !== first + at + 1)) return undefined;
  if (findAll(file, asBytes(change.old)).spans.length > 0) return undefined;
  const old = withoutLineNumbers(change.old);
  // In a table whose rows begin with a number, nothing tells which numbers of `new` belong to the file.
  if (old === '' || withoutLineNumbers(old) !== old) return undefined;
  const { spans } = findAll(file, asBytes(old));
  const beginsLine = ([start]: [number, number]) =>
    ['', BOM].includes(file.slice(0, start)) || file[start - 1] === '\n';
  if (spans.length === 0 || (fromLineStart && !spans.some(beginsLine))) return undefined;
  return { ...change, old, new: withoutLineNumbers(change.new) };
}

export function edit(path: string, given: Change): string {
  if (given.old === '') throw new Error('`old` is empty. To make or replace a whole file, use write.');
  const bytes = load(path);
  const file = bytes.toString('latin1');
  const change = unnumbered(file, given) ?? given;
  if (change.old === change.new) throw new Error('`old` and `new` are the same.');
  const [old, fresh] = [asBytes(change.old), asBytes(change.new)];
  const foreign = !isUtf8(bytes);
  if (foreign && (bytes.includes(0) || /[\x80-\xff]/.test(old + fresh))) {
    throw new Error(
      `${path} is not UTF-8, and this edit could damage it. Keep \`old\` and \`new\` to ASCII text, or use bash and iconv.`,
    );
  }

  const { spans, overlapped } = findAll(file, old);
  const lineOf = ([start]: [number, number]) => file.slice(0, start).split('\n').length;
  if (spans.length === 0) throw new Error(`\`old\` is not in ${path}. ${nearest(file, old)}`);
  if (spans.length > 1 && !change.all) {
    const lines = spans.slice(0, 10).map(lineOf).join(', ');
    throw new Error(`\`old\` is in ${path} ${spans.length} times (lines ${lines}). Give more of it, or set \`all\`.`);
  }
  if (overlapped && !change.all) throw new Error(`\`old\` is in ${path} in places that overlap. Give more of it.`);
  const tail = foreign && spans.find(([start]) => start > 0 && TWO_BYTES.test(file.slice(start - 1, start + 1)));
  if (tail) {
    throw new Error(
      `${path} is not UTF-8, and the match in line ${lineOf(tail)} may begin inside a character. Begin \`old\` elsewhere, or use bash and iconv.`,
    );
  }

  const exact = old.includes('\r') || !fresh.includes('\n') || !file.includes('\r\n');
  let result = '';
  let done = 0;
  for (const [start, end] of spans) {
    result += file.slice(done, start) + (exact ? fresh : fresh.replace(/\r?\n/g, lineEndAt(file, start)));
    done = end;
  }
  replace(path, Buffer.from(result + file.slice(done), 'latin1'));
  const note = change === given ? '' : " The line numbers are not the file's, and were left out.";
  return `Edited ${path} in ${plural(spans.length, 'place')}.${note}`;
}
