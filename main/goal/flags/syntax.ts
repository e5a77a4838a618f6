import type { Language } from '../../workspace/file-kinds.ts';

// Each pattern also matches an unclosed string or comment, which keeps the scan linear on any input.
const DOUBLE = /"[^"\\\n]*(?:\\.[^"\\\n]*)*"?/;
const SINGLE = /'[^'\\\n]*(?:\\.[^'\\\n]*)*'?/;
const BACKTICK = /`[^`\\]*(?:\\[\s\S][^`\\]*)*`?/;
const TRIPLE = /"""[\s\S]*?(?:"""|$)|'''[\s\S]*?(?:'''|$)/;
const CHARACTER = /'(?:[^'\\\n]|\\.)'/;
const SLASHES = /\/\/.*|\/\*[\s\S]*?(?:\*\/|$)/;
const REGEXP = /(?<=[(,=:] ?)\/(?![/*])(?:[^/\\\n]|\\.){1,200}\//;

const oneOf = (...patterns: RegExp[]) => new RegExp(patterns.map((pattern) => pattern.source).join('|'), 'g');
const NOT_CODE: Record<Language, RegExp> = {
  js: oneOf(SLASHES, REGEXP, DOUBLE, SINGLE, BACKTICK),
  python: oneOf(/#.*/, TRIPLE, DOUBLE, SINGLE),
  go: oneOf(SLASHES, DOUBLE, CHARACTER, /`[^`]*`?/),
  rust: oneOf(SLASHES, /r#"[\s\S]*?(?:"#|$)/, /"[^"\\]*(?:\\[\s\S][^"\\]*)*"?/, CHARACTER),
  java: oneOf(SLASHES, TRIPLE, DOUBLE, CHARACTER),
};
const COMMENT = /^(?:#|\/[/*])/;
const blank = (text: string) => text.replace(/[^\n]/g, ' ');

/** Three views of a source file, in which every character keeps its place. */
export function viewsOf(text: string, language: Language) {
  const blanking = (hide: (piece: string) => string) => text.replace(NOT_CODE[language], hide);
  const emptied = (piece: string) => `"${blank(piece.slice(1, -1))}"`.slice(0, piece.length);
  return {
    /** Without comments, and with empty strings. */
    code: blanking((piece) => (COMMENT.test(piece) ? blank(piece) : emptied(piece))),
    withStrings: blanking((piece) => (COMMENT.test(piece) ? blank(piece) : piece)),
    withComments: blanking((piece) => (COMMENT.test(piece) ? piece : emptied(piece))),
  };
}

export const lineAt = (text: string, index: number): number => text.slice(0, index).split('\n').length;

/** The items of `these` that `those` has no counterpart for. A counterpart is used once. */
export function beyond<T>(these: T[], those: T[], keyOf: (item: T) => string = String): T[] {
  const counts = new Map<string, number>();
  for (const item of those) counts.set(keyOf(item), (counts.get(keyOf(item)) ?? 0) + 1);
  return these.filter((item) => {
    const left = counts.get(keyOf(item)) ?? 0;
    counts.set(keyOf(item), left - 1);
    return left <= 0;
  });
}
