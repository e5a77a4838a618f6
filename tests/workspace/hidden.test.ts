import fs from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { openWorkspace } from '#main/workspace/workspace';
import { commitAll, contentsOf, git, project, put, textAt } from './fixture.ts';

const SECRETS = { '.env': 'KEY=1', 'api/.env.local': 'KEY=2', 'private/notes.txt': 'KEY=3' };
const PLAIN = { '.env.example': 'KEY=', 'py/.env/bin/python': 'a folder' };
const profile = { hide: ['private'] };

test('hidden files are neither copied nor counted as deleted, in the folder or on a branch', async () => {
  const { origin, start } = project();
  commitAll(origin, { ...SECRETS, ...PLAIN });
  const run = await start({ profile });
  expect(await run.workspace.list(run.first)).toEqual(Object.keys(PLAIN));
  for (const path of Object.keys(SECRETS)) expect(fs.existsSync(join(run.root, path))).toBe(false);

  put(run.root, { api: null, '.env': 'KEY=forged', 'a.txt': 'a' });
  expect(await run.accept()).toMatchObject({ written: ['a.txt'], left: [{ path: '.env' }] });
  await expect(run.accept({ paths: ['.env'] })).rejects.toThrow('It is hidden');
  for (const [path, text] of Object.entries(SECRETS)) expect(textAt(origin, path)).toBe(text);
  await run.accept({ branch: 'work' });
  expect(git(origin, 'diff', '--name-only', 'main', 'work')).toBe('a.txt');
});

test('in place, hidden files are never stored or restored over, even after their folder is renamed', async () => {
  const { origin, start } = project({ ...SECRETS, 'config/key.pem': 'KEY=4', 'config/a.txt': 'a' });
  const run = await start({ inPlace: true, profile: { hide: [join(origin, 'private'), 'config/key.pem'] } });
  fs.renameSync(join(origin, 'config'), join(origin, 'moved'));
  put(origin, { '.env': 'KEY=changed' });
  expect(await run.workspace.list(await run.now())).toEqual(['moved/a.txt']);
  await run.workspace.restore(run.first);
  expect([textAt(origin, '.env'), textAt(origin, 'moved/key.pem')]).toEqual(['KEY=changed', 'KEY=4']);
});

test('the file behind a symlink named .env is hidden with it, unless it is a template', async () => {
  const { start } = project({
    'keys.txt': 'KEY=1',
    '.env': { link: 'keys.txt' },
    'a/.env.example': '',
    'a/.env': { link: '.env.example' },
  });
  expect(Object.keys(contentsOf((await start()).root))).toEqual(['/a/.env.example']);
  expect(textAt((await start({ profile: { read: ['.env'] } })).root, '.env')).toBe('KEY=1');
});

test('what the worker does to a file that was hidden earlier is not dropped in silence', async () => {
  const { origin, specOf, start } = project(SECRETS);
  const { first, root } = await start();
  const exposed = openWorkspace(specOf({ profile: { write: ['.env'] } }));
  await exposed.applyProfile();
  put(root, { '.env': 'KEY=rotated' });
  expect((await exposed.accept(first, first, { message: '' })).left).toMatchObject([{ path: '.env' }]);
  await exposed.accept(first, first, { message: '', paths: ['.env'] });
  expect(textAt(origin, '.env')).toBe('KEY=rotated');
});

test('a file that the profile names is copied, and naming its folder is not enough', async () => {
  const { root } = await project(SECRETS).start({ profile: { read: ['.env', 'api'] } });
  expect(textAt(root, '.env')).toBe('KEY=1');
  expect(fs.readdirSync(join(root, 'api'))).toEqual([]);
});

test('a changed profile brings files in and takes them out, and none of that is a change', async () => {
  const { origin, specOf, start } = project({ ...SECRETS, 'docs/plan.md': 'plan' });
  const before = contentsOf(origin);
  const run = await start({ profile });
  const changed = openWorkspace(specOf({ profile: { read: ['.env'], hide: ['docs'] } }));
  await changed.applyProfile();
  expect(Object.keys(contentsOf(run.root))).toEqual(['/.env', '/private/notes.txt']);
  const { id } = await changed.checkpoint();
  expect(await changed.changes(run.first, id)).toEqual([]);
  expect(await changed.patch(run.first, id)).toHaveLength(0);
  expect(await changed.read(run.first, ['docs/plan.md'], 99)).toEqual(new Map());
  expect(await changed.newIgnored()).toEqual([]);

  await run.workspace.applyProfile();
  expect(Object.keys(contentsOf(run.root))).toEqual(['/docs/plan.md']);
  await run.workspace.accept(run.first, id, { message: '' });
  expect(contentsOf(origin)).toEqual(before);
});

test('a newly exposed file is not written through a symlink that the worker left', async () => {
  const { base, specOf, start } = project({ 'api/v1/.env': 'KEY=1' });
  const run = await start();
  put(base, { 'outside/canary': '' });
  put(run.root, { api: null });
  put(run.root, { api: { link: join(base, 'outside') } });
  await openWorkspace(specOf({ profile: { read: ['api/v1/.env'] } })).applyProfile();
  expect(fs.readdirSync(join(base, 'outside'))).toEqual(['canary']);
});
