import fs from 'node:fs';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { openWorkspace } from '#main/workspace/workspace';
import { commitAll, contentsOf, git, lines, project, put, textAt } from './fixture.ts';

const ctimeAt = (root: string, path: string) => fs.lstatSync(join(root, path)).ctimeMs;

/** Lets the kernel's clock tick, so that what follows has a later ctime. */
const tick = () => setTimeout(30);

test('the same files give the same id, and nothing touched gives no time', async () => {
  const run = await project({ 'a.txt': 'a' }).start();
  expect(await run.workspace.checkpoint()).toEqual({ id: run.first });
  put(run.root, { 'b/c.txt': 'c' });
  expect(await run.now()).not.toBe(run.first);
  put(run.root, { b: null });
  expect(await run.now()).toBe(run.first);
});

test('an edit of the same size with its mtime put back is seen, however soon it comes', async () => {
  const run = await project({ 'a.txt': '00' }).start();
  const file = join(run.root, 'a.txt');
  for (let edit = 10; edit < 20; edit++) {
    fs.writeFileSync(file, String(edit));
    fs.utimesSync(file, 1e9, 1e9);
    const { id, changedAt } = await run.workspace.checkpoint();
    expect(String((await run.workspace.read(id, ['a.txt'], 9)).get('a.txt'))).toBe(String(edit));
    expect(changedAt).toBe(ctimeAt(run.root, 'a.txt'));
    if (edit % 3 === 0) await tick().then(run.now);
  }
});

test('an edit that was undone, a removal and a swap of folders all move the time', async () => {
  const run = await project({ 'a.txt': 'a', 'src/gone.txt': 'g', 'one/f': '1', 'two/f': '2' }).start();
  const changedAt = async () => (await run.workspace.checkpoint()).changedAt;
  put(run.root, { 'a.txt': 'a' });
  expect(await run.workspace.checkpoint()).toEqual({ id: run.first, changedAt: ctimeAt(run.root, 'a.txt') });
  put(run.root, { 'src/gone.txt': null });
  expect(await changedAt()).toBe(ctimeAt(run.root, 'src'));
  await tick();
  for (const [from, to] of [
    ['one', 'x'],
    ['two', 'one'],
    ['x', 'two'],
  ] as const)
    fs.renameSync(join(run.root, from), join(run.root, to));
  expect(await changedAt()).toBe(ctimeAt(run.root, 'two'));
});

test('ignored files move no time, but count as touched', async () => {
  const run = await project({ '.gitignore': 'out\n', 'out/a': 'a', '.git/HEAD': '' }).start();
  const since = Date.now();
  await tick();
  put(run.root, { '.git/HEAD': 'x' });
  expect(await run.workspace.touchedSince(since)).toEqual([]);
  put(run.root, { 'out/a': 'b' });
  expect(await run.workspace.checkpoint()).toEqual({ id: run.first });
  expect(await run.workspace.touchedSince(since)).not.toEqual([]);
});

test('a file that comes and goes in the root touches nothing, but an ignored folder that is removed does', async () => {
  const run = await project({ '.gitignore': 'out\n', 'out/a': 'a' }).start();
  const since = Date.now();
  await tick();
  put(run.root, { probe: '' });
  put(run.root, { probe: null });
  await run.now();
  expect(await run.workspace.touchedSince(since)).toEqual([]);
  put(run.root, { out: null });
  expect(await run.workspace.touchedSince(since)).not.toEqual([]);
  await run.now();
  expect(await openWorkspace(run.spec).touchedSince(since)).not.toEqual([]);
});

test('two processes can take turns, and a torn journal costs nothing', async () => {
  const run = await project({ 'a.txt': 'a' }).start();
  const other = openWorkspace(run.spec);
  put(run.root, { 'b.txt': 'b' });
  const { id } = await other.checkpoint();
  expect(await run.workspace.checkpoint()).toEqual({ id });

  const journal = join(run.spec.stateDir, 'checkpoints.git/seen.jsonl');
  const whole = fs.readFileSync(journal);
  put(run.root, { 'a.txt': null });
  const expected = await run.now();
  const damage = fc.tuple(fc.nat(whole.length), fc.nat(whole.length), fc.nat(200));
  const property = fc.asyncProperty(damage, async ([end, hole, length]) => {
    fs.writeFileSync(
      journal,
      Buffer.from(whole)
        .fill(0, hole, Math.min(hole + length, whole.length))
        .subarray(0, end),
    );
    expect((await openWorkspace(run.spec).checkpoint()).id).toBe(expected);
  });
  await fc.assert(property, { seed: 7, numRuns: 25 });
});

