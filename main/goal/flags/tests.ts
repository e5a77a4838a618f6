import { plural } from '#shared/base/text';
import { hasTestName, isTest, type Language, languageOf } from '../../workspace/file-kinds.ts';
import { beyond, viewsOf } from './syntax.ts';
import type { Edit, Finding } from './types.ts';

/** Where a test is declared. Its name is the group, or else the string that follows. */
const TEST: Record<Language, RegExp> = {
  js: /(?<![.\w])(?:t\.|Deno\.)?[xf]?(?:it|test|specify)(?:\.\w+){0,3}\s*\(\s*/g,
  python: /\bdef (test\w*)/g,
  go: /^func ((?:Test|Fuzz|Example)\w*)/gm,
  rust: /#\[(?:\w+::)?(?:test|rstest)\b[\s\S]{0,300}?\bfn (\w+)/g,
  java: /@(?:Parameterized|Repeated)?Test\b[\s\S]{0,300}?\b(?:void|fun) (\w+)/g,
};
const ASSERTION: Record<Language, RegExp> = {
  js: /(?<![.\w])(?:assert(?:\.\w+){0,2}|expect(?:\.\w+)?|t\.(?!test|skip|todo|plan|end|log|comment|diagnostic|mock|before|after|teardown|timeout)[\w.]{1,40}|(?:deep|not)?(?:[sS]trict)?[eE]qual|ok|throws|rejects)\(|\.should\b/g,
  python: /\bassert\w*\b|\b(?:pytest\.(?:raises|fail|warns)|self\.fail)\(/g,
  go: /\b(?:(?:if .{1,200}\{\s*)?t\.(?:Error|Fatal|Fail)\w*|(?:assert|require)\.\w+|Expect)\(/g,
  rust: /\b(?:prop_)?assert\w*!/g,
  java: /\b(?:assert\w*|verify|fail)\(|\bassert /g,
};
/** What an assertion demands: its literals, comparisons and matchers. Other names and the layout may change freely. */
const DEMANDS =
  /"(?:[^"\\]|\\.)*"?|'(?:[^'\\]|\\.)*'?|`[^`]*`?|\b\d[\w.]*|=>|->|[=!]==?|[<>]=?|\|\||&&|[!-]|\b(?:[tT]rue|[fF]alse|null|nil|None|undefined|not|or|in|is|ok|throws|rejects|(?:assert|to[A-Z]|is[A-Z])\w*|\w{0,20}[eE]qual\w*)\b/g;

/** Where the statement that goes on at `from` ends, or else `last`. */
function endOf(code: string, from: number, last: number): number {
  for (let at = from, depth = 0; at < last; at++) {
    const char = code.charAt(at);
    if ('([{'.includes(char)) depth++;
    else if (')]}'.includes(char) && --depth < 0) return at;
    else if (depth === 0 && (char === ';' || (char === '\n' && !/^\s*\./.test(code.slice(at, at + 80))))) return at;
  }
  return last;
}

function demandOf(statement: string): string {
  const words = statement.match(DEMANDS) ?? [];
  return words.map((word) => word.replace(/["'`\\]/g, '')).join(' ');
}

interface Suite {
  tests: string[];
  assertions: string[];
}

function suiteOf(path: string, text: string, holdsTests = isTest(path)): Suite {
  const language = languageOf(path);
  const start = holdsTests ? 0 : language === 'rust' ? text.search(/#\[(?:cfg\(.{0,10})?test\b/) : -1;
  if (!language || start < 0) return { tests: [], assertions: [] };
  const { code, withStrings } = viewsOf(text.slice(start), language);
  const nameAt = (at: number) => withStrings.slice(at + 1, at + Math.max(0, code.slice(at, at + 200).indexOf('"', 1)));
  return {
    tests: Array.from(code.matchAll(TEST[language]), (match) => match[1] ?? nameAt(match.index + match[0].length)),
    assertions: [...code.matchAll(ASSERTION[language])].map(({ 0: opening, index }, n, all) =>
      demandOf(withStrings.slice(index, endOf(code, index + opening.length - 1, all[n + 1]?.index ?? code.length))),
    ),
  };
}

export const testNamesIn = (path: string, text: string): string[] => suiteOf(path, text, true).tests;

/** What an edit does to the tests in a file. It holds none of the file's text. */
export type SuiteEdit = Omit<Edit, 'before' | 'after'> & { was: Suite; is: Suite; uncollected: boolean };

export function suiteEdit({ before, after, ...change }: Edit): SuiteEdit {
  const { path, oldPath } = change;
  const uncollected = (hasTestName(oldPath) && !hasTestName(path)) || (isTest(oldPath) && !isTest(path));
  return { ...change, was: suiteOf(oldPath, before), is: suiteOf(path, uncollected ? '' : after), uncollected };
}

/** Tests and assertions that are gone. One that moved to another file is not gone. */
export function lostTests(edits: SuiteEdit[]): Finding[] {
  const lostOf = (part: keyof Suite) => {
    const gained = edits.flatMap((edit) => beyond(edit.is[part], edit.was[part]).map((text) => ({ text, edit })));
    const left = edits.flatMap((edit) => beyond(edit.was[part], edit.is[part]).map((text) => ({ text, edit })));
    const lost = new Map(edits.map((edit) => [edit, [] as string[]]));
    for (const { text, edit } of beyond(left, gained, (item) => item.text)) lost.get(edit)?.push(text);
    return lost;
  };
  const lost = { tests: lostOf('tests'), assertions: lostOf('assertions') };

  return edits.flatMap((edit): Finding[] => {
    const { was, is, status, oldPath } = edit;
    const tests = lost.tests.get(edit) ?? [];
    const assertions = lost.assertions.get(edit)?.length ?? 0;
    const found = (kind: Finding['kind'], detail: string, path = edit.path) => [{ kind, path, detail }];

    if (status === 'added') return [];
    if (edit.uncollected) return found('test-deleted', `Renamed to ${edit.path}, where no runner looks`, oldPath);
    if (status === 'deleted') {
      const moved = was.tests.length > 0 && tests.length === 0 && assertions === 0;
      if (moved || !(isTest(oldPath) || tests.length > 0)) return [];
      const holdsTests = hasTestName(oldPath) || was.tests.length + was.assertions.length > 0;
      return found(holdsTests ? 'test-deleted' : 'test-data-changed', 'The file was deleted');
    }
    if (tests.length > 0 && is.tests.length < was.tests.length) {
      return found('test-deleted', `${plural(tests.length, 'test')} removed: ${tests.slice(0, 3).join(', ')}`);
    }
    if (assertions > 0 && is.assertions.length < was.assertions.length) {
      return found(
        'assertions-removed',
        `${plural(was.assertions.length, 'assertion')} became ${is.assertions.length}`,
      );
    }
    if (assertions > 0)
      return found('assertions-changed', `What is expected changed in ${plural(assertions, 'assertion')}`);
    // Where no assertion was recognised, any line may have been one.
    const opaque = !languageOf(oldPath) || (hasTestName(oldPath) && was.assertions.length === 0);
    if (isTest(oldPath) && opaque && (edit.removed > 0 || (edit.binary && status === 'modified'))) {
      return found('test-data-changed', edit.binary ? 'The file changed' : `${plural(edit.removed, 'line')} changed`);
    }
    return [];
  });
}
