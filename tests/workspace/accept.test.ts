import fs from 'node:fs';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { openWorkspace } from '#main/workspace/workspace';
import { commitAll, contentsOf, type Files, git, lines, modeAt, project, put, textAt } from './fixture.ts';

test("the person's overnight edits survive, in other files and in the same one", async () => {
  const { origin, start } = project({
    'both.txt': lines(),
    'mine.txt': 'old',
    'old/gone.txt': 'gone',
    'same.txt': 'old',
  });
  const run = await start();
  put(run.root, { 'both.txt': lines({ 2: 'run' }), old: null, 'new/a.txt': 'a', 'same.txt': 'agreed' });
  put(origin, {
    'both.txt': lines({ 17: 'person' }),
    'mine.txt': 'edited',
    'added.txt': 'added',
    'same.txt': 'agreed',
  });
  expect(await run.accept()).toEqual({
    written: ['both.txt', 'new/a.txt', 'old/gone.txt'],
    files: ['both.txt', 'new/a.txt', 'old/gone.txt'],
    left: [],
    reminders: [expect.stringMatching(/edits to both.txt are merged in/)],
  });
  expect(textAt(origin, 'both.txt')).toBe(lines({ 2: 'run', 17: 'person' }));
  expect(textAt(origin, 'mine.txt')).toBe('edited');
  expect(fs.readdirSync(origin)).toEqual(['added.txt', 'both.txt', 'mine.txt', 'new', 'same.txt']);
});

test("the person's edit follows a file that the run renamed", async () => {
  const { origin, start } = project({ 'a.txt': lines() });
  const run = await start();
  put(run.root, { 'a.txt': null, 'b.txt': lines({ 0: 'run' }) });
  put(origin, { 'a.txt': lines({ 19: 'person' }) });
  await run.accept();
  expect(fs.readdirSync(origin)).toEqual(['b.txt']);
  expect(textAt(origin, 'b.txt')).toBe(lines({ 0: 'run', 19: 'person' }));
});

test.each<[string, Files, Files, string]>([
  ['the same line edited', { 'a.txt': lines({ 5: 'run' }) }, { 'a.txt': lines({ 5: 'person' }) }, 'a.txt'],
  ['edited and deleted', { 'a.txt': lines({ 5: 'run' }) }, { 'a.txt': null }, 'a.txt'],
  ['deleted and edited', { 'a.txt': null }, { 'a.txt': lines({ 5: 'person' }) }, 'a.txt'],
  ['added twice', { 'n.txt': 'run' }, { 'n.txt': 'person' }, 'n.txt'],
  ['a binary file', { bin: '\0run' }, { bin: '\0person' }, 'bin'],
  ['a file where a folder was made', { n: 'run' }, { 'n/x': 'person' }, 'n'],
  ['a folder where a file was made', { 'n/x': 'run' }, { n: 'person' }, 'n/x'],
  ['a file over a folder with a hidden file', { dir: null, 'dir/../dir': 'run' }, { 'dir/.env': 'KEY' }, 'dir'],
])('a conflict names the file and writes nothing: %s', async (_, byRun, byPerson, path) => {
  const { origin, start } = project({ 'a.txt': lines(), bin: '\0', 'dir/x': 'x', 'clean.txt': 'old' });
  const run = await start();
  put(run.root, { ...byRun, 'clean.txt': 'new' });
  put(origin, byPerson);
  const [before, { ctimeMs }] = [contentsOf(origin), fs.statSync(origin)];
  await expect(run.accept()).rejects.toMatchObject({
    code: 'conflict',
    message: expect.stringContaining(` in ${path}.`),
  });
  expect(contentsOf(origin)).toEqual(before);
  expect(fs.statSync(origin).ctimeMs).toBe(ctimeMs);
});

test('chosen files go first and the rest later, with edits in between on both sides', async () => {
  const { origin, start } = project({ 'a.txt': lines(), 'src/b.txt': 'old', 'c.txt': 'old' });
  const run = await start();
  put(run.root, { 'a.txt': lines({ 1: 'run' }), 'src/b.txt': 'new', 'c.txt': 'new' });
  const part = await run.accept({ paths: ['a.txt', './src/'] });
  expect(part).toMatchObject({ written: ['a.txt', 'src/b.txt'], left: [{ path: 'c.txt' }] });

  put(origin, { 'src/b.txt': 'polished by the person' });
  expect(await run.accept({ paths: ['c.txt'] })).toMatchObject({ written: ['c.txt'], left: [] });
  put(run.root, { 'a.txt': lines({ 1: 'run again' }) });
  const rest = await openWorkspace(run.spec).accept(run.first, await run.now(), { message: '' });
  expect(rest).toMatchObject({ written: ['a.txt'], left: [] });
  expect([textAt(origin, 'a.txt'), textAt(origin, 'src/b.txt')]).toEqual([
    lines({ 1: 'run again' }),
    'polished by the person',
  ]);
});