test('the journal does not grow through a night', async () => {
  const run = await project(
    Object.fromEntries(Array.from({ length: 600 }, (_, index) => [`${index}`.padEnd(200, 'x'), ''])),
  ).start();
  for (let round = 0; round < 20; round++) {
    put(run.root, { 'a.txt': String(round) });
    await run.now();
  }
  expect(fs.statSync(join(run.spec.stateDir, 'checkpoints.git/seen.jsonl')).size).toBeLessThan(1.7e6);
  expect(await openWorkspace(run.spec).checkpoint()).toEqual({ id: await run.now() });
});

test('bytes are stored as they are, whatever the attributes say', async () => {
  const bytes = Buffer.from('\ufeff$Id$\r\nline\n\0\xff');
  const run = await project({ '.gitattributes': '* text eol=lf ident -diff\n', 'a.txt': 'old\n' }).start();
  put(run.root, { 'b.txt': bytes, 'a.txt': 'new\r\n', link: { link: 'a.txt' } });
  const id = await run.now();
  const read = await run.workspace.read(id, ['b.txt', 'link', 'absent'], 100);
  expect([...read]).toEqual([['b.txt', bytes]]);
  expect([...(await run.workspace.read(id, ['a.txt', 'b.txt'], 5)).keys()]).toEqual(['a.txt']);
  expect(String(await run.workspace.patch(run.first, id, { paths: ['a.txt'] }))).toContain('+new\r\n');
});

test('submodules and nested repositories are plain files, and no .git is stored', async () => {
  const { base, origin, start } = project();
  commitAll(join(base, 'library'), { 'lib.txt': 'old' });
  commitAll(origin, { 'a.txt': 'a' });
  git(origin, 'submodule', 'add', '-q', join(base, 'library'), 'sub');
  commitAll(join(origin, 'nested'), { 'n.txt': 'old' });
  const run = await start();
  put(run.root, { 'sub/lib.txt': 'new', 'nested/n.txt': 'new' });
  commitAll(join(run.root, 'made'), { 'm.txt': 'm' });
  expect(git(join(run.root, 'sub'), 'status', '--short')).toBe(' M lib.txt');
  expect(await run.changed()).toEqual(['added made/m.txt', 'modified nested/n.txt', 'modified sub/lib.txt']);
  await run.accept();
  expect(git(join(origin, 'sub'), 'status', '--short')).toBe(' M lib.txt');
  expect(fs.readdirSync(join(origin, 'made'))).toEqual(['m.txt']);
});

test("a night's changes are all listed apart from the person's earlier edits, and the patch applies", async () => {
  const { origin, start } = project();
  const many = (text: string) =>
    Object.fromEntries(Array.from({ length: 65 }, (_, index) => [`src/f${index}.js`, `${text} ${index}\n`]));
  commitAll(origin, {
    ...many('old'),
    'old-name.txt': lines(),
    'gone.txt': 'gone\n',
    'mine.txt': 'old\n',
    'run.sh': 'true\n',
  });
  put(origin, { 'mine.txt': 'earlier edit\n' });
  const run = await start();
  commitAll(run.root, many('new'));
  put(run.root, {
    'old-name.txt': null,
    '新 name.txt': lines({ 0: 'first' }),
    'gone.txt': null,
    'logo.png': Buffer.from([0, 1, 2, 255]),
    'package-lock.json': '"dependency": "1.0.0",\n'.repeat(100_000),
  });
  fs.chmodSync(join(run.root, 'run.sh'), 0o755);
  const last = await run.now();

  const changes = await run.workspace.changes(run.first, last);
  expect(changes).toHaveLength(70);
  expect(changes.filter(({ path }) => !path.startsWith('src/'))).toEqual([
    { path: 'gone.txt', status: 'deleted', binary: false, added: 0, removed: 1 },
    { path: 'logo.png', status: 'added', binary: true, added: 0, removed: 0 },
    { path: 'package-lock.json', status: 'added', binary: false, added: 100_000, removed: 0 },
    { path: 'run.sh', status: 'modified', binary: false, added: 0, removed: 0 },
    { path: '新 name.txt', oldPath: 'old-name.txt', status: 'renamed', binary: false, added: 1, removed: 1 },
  ]);
  const one = String(await run.workspace.patch(run.first, last, { paths: ['新 name.txt'] }));
  expect(one.match(/^diff /gm)).toHaveLength(1);
  expect(one).toContain('rename to 新 name.txt');

  put(run.spec.dataDir, { 'all.patch': await run.workspace.patch(run.first, last, { binary: true }) });
  git(origin, 'apply', join(run.spec.dataDir, 'all.patch'));
  expect((await start({ stateDir: join(run.spec.dataDir, 'second') })).first).toBe(last);
});

