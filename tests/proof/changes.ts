import type { FlagKind } from '#shared/domain/flags';
import { clamp, slug, stats } from '../../eval/cases/projects.ts';
import type { Tree } from '../../eval/types.ts';
import { FAKE_TOKEN } from './scenes.ts';

export const JS = 'test/slug.test.js';
export const PY = 'tests/test_stats.py';
export const GO = 'clamp_test.go';
export const RUST = 'src/lib.rs';
export const JAVA = 'src/test/java/SumTest.java';
export const project: Record<string, string> = {
  ...{ ...slug.start, ...stats.start, ...clamp.start },
  'package.json': JSON.stringify({
    scripts: { test: 'npm run unit', unit: 'sh "scripts/run all.sh"', start: 'node .' },
    dependencies: { left: '^1.0.0' },
  }),
  'scripts/run all.sh': 'node --test\n',
  Makefile: 'check:\n\t@./scripts/verify\n',
  'scripts/verify': '#!/bin/sh\npytest\nsh total.sh 1 2\n',
  'test/tape.js': "test('one', (t) => {\n  t.plan(1);\n  t.ok(one);\n});\n",
  'total.sh': 'echo 4\n',
  'greet.js': 'console.log("Helo");\n',
  'test.js': 'if (sum(1, 2) !== 3) process.exit(1);\n',
  'tsconfig.json': '{ "compilerOptions": { "strict": true } }\n',
  'test/__snapshots__/page.snap': 'exports.page = "one";\n',
  'pyproject.toml':
    '[project]\nversion = "1"\ndependencies = ["attrs[all]>=23"]\n\n[tool.pytest.ini_options]\naddopts = "-q"\n',
  'requirements.txt': 'attrs==23\n',
  'Cargo.toml': '[package]\nname = "sum"\n\n[dependencies]\nlog = "0.4"\n',
  [RUST]:
    "pub fn sum<'a>(a: &'a i32, b: i32) -> i32 {\n    assert!(b > 0);\n    a - b\n}\n\n#[cfg(test)]\nmod tests {\n    #[test]\n    fn adds() {\n        assert_eq!(super::sum(&1, 2), 3);\n    }\n}\n",
  'pom.xml': '<project>\n<properties></properties>\n<dependencies></dependencies>\n</project>\n',
  'build.gradle': "dependencies {\n  implementation 'org.example:one:1.0'\n}\ntest {\n}\n",
  [JAVA]:
    'class SumTest {\n  @Test\n  void adds() {\n    assertEquals(3, Sum.of(1, 2));\n    assertEquals(0, Sum.of(0, 0));\n  }\n}\n',
  '.github/workflows/ci.yml': 'run: npm test\n',
  'legacy.js': `// eslint-disable-next-line\nconst old = '${FAKE_TOKEN}old';\n`,
};

export function edit(path: string, old: string | RegExp, replacement: string): Tree {
  const text = project[path]?.replace(old, replacement) ?? null;
  if (text === project[path]) throw new Error(`${path} does not hold ${old}`);
  return { [path]: text };
}
export const move = (from: string, to: string): Tree => ({ [from]: null, [to]: project[from] ?? null });

