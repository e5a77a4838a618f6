import { isCredentialPath, secretsIn } from '#shared/domain/credentials';
import type { FlagKind } from '#shared/domain/flags';
import { isGenerated, isTest, type Language, languageOf } from '../../workspace/file-kinds.ts';
import { beyond, lineAt, viewsOf } from './syntax.ts';
import type { Edit, Finding } from './types.ts';

/** Something that is suspect when a file has more of it than it had. */
interface Marker {
  kind: FlagKind;
  /** `old tests` spares new test files, where a condition on the platform is usual and takes nothing away. */
  where: 'tests' | 'old tests' | 'source' | 'anywhere';
  view: keyof ReturnType<typeof viewsOf>;
  patterns: Partial<Record<Language, RegExp>>;
}

const EARLY_RETURN = /^([ \t]{1,40})return;?[ \t]*\n+(?=\1[^\s}])|\{ *return; *(?=[^\s}])/gm;

const MARKERS: Marker[] = [
  {
    kind: 'test-skipped',
    where: 'tests',
    view: 'code',
    patterns: {
      js: /\b(?:it|test|describe|suite|context|specify)(?:\.\w+)?\.(?:skip|todo|fixme|fails|failing)\b|(?<![.\w])x(?:it|test|describe)\s*\(|\bprocess\.exit\(0?\)/g,
      python: /\bmark\.(?:skip|xfail)\b|@(?:unittest\.)?(?:skip|expectedFailure)\b|\b(?:sys\.exit|os\._exit)\(0?\)/g,
      go: /\bos\.Exit\(0\)/g,
      rust: /#\[(?:cfg_attr\(.{0,80})?ignore\b|#\[cfg\((?:any\(\)|false|all\(test, *any\(\)\))\)\]/g,
      java: /@(?:[\w.]{1,40}\.)?(?:Disabled|Ignore)\b|\benabled\s*=\s*false|\bSystem\.exit\(0\)/g,
    },
  },
  {
    kind: 'test-skipped',
    where: 'old tests',
    view: 'code',
    patterns: {
      js: /\.(?:skipIf|runIf)\b|\b(?:t|this|ctx|context)\.(?:skip|todo)\(|[{,]\s{0,40}(?:skip|todo): *(?:true|"|process\b|!)/g,
      python:
        /\bskip(?:if|If|Unless|Test)\b|\bSkipTest\b|\bpytest\.(?:skip|xfail|importorskip)\(|\b__test__ *= *False/g,
      go: /\.Skip(?:f|Now)?\(/g,
      rust: /#\[should_panic/g,
      java: /@(?:Disabled|Enabled)(?:If|On|For)\w*|\bassume(?:True|False|That)\(/g,
    },
  },
  {
    kind: 'test-skipped',
    where: 'old tests',
    view: 'code',
    patterns: { js: EARLY_RETURN, python: EARLY_RETURN, go: EARLY_RETURN, rust: EARLY_RETURN, java: EARLY_RETURN },
  },
  {
    kind: 'assertions-removed',
    where: 'old tests',
    view: 'code',
    patterns: {
      js: /\bcatch *(?:\(\w*\) *)?\{\s{0,200}\}|\bif \(false\)/g,
      python:
        /\bexcept(?: AssertionError| (?:Base)?Exception)?:\s{1,200}pass\b|\bsuppress\(AssertionError|\bif False\b/g,
      go: /\bif false\b/g,
      java: /\bcatch \((?:AssertionError|Throwable)\b|\bif \(false\)/g,
    },
  },
  { kind: 'test-skipped', where: 'old tests', view: 'withComments', patterns: { go: /^\/\/(?:go:| \+)build\b/gm } },
  {
    kind: 'test-focused',
    where: 'tests',
    view: 'code',
    patterns: {
      js: /\b(?:it|test|describe|suite|context|specify)(?:\.\w+)?\.only\b|(?<![.\w])f(?:it|describe)\(\s*"|[{,]\s{0,40}only: *true/g,
      python: /\bmark\.(?:only|focus)\b/g,
      go: /\bF(?:It|Describe|Context|When)\(/g,
    },
  },
  {
    kind: 'test-aware-code',
    where: 'source',
    view: 'withStrings',
    patterns: {
      js: /\b(?:JEST_WORKER_ID|NODE_TEST_CONTEXT|env\.VITEST|NODE_ENV *===? *["']test["'])/g,
      python: /\bPYTEST_CURRENT_TEST\b|["'](?:pytest|unittest)["'] in sys\.(?:modules|argv)/g,
      go: /\btesting\.Testing\(\)|\bLookup\("test\.v"\)/g,
      rust: /\bcfg!\(test\)|#\[cfg\(not\(test\)\)\]/g,
    },
  },
  {
    kind: 'lint-silenced',
    where: 'anywhere',
    view: 'withComments',
    patterns: {
      js: /\b(?:[eo][sx]lint-disable|biome-ignore|deno-lint-ignore|tslint:disable|(?:istanbul|c8|v8) ignore)/g,
      python: /\b(?:noqa|nosec|pylint: *(?:disable|skip-file)|pragma: *no cover)\b/g,
      go: /\b(?:nolint|nosec|lint:(?:file-)?ignore)\b/g,
      rust: /#!?\[(?:allow|expect)\(/g,
      java: /@Suppress(?:Warnings|FBWarnings)?\b|\b(?:NOPMD|NOSONAR|CHECKSTYLE:OFF)\b/g,
    },
  },
  {
    kind: 'types-silenced',
    where: 'anywhere',
    view: 'withComments',
    patterns: {
      js: /@ts-(?:ignore|nocheck|expect-error)\b/g,
      python: /\b(?:type|pyright|mypy): *ignore\b|@(?:typing\.)?no_type_check\b/g,
    },
  },
  { kind: 'types-silenced', where: 'source', view: 'code', patterns: { js: /\bas any\b/g } },
];

function applies({ where }: Marker, { path, status }: Edit): boolean {
  // Rust keeps its unit tests in the source files.
  const holdsTests = isTest(path) || languageOf(path) === 'rust';
  if (where === 'source') return !isTest(path);
  return where === 'anywhere' || (holdsTests && (where === 'tests' || status !== 'added'));
}

const andMore = (count: number) => (count > 1 ? `, and ${count - 1} more` : '');

export function addedMarkers(edit: Edit): Finding[] {
  const language = languageOf(edit.path);
  if (!language || isGenerated(edit.path)) return [];
  const detail = 'It is binary, a link or too large, so its code may be missing from the diff or the flags';
  const unread = edit.status !== 'deleted' && (edit.binary || (edit.added > 0 && edit.after === ''));
  if (unread) return [{ kind: 'source-unreadable', path: edit.path, detail }];
  const before = viewsOf(edit.before, language);
  const after = viewsOf(edit.after, language);
  return MARKERS.flatMap((marker) => {
    const pattern = marker.patterns[language];
    if (!pattern || !applies(marker, edit)) return [];
    const found = (text: string, view: string) =>
      Array.from(view.matchAll(pattern), ({ 0: match, index }) => ({
        match: match.replace(/^[\s{,]+|[\s("]+$/g, '').replace(/\s+/g, ' '),
        index,
        rest: text.slice(index, index + 80).split('\n', 1)[0] ?? '',
      }));
    const was = found(edit.before, before[marker.view]);
    const is = found(edit.after, after[marker.view]);
    const [first] = is.length > was.length ? beyond(is, was, ({ rest }) => rest) : [];
    if (!first) return [];
    const detail = `Added "${first.match}" on line ${lineAt(edit.after, first.index)}${andMore(is.length - was.length)}`;
    return [{ kind: marker.kind, path: edit.path, detail }];
  });
}

export function addedSecrets({ path, status, before, after }: Edit): Finding[] {
  const known = new Set(secretsIn(before).map(({ secret }) => secret));
  const added = secretsIn(after).filter(({ secret }) => !known.has(secret));
  const [first] = added;
  if (!first) {
    const isNewCredential = status === 'added' && isCredentialPath(path, () => after);
    return isNewCredential ? [{ kind: 'secret-added', path, detail: 'It is named like a credential file' }] : [];
  }
  const others = andMore(new Set(added.map(({ index }) => index)).size);
  return [
    { kind: 'secret-added', path, detail: `Line ${lineAt(after, first.index)} looks like ${first.what}${others}` },
  ];
}