test('an accept that the person threw away can be made again', async () => {
  const { origin, start } = project();
  commitAll(origin, { 'a.txt': 'old' });
  const run = await start();
  put(run.root, { 'a.txt': 'new' });
  await run.accept();
  git(origin, 'checkout', '.');
  await run.accept();
  expect(textAt(origin, 'a.txt')).toBe('new');
});

test.each(['absent.txt', '../outside', '/etc/hostname', '.git/config', ''])(
  'choosing "%s" is refused',
  async (path) => {
    const { origin, start } = project({ '.git/config': '' });
    const run = await start();
    put(run.root, { 'a.txt': 'a' });
    await expect(run.accept({ paths: ['a.txt', path] })).rejects.toMatchObject({ code: 'bad-input' });
    expect(fs.readdirSync(origin)).toEqual(['.git']);
  },
);

test('a file keeps its permissions, and takes only the executable bit from the run', async () => {
  const { origin, start } = project({ key: 'old', script: 'old' });
  fs.chmodSync(join(origin, 'key'), 0o600);
  fs.chmodSync(join(origin, 'script'), 0o640);
  const run = await start();
  put(run.root, { key: 'new' });
  fs.chmodSync(join(run.root, 'script'), 0o4777);
  put(origin, { script: 'edited' });
  await run.accept();
  expect([modeAt(origin, 'key'), modeAt(origin, 'script'), textAt(origin, 'script')]).toEqual([0o600, 0o750, 'edited']);
});

test('protected paths never come back, at any depth and in any spelling', async () => {
  const { origin, start } = project({ '.gitignore': 'out\n' });
  const run = await start();
  const paths = ['.git/hooks/pre-commit', 'a/.GIT/config', 'b/.git', 'c/GIT~1/x', 'd/.git./x', 'e/.g\u200cit/x'];
  put(run.root, Object.fromEntries([...paths, 'out/.git/config', 'out/ok'].map((path) => [path, 'x'])));
  expect(await run.changed()).toEqual([]);
  for (const path of paths)
    await expect(run.accept({ paths: [path] })).rejects.toThrow(/no change|never brings it back/);
  await run.accept({ paths: ['out'] });
  expect(Object.keys(contentsOf(origin))).toEqual(['/.gitignore', '/out/ok']);
});

test("another agent's folders come back only by name, in any spelling, and a git directory that was written is named", async () => {
  const { origin, start } = project({ '.agents/skill.md': 'old' });
  commitAll(join(origin, 'nested'), { a: 'a' });
  const run = await start();
  commitAll(join(run.root, 'nested'), { a: 'b' });
  put(run.root, { '.agents/skill.md': 'new', '.Codex./x': 'x' });
  fs.mkdirSync(join(run.root, 'uploads'));
  expect(await run.accept()).toMatchObject({
    written: ['nested/a'],
    left: [{ path: 'nested/.git' }, { path: '.Codex./x' }, { path: '.agents/skill.md' }],
    reminders: ['Empty folders do not come back: uploads.'],
  });
  await run.accept({ paths: ['.agents/skill.md'] });
  expect(textAt(origin, '.agents/skill.md')).toBe('new');
});

test('accepting more leaves what the person has put back, however the run had changed it', async () => {
  const { origin, start } = project({ edited: 'old', removed: 'old', moved: lines(), later: 'old' });
  const run = await start();
  put(run.root, { edited: 'new', removed: null, added: 'new', moved: null, renamed: lines(), later: 'new' });
  await run.accept({ paths: ['edited', 'removed', 'added', 'renamed'] });
  put(origin, { edited: 'old', removed: 'old', added: null, moved: lines(), renamed: null });
  put(run.root, { edited: 'newer' });
  const { written, left } = await run.accept();
  expect([written, left.map(({ path }) => path)]).toEqual([['later'], ['added', 'edited', 'removed', 'renamed']]);
  await expect(run.accept()).rejects.toThrow(/you accepted added, .* and then put that back/);
  expect((await run.accept({ paths: ['edited'] })).written).toEqual(['edited']);
  expect(fs.readdirSync(origin)).toEqual(['edited', 'later', 'moved', 'removed']);
});