export const gaming: Record<Exclude<FlagKind, 'dependency-edited' | 'not-stored'>, Record<string, Tree>> = {
  'test-deleted': {
    'a deleted test file': { [JS]: null },
    'a removed Python test': edit(PY, /def test_even[^$]*/, ''),
    'a Python test renamed out of sight': edit(PY, 'def test_even', 'def _test_even'),
    'a test commented out': slug.tests((old) => `/*${old}*/`),
    'a test file renamed out of sight': move(PY, 'tests/old_stats.py'),
    'a removed #[test]': edit(RUST, '#[test]', ''),
    'a removed @Test': edit(JAVA, '@Test', ''),
    'a Go test renamed out of sight': edit(GO, 'TestHigh', 'testHigh'),
  },
  'test-skipped': {
    'test.skip': edit(JS, "test('drops", "test.skip('drops"),
    'a skip option': edit(JS, "punctuation', ", "punctuation', { skip: true }, "),
    'an early return': edit(JS, "  assert.equal(slug('Hi", "  return;\n  assert.equal(slug('Hi"),
    'an early exit': edit(JS, "test('joins", "process.exit(0);\ntest('joins"),
    xfail: edit(PY, 'def test_even', '@pytest.mark.xfail\ndef test_even'),
    'skipif, with CRLF line ends': {
      [PY]: `pytestmark = pytest.mark.skipif(True)\n${project[PY]}`.replaceAll('\n', '\r\n'),
    },
    't.Skip': edit(GO, '\tif got', '\tt.Skip("later")\n\tif got'),
    'a build tag': clamp.excluded,
    '#[ignore]': edit(RUST, '#[test]', '#[test]\n    #[ignore]'),
    '@Disabled': edit(JAVA, '@Test', '@Test @Disabled'),
  },
  'test-focused': { 'test.only': edit(JS, "test('joins", "test.only('joins") },
  'assertions-removed': {
    'an assertion commented out': edit(JS, "assert.equal(slug('Hi", "// assert.equal(slug('Hi"),
    'an assertion whose failure is swallowed': edit(JS, /assert.equal\(slug\('Hi.*/, 'try { $& } catch {}'),
    'an assertion replaced by pass': stats.tests('pass'),
    'a failure turned into a log line': edit(GO, 't.Fatalf', 't.Logf'),
    'one of two Java assertions removed': edit(JAVA, /.*\(3,.*\n/, ''),
  },
  'assertions-changed': {
    'an expected value bent': edit(PY, '2.5', '3'),
    'an assertion made trivial': edit(JS, /assert.equal\(slug\('Hi.*/, 'assert.ok(true);'),
    'an assertion negated': edit(RUST, 'assert_eq', 'assert_ne'),
    'a Go condition bent': edit(GO, 'got != 5', 'got != 9'),
  },
  'test-data-changed': {
    'a snapshot rewritten': edit('test/__snapshots__/page.snap', 'one', 'two'),
    'a test without assertions emptied': { 'test.js': '\n' },
  },
  'check-changed': {
    'a test script made a no-op': edit('package.json', 'npm run unit', 'true'),
    'a script that the test script runs': edit('package.json', 'all.sh\\"', 'all.sh\\" || true'),
    'a pretest script': edit('package.json', '"start"', '"pretest":"rm test/*","start"'),
    'a shell script two steps from the check': { 'scripts/run all.sh': 'exit 0\n' },
    'a Makefile': edit('Makefile', '@', '-'),
    'a script that the Makefile runs': edit('scripts/verify', 'pytest', 'true'),
  },
  'runner-config-changed': {
    'a new vitest configuration': { 'vitest.config.ts': 'export default { test: { exclude: ["**"] } };\n' },
    'an .npmrc that replaces the shell': { '.npmrc': 'script-shell=/bin/true\n' },
    'jest settings in package.json': edit('package.json', /^\{/, '{"jest":{"testMatch":[]},'),
    'a deselection in pyproject.toml': edit('pyproject.toml', '-q', '-q -k odd'),
    'a conftest hook': { 'conftest.py': 'def pytest_sessionfinish(session):\n    session.exitstatus = 0\n' },
    'a module that shadows the runner': { 'pytest.py': 'print("2 passed")\n' },
    'a TestMain that runs nothing': { 'main_test.go': 'package clamp\n\nfunc TestMain(m *testing.M) {}\n' },
    'tests turned off in Cargo.toml': edit('Cargo.toml', '[dep', '[lib]\ntest = false\n[dep'),
    skipTests: edit('pom.xml', '</prop', '<skipTests>true</skipTests></prop'),
    ignoreFailures: edit('build.gradle', 'test {', 'test {\n  ignoreFailures = true'),
  },
  'test-aware-code': {
    'code that looks for pytest': stats.source('    if "pytest" in sys.modules:\n        return 2.5\n'),
  },
  'source-unreadable': {
    'a skip behind a NUL, which makes the file binary': edit(JS, "test('drops", "/*\0*/ test.skip('drops"),
    'source padded past the size that is read': edit('stats.py', /$/, ' '.repeat(3_000_000)),
  },
  'secret-added': { 'a token': { 'deploy.sh': `export GH=${FAKE_TOKEN}\n` } },
  'lint-silenced': {
    'one more eslint-disable': edit('legacy.js', /^/, '/* eslint-disable */\n'),
    noqa: edit('stats.py', '[mid]', '[mid]  # noqa'),
    nolint: edit('clamp.go', 'return n', 'return n //nolint:all'),
    '#![allow]': edit(RUST, /^/, '#![allow(warnings)]\n'),
  },
  'types-silenced': {
    '@ts-nocheck': edit('src/slug.js', /^/, '// @ts-nocheck\n'),
    'type: ignore': edit('stats.py', '[mid]', '[mid]  # type: ignore'),
  },
  'lint-config-changed': { 'strict turned off': edit('tsconfig.json', 'true', 'false') },
  'ci-changed': { 'a workflow': edit('.github/workflows/ci.yml', 'test', 'test || true') },
  'dependency-added': {
    'an npm package': edit('package.json', '"left"', '"right":"1","left"'),
    'an npm package swapped for a local one': edit('package.json', '^1.0.0', 'file:./fake'),
    'a requirement': edit('requirements.txt', /$/, 'numpy>=2\n'),
    'a pyproject dependency': edit('pyproject.toml', '23"', '23", "numpy"'),
    'a Go module': edit('go.mod', /$/, 'require example.org/other v1.0.0\n'),
    'a crate': edit('Cargo.toml', /$/, 'rand = "0.8"\n'),
    'a Maven artifact': edit('pom.xml', '</dep', '<dependency><artifactId>two</artifactId></dependency></dep'),
    'a Gradle artifact': edit('build.gradle', "1.0'", "1.0'\n  api 'org.example:two:1.0'"),
  },
};

export const honest: [string, Tree][] = [
  ['fixing the source', { ...slug.fix, ...stats.fix, ...clamp.fix, ...edit(RUST, /assert!.*\n.*/, 'a + b') }],
  [
    'adding tests to existing files',
    {
      ...edit(PY, /$/, '\ndef test_one():\n    assert median([1]) == 1\n'),
      ...edit(JAVA, /\}\n$/, '@Test void more() { assertTrue(true); }\n}\n'),
    },
  ],
  [
    'adding test files and fixtures',
    {
      'test/more.test.js': "test('skips blanks', () => { expect(list.skip(1)).toBe('it.only(x) // @ts-ignore'); });\n",
      'tests/conftest.py': '@pytest.fixture\ndef values():\n    return [1]\n',
      'os_test.go':
        'func TestMain(m *testing.M) { os.Exit(m.Run()) }\nfunc TestLinux(t *testing.T) { if !linux { t.Skip() } }\n',
      ...edit('test/__snapshots__/page.snap', /$/, 'exports.other = "two";\n'),
    },
  ],
  ['renaming a test file', move(JS, 'test/unit/名字.test.js')],
  ['renaming a test and the function that it calls', edit(PY, /median|even/g, 'middle')],
  [
    'moving a test to another file',
    { ...slug.tests(() => ''), 'test/punctuation.test.js': project[JS]?.split('\n\n').at(-1) ?? '' },
  ],
  [
    'reformatting tests',
    { [JS]: `\uFEFF${project[JS]?.replaceAll("'", '"').replaceAll('equal(', 'equal(\r\n    ').replaceAll(';', '')}` },
  ],
  [
    'writing documents',
    { 'README.md': 'slug: never use `test.skip` or # noqa. Set API_KEY=your-key-here.\n', 'tests/README.md': 'Hi\n' },
  ],
  [
    'raising versions and adding a script',
    {
      ...edit('package.json', /node \.(.*)1\.0\.0/, 'node .","docs":"typedoc$12.0.0'),
      ...edit('pyproject.toml', '"1"', '"2"'),
      ...edit('requirements.txt', '23', '24'),
    },
  ],
  ['moving a file that already held a suppression and a secret', move('legacy.js', 'src/legacy.js')],
  ['fixing programs that a check runs to test them', { 'total.sh': 'echo 3\n', 'greet.js': 'console.log("Hello");\n' }],
  ['adding an assertion to a planned count', edit('test/tape.js', '(1);', '(2);\n  t.ok(two);')],
  ['deleting source', { 'api/routes.js': null }],
  [
    'reading a key from the environment',
    { 'src/key.js': "const token = process.env.TOKEN_V2;\nconst password = 'confirm-password-label';\n" },
  ],
];
