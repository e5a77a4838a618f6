import { lstatSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import type { Settings } from '#main/sandbox/channel/protocol';
import { edit } from '#main/sandbox/executor/edit';
import { write } from '#main/sandbox/executor/files';
import { glob, grep } from '#main/sandbox/executor/search';
import { MAX_RESULT_BYTES } from '#shared/base/text';
import { makeWorld, SYSTEM_PATH } from './world.ts';

const latin1 = (text: string) => Buffer.from(text, 'latin1');

describe('edit', () => {
  async function edited(before: string | Buffer, old: string, fresh: string, all?: boolean) {
    const world = makeWorld({ file: before });
    const result = await (await world.start()).call({ tool: 'edit', path: 'file', old, new: fresh, all });
    return { ...result, bytes: readFileSync(join(world.project, 'file')) };
  }

  test('matches LF against CRLF, and keeps the BOM, a bare LF and the missing final newline', async () => {
    const { bytes } = await edited('\ufeffa\r\nb\r\nc\r\nd\ne', 'b\nc', 'x\ny\nz');
    expect(bytes.toString()).toBe('\ufeffa\r\nx\r\ny\r\nz\r\nd\ne');
  });

  test('treats a file that is not UTF-8 as an ordinary file', async () => {
    expect((await edited(latin1('caf\xe9 = 1\n'), '= 1', '= 2')).bytes).toEqual(latin1('caf\xe9 = 2\n'));
  });

  test.each([
    ['text in another encoding', latin1('caf\xe9 = 1\n'), '1', '"é"', /not UTF-8/],
    ['UTF-16', Buffer.from('\ufeffx = 1', 'utf16le'), '1', '22', /not UTF-8/],
    ['more than one match', Buffer.from('a\nb\na\n'), 'a', 'c', /2 times \(lines 1, 3\)/],
    ['matches that overlap', Buffer.from('x\r\nx\r\nx\r\n'), 'x\nx\n', 'y\n', /overlap/],
    ['the tail of a Shift-JIS character', latin1('x\n\x83\x5c\n'), '\\', '/', /line 2 may begin inside a character/],
    ['an empty old text', Buffer.from('a'), '', 'b', /empty/],
    [
      'other white space',
      Buffer.from('one\n\tif (x) {\n\t\tgo();\n'),
      '  if (x) {\n    go();',
      'y',
      /line 2.*white space/,
    ],
    [
      'a near miss',
      Buffer.from('let a = 1;\nconst total = sum(items);\n'),
      'const total = add(items);',
      'y',
      /line 2:\nconst total = sum/,
    ],
  ])('refuses %s, says why and changes nothing', async (_, before, old, fresh, why) => {
    expect(await edited(before, old, fresh)).toMatchObject({
      ok: false,
      text: expect.stringMatching(why),
      bytes: before,
    });
  });

  test.each([
    ['a\r\n\r\n\tb\r\n', '1\ta\n2\t\n3\t\tb\n', '1\ta\nnew\n3\t\tc\n', 'a\r\nnew\r\n\tc\r\n'],
    ['\ufeffa\n', '1\ta', '1\tb', '\ufeffb\n'],
    ['x a\nb\n', 'a\n2\tb', 'c\n2\td', 'x c\nd\n'],
    ['a\nb\n', '     2→b', 'c', 'a\nc\n'],
    ['1\ta\n2\tb\n', '2\tb', '3\tc', '1\ta\n3\tc\n'],
    ['2\tb\n', '3\tb', '3\tc', undefined],
    ['7\ta\n', '1\t7\ta', '8\ta', undefined],
  ])('in %j takes %j as copied from read only where that is certain', (before, old, fresh, after) => {
    const file = makeWorld().put('file', before);
    const editing = () => edit(file, { old, new: fresh });
    if (after) editing();
    else expect(editing).toThrow('is not in');
    expect(readFileSync(file, 'utf8')).toBe(after ?? before);
  });

  test('replaces every match when asked, and takes the new text literally', async () => {
    expect((await edited('名 名', '名', "$& $' 字", true)).bytes.toString()).toBe("$& $' 字 $& $' 字");
  });

  test('never changes a byte outside the match', () => {
    const world = makeWorld();
    const around = fc
      .array(fc.constantFrom('\r\n', '\n', '\r', 'a', '\xe9', '\xef\xbb\xbf'))
      .map((parts) => parts.join(''));
    const property = fc.property(around, around, fc.constantFrom('\n', '\r\n'), (before, after, end) => {
      const file = world.put('file', latin1(`${before} OLD${end}TEXT${after}`));
      edit(file, { old: 'OLD\nTEXT', new: 'NEW\nWORDS' });
      expect(readFileSync(file, 'latin1')).toBe(`${before} NEW${end}WORDS${after}`);
    });
    fc.assert(property, { seed: 1, numRuns: 300 });
  });
});

describe('read and write', () => {
  test('write keeps the mode, and writes through a link without replacing it', async () => {
    const world = makeWorld();
    const script = world.put('run.sh', 'old', 0o750);
    world.host('ln -s run.sh link');
    await (await world.start()).call({ tool: 'write', path: 'link', content: 'new\r\n' });
    expect([world.text('run.sh'), statSync(script).mode & 0o777]).toEqual(['new\r\n', 0o750]);
    expect(lstatSync(join(world.project, 'link')).isSymbolicLink()).toBe(true);
  });

  test.each([
    ['a\r\nb\r\n', 'a\r\nc\n', 'a\r\nc\r\n', /keeps its CRLF/],
    ['\ufeffa\r\n', 'b\n', '\ufeffb\r\n', /keeps its BOM and CRLF/],
    ['\ufeffa\n', '\ufeffb\n', '\ufeffb\n', /file\.$/],
    ['a\nb\nc\r\n', 'd\n', 'd\n', /file\.$/],
    [latin1('caf\xe9\n'), 'café\n', 'café\n', /was not UTF-8/],
  ])('write over %j keeps its form, or says what changed', async (before, content, after, note) => {
    const world = makeWorld({ file: before });
    expect(write(join(world.project, 'file'), content)).toMatch(note);
    expect(world.text('file')).toBe(after);
  });

  test('read says that a file is not UTF-8, and what it showed cannot be written back', async () => {
    const world = makeWorld({ old: latin1('caf\xe9\n'), long: `x${'名'.repeat(30_000)}` });
    const box = await world.start();
    expect((await box.call({ tool: 'read', path: 'old' })).text).toMatch(
      /^\[This file is not UTF-8.*\n1\tcaf\ufffd\n$/,
    );
    expect((await box.call({ tool: 'write', path: 'old', content: 'caf\ufffd\nmore\n' })).ok).toBe(false);
    expect(readFileSync(join(world.project, 'old'))).toEqual(latin1('caf\xe9\n'));
    expect((await box.call({ tool: 'read', path: 'long' })).text).toMatch(/^1\tx名+\n\[Line 1 is cut/);
  });

  test('a link that leads out of the sandbox is refused by its target', async () => {
    const world = makeWorld({ '../shared/file': 'x' });
    world.host('ln -s ../shared shared');
    const box = await world.start();
    const [path, target] = ['shared/file', join(world.home, 'shared/file')];
    expect((await box.call({ tool: 'read', path })).refusals).toMatchObject([{ kind: 'read', target }]);
    expect((await box.call({ tool: 'write', path, content: '' })).refusals).toMatchObject([{ kind: 'write', target }]);
  });

  test("a write never seems to reach a folder of the host's that is private inside", async () => {
    const [world, other] = [makeWorld(), makeWorld()];
    const box = await world.start();
    const write = (path: string) => box.call({ tool: 'write', path, content: 'x' });
    const [fresh, existing] = [`${other.outside}/new`, other.put('file', 'x')];
    expect(await write(fresh)).toMatchObject({ ok: false, refusals: [{ kind: 'write', target: fresh }] });
    expect((await box.call({ tool: 'read', path: existing })).refusals).toMatchObject([
      { kind: 'read', target: existing },
    ]);
    expect(await write('~/note')).toMatchObject({ ok: true, text: expect.stringContaining('private to this run') });
  });

  test('read pages through a long file, and the pages add up to it', async () => {
    const content = Array.from({ length: 5000 }, (_, index) => `第 ${index + 1} ${'x'.repeat(index % 90)}\n`).join('');
    const box = await makeWorld({ long: content }).start();
    let whole = '';
    for (let offset = 1; offset; ) {
      const { text } = await box.call({ tool: 'read', path: 'long', offset });
      whole += text.replace(/\[Lines .*\]$/, '');
      offset = Number(/offset (\d+)/.exec(text)?.[1]);
    }
    expect(whole).toBe(content.replace(/^第 (\d+)/gm, '$1\t$&'));
    const { text } = await box.call({ tool: 'read', path: 'long', offset: 91, limit: 1 });
    expect(text).toBe('91\t第 91 \n[Lines 91 to 91. Go on with offset 92.]');
  });

  test('what cannot be read as text is named, and nothing hangs', async () => {
    const world = makeWorld({ binary: Buffer.alloc(9), empty: '', line: latin1('\xff'.repeat(1e6)), two: 'a\nb\n' });
    world.host('mkfifo pipe');
    const box = await world.start();
    const read = async (path: string, offset?: number) => (await box.call({ tool: 'read', path, offset })).text;
    expect(await read('binary')).toMatch(/binary.*9 bytes/);
    expect(await read('empty')).toBe('(empty file)');
    expect(await read('pipe')).toMatch(/not a regular file/);
    expect(await read('.')).toMatch(/is a folder/);
    expect(await read('missing')).toBe('No such file or folder: missing');
    expect(await read('two', 3)).toMatch(/ends before line 3/);
    expect(Buffer.byteLength(await read('line'))).toBeLessThanOrEqual(MAX_RESULT_BYTES);
    expect((await box.call({ tool: 'write', path: 'pipe', content: 'x' })).ok).toBe(false);
  });
});

describe('grep and glob', () => {
  const files = {
    '.gitignore': 'node_modules\n',
    '.github/ci.yml': 'needle',
    'node_modules/dep/index.ts': 'needle',
    'src/a.ts': 'one\nneedle -x\n',
    'src/deep/b 名.ts': 'needle',
    'top.ts': '',
  };

  test.each([
    ['grep', 'needle', undefined, '.github/ci.yml:1:needle\nsrc/a.ts:2:needle -x\nsrc/deep/b 名.ts:1:needle'],
    ['grep', '-x', 'src/a.ts', 'src/a.ts:2:needle -x'],
    ['grep', 'needle(?! )', 'src', 'src/deep/b 名.ts:1:needle'],
    ['grep', 'absent', undefined, 'No matches.'],
    ['glob', '*.ts', undefined, 'src/a.ts\nsrc/deep/b 名.ts\ntop.ts'],
    ['glob', 'src/*.{ts,js}', undefined, 'src/a.ts'],
    ['glob', './src/a.ts', undefined, 'src/a.ts'],
    ['glob', 'nope/*.ts', undefined, 'No such file or folder: nope'],
    ['glob', 'deep/**', 'src', 'src/deep/b 名.ts'],
    ['glob', 'node_modules/dep/*.ts', undefined, 'node_modules/dep/index.ts'],
  ] as const)('%s %s in %s', async (tool, pattern, path, expected) => {
    expect((await (await makeWorld(files).start()).call({ tool, pattern, path })).text).toBe(expected);
  });

  test.each(['ripgrep', 'grep and find'])('%s: CRLF, parentheses and links hide nothing', async (programs) => {
    const world = makeWorld({ 'app/(g)/p.ts': 'foo\r\nfood\r\n', 'app/[id]/p.ts': '' });
    world.host('ln -s "app/(g)/p.ts" link; ln -s . loop; ln -s nowhere dangling');
    const box = await world.start();
    const settings = { env: { PATH: SYSTEM_PATH } as Settings['env'], commandSeconds: 60 } as Settings;
    async function found(tool: 'grep' | 'glob', pattern: string) {
      if (programs === 'ripgrep') return (await box.call({ tool, pattern })).text;
      const where = [world.project, settings, new AbortController().signal] as const;
      const text = await (tool === 'grep' ? grep({ pattern }, ...where) : glob(pattern, ...where));
      return text.replaceAll(`${world.project}/`, '');
    }
    for (const pattern of ['foo$', '(?<!x)foo$']) expect(await found('grep', pattern)).toBe('app/(g)/p.ts:1:foo');
    for (const pattern of ['app/(g)/*.ts', 'app/(g)/p.ts', '**/(g)/*.@(ts|js)', 'app/\\(g\\)/*.ts']) {
      expect(await found('glob', pattern), pattern).toBe('app/(g)/p.ts');
    }
    expect(await found('glob', 'app/[id]/*.ts')).toBe('app/[id]/p.ts');
    expect(await found('glob', 'link')).toBe('link');
  });

  test.each(['ripgrep', 'grep'])('%s: files are filtered, and lines around a match are shown', async (program) => {
    const world = makeWorld({
      'a-1-b:2.md': '1\r\nhit\r\n3\r\n4\r\n5\r\nhit\r\n',
      'src/(g)/a.ts': 'hit\nlast',
      'src/a.test.ts': 'hit',
      'top.js': 'HIT\nhit',
    });
    const box = await world.start();
    const settings = { env: { PATH: SYSTEM_PATH } as Settings['env'], commandSeconds: 60 } as Settings;
    async function found(more: Partial<Parameters<typeof grep>[0]>) {
      const search = { pattern: 'hit', ...more };
      if (program === 'ripgrep') return (await box.call({ tool: 'grep', ...search })).text;
      const text = await grep(search, world.project, settings, new AbortController().signal);
      return text.replaceAll(`${world.project}/`, '');
    }
    const names = (glob: string) => found({ glob, output_mode: 'files_with_matches' });
    expect(await names('*.{js,ts}')).toBe('src/(g)/a.ts\nsrc/a.test.ts\ntop.js');
    expect(await names('src/**/*.ts, !*.test.ts')).toBe('src/(g)/a.ts');
    expect(await names('./src/(g)/')).toBe('src/(g)/a.ts');
    expect(await names('!src')).toBe('a-1-b:2.md\ntop.js');
    expect(await names('*.py')).toBe('No matches.');
    expect(await found({ glob: '*.js', ignore_case: true, output_mode: 'count' })).toBe('top.js:2');
    expect((await found({ glob: '*.md,a.ts', context: 1 })).replaceAll('a-1-b:2', '')).toBe(
      '.md-1-1\n.md:2:hit\n.md-3-3\n--\n.md-5-5\n.md:6:hit\n--\nsrc/(g)/a.ts:1:hit\nsrc/(g)/a.ts-2-last',
    );
    expect(await found({ glob: '*.js', before: 1, limit: 1 })).toMatch(/^top.js-1-HIT\n\[The search stopped/);
  });

  test('a bad pattern is an error, and a flood of matches is cut short', async () => {
    const box = await makeWorld({ many: 'match\n'.repeat(500_000) }).start();
    expect(await box.call({ tool: 'grep', pattern: '(' })).toMatchObject({
      ok: false,
      text: expect.stringMatching(/regex/),
    });
    expect((await box.call({ tool: 'grep', pattern: 'match' })).text).toMatch(/^many:1:match\n.*search stopped here/s);
  });

  test('where there is no ripgrep, grep and find give the same answers', async () => {
    const { project } = makeWorld(files);
    const settings = { env: { PATH: SYSTEM_PATH } as Settings['env'], commandSeconds: 60 } as Settings;
    const { signal } = new AbortController();
    const relative = (text: string) => text.replaceAll(`${project}/`, '');
    expect(relative(await grep({ pattern: 'needle$' }, project, settings, signal))).toBe(
      '.github/ci.yml:1:needle\nsrc/deep/b 名.ts:1:needle',
    );
    expect(relative(await glob('*.ts', project, settings, signal))).toBe('src/a.ts\nsrc/deep/b 名.ts\ntop.ts');
  });
});