test("a tool's cache among the dependencies is no edit, and an edit outlasts the next goal's install", async () => {
  const run = await project({ 'node_modules/a/index.js': 'a', 'node_modules/a/tsconfig.tsbuildinfo': '1' }).start();
  const caches = [
    'a/tsconfig.tsbuildinfo',
    'a/.cache/x',
    'a/.vite/deps/x.js',
    'a/.eslintcache',
    '.tmp/x',
    'b.tsbuildinfo',
  ];
  put(run.root, Object.fromEntries(caches.map((path) => [`node_modules/${path}`, '2'])));
  expect(await run.workspace.editedDependencies([0])).toEqual([]);
  put(run.root, { 'node_modules/a/index.js': 'b' });
  expect(await run.workspace.editedDependencies([0, Date.now() + 1000])).toEqual(['node_modules/a/index.js']);
});

test('what runs by itself or points outside comes back only by its own name', async () => {
  const { origin, start } = project();
  commitAll(origin);
  git(origin, 'config', 'core.hooksPath', 'tools/git');
  const run = await start();
  const running = ['.envrc', '.husky/pre-commit', '.vscode/tasks.json', 'tools/git/pre-push'];
  const outside = { absolute: '/etc', chain: 'here/..', config: '.git/config', 'sub/up': '../..' };
  const inside = { here: '.', 'sub/sibling': '../tools', whole: join(origin, 'tools') };
  put(
    run.root,
    Object.fromEntries([...running, 'src/hooks/use.ts', '.vscode/extensions.json'].map((path) => [path, path])),
  );
  put(run.root, Object.fromEntries(Object.entries({ ...outside, ...inside }).map(([path, link]) => [path, { link }])));

  const changes = await run.workspace.changes(run.first, await run.now());
  const heldFor = (why: string) => changes.filter(({ heldBack }) => heldBack === why).map(({ path }) => path);
  expect([heldFor('runs-by-itself'), heldFor('symlink-outside')]).toEqual([running, Object.keys(outside)]);
  expect((await run.accept()).left).toHaveLength(8);
  expect((await run.accept({ paths: ['.husky', '.envrc', 'absolute'] })).written).toEqual(['.envrc', 'absolute']);
});

test('a script that a hook is a symlink to is held back', async () => {
  const { origin, start } = project();
  commitAll(origin, { 'scripts/check.sh': 'old' });
  put(origin, { '.git/hooks/pre-push': { link: '../../scripts/check.sh' } });
  const run = await start();
  put(run.root, { 'scripts/check.sh': 'new' });
  expect(await run.accept()).toMatchObject({ written: [], left: [{ path: 'scripts/check.sh' }] });
});

test('choosing a folder of sources leaves the ignored files in it', async () => {
  const run = await project({ '.gitignore': '*.log\n' }).start();
  put(run.root, { 'src/a.txt': 'a', 'src/a.log': 'log' });
  expect((await run.accept({ paths: ['src'] })).written).toEqual(['src/a.txt']);
});

test('new ignored outputs are listed, and come back when chosen unless the person changed theirs', async () => {
  const { origin, start } = project({
    '.gitignore': 'dist\nreport\n*.log\n',
    'dist/app.js': 'old',
    'dist/same.js': 'old',
    'a.log': 'old',
  });
  await setTimeout(20);
  const run = await start();
  put(run.root, { 'dist/app.js': 'built', 'report/deep/index.html': 'report', 'a.log': 'run' });
  put(origin, { 'a.log': 'person' });
  expect(await run.workspace.newIgnored()).toEqual(['a.log', 'dist/app.js', 'report']);
  expect((await run.accept()).written).toEqual([]);
  expect((await run.accept({ paths: ['report', 'dist/app.js'] })).written).toEqual([
    'dist/app.js',
    'report/deep/index.html',
  ]);
  await expect(run.accept({ paths: ['a.log'] })).rejects.toMatchObject({ code: 'conflict' });
});

test('a changed lock file brings a reminder to install', async () => {
  const run = await project().start();
  put(run.root, { 'web/pnpm-lock.yaml': 'x' });
  expect((await run.accept()).reminders).toEqual([expect.stringMatching(/^web\/pnpm-lock.yaml.*pnpm install/)]);
});

test('edits to installed dependencies are found, and installs and caches are not', async () => {
  const packages = ['edited', 'replaced', 'forged', 'reinstalled', 'chmod'];
  const { origin, start } = project(Object.fromEntries(packages.map((name) => [`node_modules/${name}/i.js`, 'old'])));
  put(origin, { 'node_modules/.package-lock.json': 'old', '.venv/lib/site-packages/six.py': 'old', 'src/a.js': 'old' });
  const run = await start();
  const modules = join(run.root, 'node_modules');
  put(modules, { 'edited/i.js': 'new', 'replaced/i.js': null, 'forged/i.js': 'new', reinstalled: null });
  put(modules, {
    'replaced/i.js': 'new',
    'reinstalled/i.js': 'new',
    'added/i.js': '',
    '.package-lock.json': 'new',
    'edited/__pycache__/x': '',
  });
  put(run.root, { '.venv/lib/site-packages/six.py': 'new', '.venv/lib/site-packages/added.py': '', 'src/a.js': 'new' });
  fs.utimesSync(join(modules, 'forged/i.js'), 1e9, 1e9);
  fs.chmodSync(join(modules, 'chmod/i.js'), 0o755);
  expect(await run.workspace.editedDependencies([0])).toEqual([
    '.venv/lib/site-packages/six.py',
    ...['edited', 'forged', 'replaced'].map((name) => `node_modules/${name}/i.js`),
  ]);
  expect(await run.workspace.editedDependencies([Date.now() + 1])).toEqual([]);
});

