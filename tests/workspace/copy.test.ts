import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { estimateCopy } from '#main/workspace/copy/estimate';
import { openWorkspace } from '#main/workspace/workspace';
import { commitAll, contentsOf, git, modeAt, project, put, signal, textAt } from './fixture.ts';

test('the copy has ignored files, uncommitted edits, the repository, modes, links and times', async () => {
  const { origin, start } = project();
  commitAll(origin, { '.gitignore': 'node_modules\n', 'a.txt': 'old', 'run.sh': 'true' });
  put(origin, { 'a.txt': 'fix', 'node_modules/x/index.js': 'x', link: { link: '../nowhere' } });
  fs.chmodSync(join(origin, 'run.sh'), 0o750);
  fs.mkdirSync(join(origin, 'empty'), 0o710);
  for (const path of ['a.txt', 'link', 'node_modules']) fs.lutimesSync(join(origin, path), 1e9, 1e9);

  const { root } = await start();

  expect(contentsOf(root)).toEqual(contentsOf(origin));
  expect(modeAt(root, 'empty')).toBe(0o710);
  for (const path of ['a.txt', 'link', 'node_modules']) expect(fs.lstatSync(join(root, path)).mtimeMs).toBe(1e12);
  expect(git(root, 'status', '--short')).toBe(git(origin, 'status', '--short'));
});

test('a worker that wipes everything leaves the folder identical, and a restore brings its copy back', async () => {
  const { origin, start } = project();
  commitAll(origin, { '.gitignore': '*.log\n', 'src/a.txt': 'old', 'staged.txt': 'old' });
  put(origin, { 'staged.txt': 'staged' });
  git(origin, 'add', '.');
  put(origin, { 'src/a.txt': 'unstaged', 'untracked.txt': 'mine', 'debug.log': 'ignored' });
  const before = contentsOf(origin);
  const run = await start();
  execFileSync('sh', ['-c', 'git clean -fdx && git reset --hard && rm -rf src .git .gitignore *'], { cwd: run.root });

  expect(await run.changed()).toHaveLength(4);
  await run.workspace.restore(run.first);

  expect(contentsOf(origin)).toEqual(before);
  expect(await run.now()).toBe(run.first);
  expect(textAt(run.root, 'src/a.txt')).toBe('unstaged');
});

test('FIFOs and sockets are left out and never opened', async () => {
  const { origin, start } = project({ 'a.txt': 'a' });
  execFileSync('mkfifo', ['pipe', '.gitignore'], { cwd: origin });
  const server = createServer();
  await new Promise<void>((resolve) => server.listen(join(origin, 's'), resolve));
  onTestFinished(() => void server.close());
  const run = await start();
  expect(fs.readdirSync(run.root)).toEqual(['a.txt']);
  execFileSync('sh', ['-c', 'rm a.txt && mkfifo a.txt .gitattributes'], { cwd: run.root });
  expect(await run.changed()).toEqual(['deleted a.txt']);
  await run.workspace.restore(run.first);
  expect(textAt(run.root, 'a.txt')).toBe('a');
});

test('what is excluded is not copied and does not count as deleted', async () => {
  const { origin, start } = project({ 'data/big.csv': '1', 'a.txt': 'a' });
  const run = await start({ exclude: ['./data/'] });
  expect(fs.readdirSync(run.root)).toEqual(['a.txt']);
  expect(await run.accept()).toMatchObject({ written: [] });
  expect(textAt(origin, 'data/big.csv')).toBe('1');
});

test.each([false, true])(
  "Nightjar's data inside the folder is no part of the workspace (in place: %s)",
  async (inPlace) => {
    const { origin, start } = project({ 'a.txt': 'a', 'nj/settings.json': '{}' });
    const run = await start({ inPlace, dataDir: join(origin, 'nj'), stateDir: join(origin, 'nj/runs/1') });
    expect(await run.workspace.list(await run.now())).toEqual(['a.txt']);
    expect(fs.existsSync(join(run.root, 'nj'))).toBe(inPlace);
  },
);

test('the estimate gives the size, the free space and the largest entries', async () => {
  const { specOf } = project({
    'big/a': 'x'.repeat(900),
    'big/b': 'x'.repeat(100),
    c: 'xx',
    'api/.env': 'k',
    'skip/d': 'x',
  });
  const estimate = await estimateCopy(specOf({ exclude: ['skip'] }), signal);
  expect(estimate).toMatchObject({ files: 3, bytes: 1002 });
  expect(estimate.largest).toEqual([
    { path: 'big', bytes: 1000 },
    { path: 'c', bytes: 2 },
  ]);
  expect(estimate.freeBytes).toBeGreaterThan(0);
});