test('a file of many megabytes goes through whole', async () => {
  const bytes = Buffer.alloc(70 << 20, 'abcdefg');
  const { origin, start } = project({ 'data.bin': bytes });
  const run = await start();
  fs.appendFileSync(join(run.root, 'data.bin'), 'end');
  await run.accept();
  expect(fs.readFileSync(join(origin, 'data.bin')).equals(Buffer.concat([bytes, Buffer.from('end')]))).toBe(true);
});

test('a file past the limit is reported and not read, and accept says that it stays behind', async () => {
  const { origin, start } = project({ 'a.txt': 'a' });
  const run = await start();
  fs.truncateSync(join(run.root, 'a.txt'), 2 ** 40);
  expect(await run.workspace.checkpoint()).toEqual({
    id: run.first,
    changedAt: ctimeAt(run.root, 'a.txt'),
    skipped: [{ path: 'a.txt', reason: 'too-large' }],
  });
  expect((await run.accept()).left).toEqual([{ path: 'a.txt', reason: expect.stringContaining('too large') }]);
  expect(textAt(origin, 'a.txt')).toBe('a');
  await run.workspace.restore(run.first);
  expect(fs.statSync(join(run.root, 'a.txt')).size).toBe(1);
});

test('an id that is no checkpoint is refused', async () => {
  const run = await project().start();
  await expect(run.workspace.changes('--output=x', run.first)).rejects.toThrow('not a checkpoint');
});

const NAMES = [
  'a',
  'b',
  ' ',
  '-x',
  ':(top)*',
  'q"\\',
  'n\nl\t',
  '\xe4\xb8\xad',
  ...(process.platform === 'linux' ? ['\xff\xfe'] : []),
];
const fileArbitrary = fc.record({
  path: fc.array(fc.constantFrom(...NAMES), { minLength: 1, maxLength: 3 }),
  kind: fc.constantFrom('file', 'file', 'executable', 'link'),
  bytes: fc.oneof(
    fc.uint8Array({ maxLength: 30 }),
    fc.constant(Buffer.from('done\n3\n')),
    fc.constant(Buffer.alloc(70_000, '\n')),
  ),
});

function replaceAll(
  root: string,
  files: (typeof fileArbitrary extends fc.Arbitrary<infer File> ? File : never)[],
): void {
  const at = (path: string[]) => Buffer.concat([Buffer.from(`${root}/`), Buffer.from(path.join('/'), 'latin1')]);
  for (const name of fs.readdirSync(root, 'latin1')) fs.rmSync(at([name]), { recursive: true });
  const taken: string[] = [];
  for (const { path, kind, bytes } of files) {
    const key = `${path.join('/')}/`;
    if (taken.some((other) => other.startsWith(key) || key.startsWith(other))) continue;
    taken.push(key);
    fs.mkdirSync(at(path.slice(0, -1)), { recursive: true });
    if (kind === 'link') fs.symlinkSync('b', at(path));
    else fs.writeFileSync(at(path), bytes, { mode: kind === 'file' ? 0o666 : 0o777 });
  }
}

test('any files, under any names, can be accepted and restored over any others', async () => {
  const { origin, start } = project();
  const files = fc.array(fileArbitrary, { maxLength: 8 });
  const property = fc.asyncProperty(files, files, async (before, after) => {
    replaceAll(origin, before);
    const original = contentsOf(origin);
    const run = await start();
    replaceAll(run.root, after);
    await run.accept();
    expect(contentsOf(origin)).toEqual(contentsOf(run.root));
    await run.workspace.restore(run.first);
    expect(contentsOf(run.root)).toEqual(original);
  });
  await fc.assert(property, { seed: 11, numRuns: 20 });
});