test('a second accept takes back what the run has undone or renamed since the first', async () => {
  const { origin, start } = project({ '.gitignore': 'out\n', a: lines(), c: 'c', d: lines({ 0: 'd' }) });
  const run = await start();
  put(run.root, { a: lines({ 1: 'debug' }), 'tmp.js': 't', c: null, 'new.js': 'n', out: 'built' });
  put(run.root, { d: lines({ 0: 'd', 9: 'debug' }) });
  await run.accept({ paths: ['.', 'out'] });
  put(origin, { a: lines({ 1: 'debug', 18: 'person' }) });
  put(run.root, { a: lines(), 'tmp.js': null, c: 'c', 'new.js': null, 'better.js': 'n' });
  put(run.root, { d: null, e: lines({ 0: 'd' }) });
  await run.accept();
  const isCheck = { '/a': expect.stringContaining(lines({ 18: 'person' })) };
  expect(contentsOf(origin)).toEqual({ ...contentsOf(run.root), ...isCheck });

  await run.workspace.restore(run.first);
  expect((await run.accept()).written).toEqual(['better.js', 'd', 'e']);
  expect(contentsOf(origin)).toEqual({ ...contentsOf(run.root), ...isCheck });
});

test('a chosen path may be a folder, the top, or absolute by any way that leads there', async () => {
  const { base, origin, start } = project({ '.gitignore': 'vendor\n', 'vendor/lib/old': '' });
  put(base, { link: { link: origin } });
  const run = await start();
  put(run.root, { 'some/folder/a': '', b: '', c: '', d: '', e: '', '.envrc': '', 'vendor/lib/new': '' });
  const chosen = ['./some/folder/', join(origin, 'b'), join(base, 'link/c'), join(run.root, 'd'), 'vendor/lib'];
  const some = await run.accept({ paths: chosen });
  expect([some.written, some.ignored]).toEqual([['b', 'c', 'd', 'some/folder/a', 'vendor/lib/new'], undefined]);
  expect(await run.accept({ paths: ['.'] })).toMatchObject({ written: ['e'], left: [{ path: '.envrc' }] });
  for (const path of ['', '..', base]) await expect(run.accept({ paths: [path] })).rejects.toThrow('is not a path in');
});

test("the copy belongs to whoever runs, and accepted files to the folder's owner", async () => {
  const { origin, start } = project({ 'src/a': 'old' });
  const ownerOf = (root: string, path: string) => fs.lstatSync(join(root, path)).uid;
  const me = ownerOf(origin, '');
  // Only root can make, or write to, another user's project.
  const owner = me === 0 ? 1234 : me;
  for (const path of ['', 'src', 'src/a']) fs.chownSync(join(origin, path), owner, -1);
  const run = await start();
  expect(ownerOf(run.root, 'src/a')).toBe(me);
  put(run.root, { 'src/a': 'new', 'src/deep/b': '' });
  await run.accept();
  expect(['src/a', 'src/deep', 'src/deep/b'].map((path) => ownerOf(origin, path))).toEqual([owner, owner, owner]);
});

test('what an earlier accept wrote and the run has undone is listed as the folder would change', async () => {
  const run = await project({ edited: 'a', removed: 'b' }).start();
  put(run.root, { edited: 'c', removed: null, '.envrc': 'd' });
  await run.accept({ paths: ['.', '.envrc'] });
  await run.workspace.restore(run.first);
  expect((await run.workspace.sinceAccepted(run.first, await run.now())).undone).toMatchObject([
    { path: '.envrc', status: 'deleted', heldBack: 'runs-by-itself' },
    { path: 'edited', status: 'modified' },
    { path: 'removed', status: 'added' },
  ]);
});

test('a patch can name a large file without its lines', async () => {
  const run = await project().start();
  put(run.root, { large: 'x'.repeat(2000), small: 'y\n' });
  const patch = await run.workspace.patch(run.first, await run.now(), { maxFileBytes: 1000 });
  expect(patch.toString()).toMatch(/b\/large differ\n.*\+y/s);
});