test('a copy that cannot fit is refused, naming what is largest, unless the disk can share the blocks', async () => {
  const { origin, specOf } = project({ 'data/sparse': '' });
  const { bavail, bsize } = fs.statfsSync(origin);
  fs.truncateSync(join(origin, 'data/sparse'), bavail * bsize + 1e10);
  const workspace = openWorkspace(specOf());
  const failure = await workspace.prepare({ signal }).then(() => undefined, String);
  if (failure) expect(failure).toMatch(/needs .* GB, and only .* is free.*The largest: data \(/);
  expect(fs.existsSync(workspace.root)).toBe(!failure);
});

test('a copy reports progress, can be cancelled, leaves nothing behind and then starts afresh', async () => {
  const { specOf } = project(Object.fromEntries(Array.from({ length: 200 }, (_, index) => [`f${index}`, 'four'])));
  const spec = specOf();
  const workspace = openWorkspace(spec);
  const cancel = new AbortController();
  await expect(workspace.prepare({ signal: cancel.signal, onProgress: () => cancel.abort() })).rejects.toThrow('abort');
  expect(fs.readdirSync(spec.stateDir)).toEqual([]);
  await expect(workspace.checkpoint()).rejects.toThrow('never started');

  put(workspace.root, { 'left-by-a-crash': 'x' });
  const reports: number[][] = [];
  const { id } = await workspace.prepare({ signal, onProgress: (...report) => reports.push(report) });
  expect(reports.at(-1)).toEqual([200, 800]);
  expect(await workspace.list(id)).toHaveLength(200);
});

test('a missing folder is named', async () => {
  const { base, start } = project();
  await expect(start({ origin: join(base, 'absent') })).rejects.toThrow(/no folder at .*absent/);
});

test('after a discard nothing counts as deleted, and the diff can still be read and accepted', async () => {
  const { origin, start } = project({ 'a.txt': 'old\n' });
  const run = await start();
  put(run.root, { 'a.txt': 'new\n' });
  const last = await run.now();
  await run.workspace.discard();

  const reopened = openWorkspace(run.spec);
  expect(fs.existsSync(run.root)).toBe(false);
  expect(await reopened.checkpoint()).toEqual({ id: last });
  expect(String(await reopened.patch(run.first, last))).toContain('+new');
  await expect(reopened.restore(run.first)).rejects.toThrow('has been freed');
  await reopened.accept(run.first, last, { message: '' });
  expect(textAt(origin, 'a.txt')).toBe('new\n');
});

test('discarding a run that worked in place leaves the folder alone', async () => {
  const { origin, start } = project({ 'a.txt': 'a' });
  await (await start({ inPlace: true })).workspace.discard();
  expect(textAt(origin, 'a.txt')).toBe('a');
});

test.each([false, true])('a fork has its own files, history and outputs (from in place: %s)', async (inPlace) => {
  const { dataDir, start } = project({
    '.gitignore': 'out\nnode_modules\n',
    'a.txt': 'old',
    '.env': 'k',
    'node_modules/x/i.js': 'x',
  });
  const run = await start({ inPlace });
  put(run.root, { 'a.txt': 'new', 'out/report.html': 'r', 'node_modules/x/i.js': 'patched' });
  const last = await run.now();
  const stateDir = join(dataDir, 'fork');
  await run.workspace.fork(stateDir);
  const fork = openWorkspace({ ...run.spec, stateDir, inPlace: false });

  expect(await fork.checkpoint()).toEqual({ id: last });
  expect(await fork.newIgnored()).toEqual(['node_modules/x/i.js', 'out']);
  expect(await fork.editedDependencies([0])).toEqual(['node_modules/x/i.js']);
  expect(fs.existsSync(join(fork.root, '.env'))).toBe(false);
  await fork.restore(run.first);
  expect([textAt(fork.root, 'a.txt'), textAt(run.root, 'a.txt')]).toEqual(['old', 'new']);
  fs.rmSync(run.spec.stateDir, { recursive: true });
  expect(await fork.changes(run.first, last)).toHaveLength(1);
});

test('a fork still reports a change that no checkpoint had seen', async () => {
  const { dataDir, start } = project({ 'a.txt': 'old' });
  const run = await start();
  put(run.root, { 'a.txt': 'new' });
  const stateDir = join(dataDir, 'fork');
  await run.workspace.fork(stateDir);
  const { changedAt } = await openWorkspace({ ...run.spec, stateDir }).checkpoint();
  expect(changedAt).toBe(fs.statSync(join(run.root, 'a.txt')).ctimeMs);
});
