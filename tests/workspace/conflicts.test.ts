import fs from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import type { Take } from '#shared/domain/changes';
import { contentsOf, type Files, lines, project, put, textAt } from './fixture.ts';

const START: Files = { 'a.txt': lines(), bin: '\0', 'dir/x': 'x', link: { link: 'a.txt' }, 'clean.txt': 'old' };
const [byRun, byMe] = [lines({ 5: 'run', 18: 'more' }), lines({ 0: 'also', 5: 'me' })];
const MARKED = lines({ 0: 'also', 5: '<<<<<<< yours\nme\n=======\nrun\n>>>>>>> the run', 18: 'more' });

async function conflicted(run: Files, person: Files) {
  const { origin, start } = project(START);
  const started = await start();
  put(started.root, { ...run, 'clean.txt': 'new' });
  put(origin, person);
  const conflicts = async () => started.workspace.conflicts(started.first, await started.now(), {});
  async function choice(take: Take) {
    return { resolutions: (await conflicts()).map(({ path, seen }) => ({ path, seen, take })) };
  }
  return { ...started, origin, conflicts, choice };
}

const relinked = (link: string): Files => ({ link: null, 'dir/../link': { link } });
const renamed = { 'a.txt': null, 'b.txt': byRun };

test.each<[string, Files, Files, string, string]>([
  ['the same line', { 'a.txt': byRun }, { 'a.txt': byMe }, 'a.txt', 'mine,run,markers'],
  ['a file added twice', { n: 'run' }, { n: 'me' }, 'n', 'mine,run,markers'],
  ['a file that I deleted', { 'a.txt': byRun }, { 'a.txt': null }, 'a.txt', 'mine,run'],
  ['a file that the run deleted', { 'a.txt': null }, { 'a.txt': byMe }, 'a.txt', 'mine,run'],
  ['a binary file', { bin: '\0run' }, { bin: '\0me' }, 'bin', 'mine,run'],
  ['a link', relinked('bin'), relinked('dir'), 'link', 'mine,run'],
  ['a rename of what I edited', renamed, { 'a.txt': byMe }, 'b.txt', 'mine,run,markers'],
  ['a rename of what I deleted', renamed, { 'a.txt': null }, 'b.txt', 'mine,run'],
  ['a rename of my edit onto my file', renamed, { 'a.txt': lines({ 0: 'me' }), 'b.txt': 'me' }, 'b.txt', 'mine,run'],
  ['a file where I made a folder', { n: 'run' }, { 'n/x': 'me', 'n/y/z': 'me' }, 'n', 'mine,run'],
  ['a folder where I made a file', { 'n/x': 'run', 'n/y': 'run' }, { n: 'me' }, 'n', 'mine,run'],
  ['a folder where I made a link', { 'n/x': 'run' }, { n: { link: 'dir' } }, 'n', 'mine,run'],
  ['a file over a folder that I edited', { dir: null, 'x/../dir': 'run' }, { 'dir/x': 'me' }, 'dir', 'mine,run'],
])('%s is one conflict, in which I can keep mine and later take the run’s', async (_, run, person, path, takes) => {
  const c = await conflicted(run, person);
  expect(await c.conflicts()).toMatchObject([{ path, takes: takes.split(',') }]);
  const changes = (await c.conflicts()).flatMap((conflict) => conflict.changes);
  const before = contentsOf(c.origin);

  expect(await c.accept(await c.choice('mine'))).toMatchObject({ files: ['clean.txt'], kept: [path], left: [] });
  expect(contentsOf(c.origin)).toEqual({ ...before, '/clean.txt': expect.stringMatching(/new$/) });
  expect(await c.accept()).toMatchObject({ written: [], left: [] });

  const again = await c.workspace.conflicts(c.first, await c.now(), { paths: changes });
  await c.accept({ paths: changes, resolutions: again.map(({ seen }) => ({ path, seen, take: 'run' })) });
  expect(contentsOf(c.origin)).toEqual(contentsOf(c.root));
});

test.each<[Files, string]>([
  [{ 'a.txt': byRun }, 'a.txt'],
  [renamed, 'b.txt'],
])('markers hold both sides and the clean edits of each, and are written once', async (run, path) => {
  const c = await conflicted(run, { 'a.txt': byMe });
  expect((await c.conflicts())[0]?.hunks).toMatch(/^@@.*\n-me\n\+run\n/s);
  expect(await c.accept(await c.choice('markers'))).toMatchObject({ marked: [path], files: [path, 'clean.txt'] });
  expect(fs.readdirSync(c.origin)).toEqual(fs.readdirSync(c.root));
  expect(await c.accept()).toMatchObject({ written: [] });
  expect(textAt(c.origin, path)).toBe(MARKED);
});

test('markers keep a byte order mark, CRLF and bytes that are not UTF-8, and UTF-16 gets none', async () => {
  const bytes = (word: string) => Buffer.from(`\xef\xbb\xbfcaf\xe9\r\n${word}\r\n`, 'latin1');
  const c = await conflicted({ n: bytes('run') }, { n: bytes('me') });
  await c.accept(await c.choice('markers'));
  expect(fs.readFileSync(join(c.origin, 'n'))).toEqual(
    bytes('<<<<<<< yours\r\nme\r\n=======\r\nrun\r\n>>>>>>> the run'),
  );
  const wide = await conflicted({ n: Buffer.from('run', 'utf16le') }, { n: Buffer.from('me', 'utf16le') });
  await expect(wide.accept(await wide.choice('markers'))).rejects.toThrow('cannot have markers');
});

test.each<[Take, Files]>([
  ['run', { 'a.txt': lines({ 5: 'me again' }) }],
  ['markers', { 'a.txt': null }],
  ['mine', { 'a.txt': lines({ 0: 'no conflict now' }) }],
])('the choice "%s" lapses when my file changes', async (take, later) => {
  const c = await conflicted({ 'a.txt': byRun }, { 'a.txt': byMe });
  const choice = await c.choice(take);
  put(c.origin, later);
  const before = contentsOf(c.origin);
  await expect(c.accept(choice)).rejects.toMatchObject({ code: 'conflict' });
  expect(contentsOf(c.origin)).toEqual(before);
});

test('a folder in the way is not given up if it has gained a file, or holds a repository', async () => {
  const c = await conflicted({ n: 'run' }, { 'n/x': 'me' });
  const choice = await c.choice('run');
  put(c.origin, { 'n/.git/HEAD': 'me' });
  await expect(c.accept(choice)).rejects.toThrow('You have not seen n as it is now');
  expect(await c.conflicts()).toMatchObject([{ takes: ['mine'] }]);
  await expect(c.accept(await c.choice('run'))).rejects.toThrow('does not replace');
  expect(fs.readdirSync(join(c.origin, 'n'))).toEqual(['.git', 'x']);
});

test('an accept that is cut short is finished with its choices, unless the file has changed since', async () => {
  const c = await conflicted({ 'a.txt': byRun }, { 'a.txt': byMe });
  const accept = async (options: object) => c.workspace.accept(c.first, await c.now(), { message: '', ...options });
  const onWriting = () => expect.unreachable('cut short');
  await expect(accept({ ...(await c.choice('markers')), onWriting })).rejects.toThrow('cut short');
  put(c.origin, { 'a.txt': lines({ 5: 'me again' }) });
  await expect(accept({ isFinishing: true })).rejects.toMatchObject({ code: 'conflict' });
  for (const found of [byMe, MARKED]) {
    put(c.origin, { 'a.txt': found });
    await accept({ isFinishing: true });
    expect(textAt(c.origin, 'a.txt')).toBe(MARKED);
  }
});

test('a line is followed through later edits and renames', async () => {
  const { start } = project({ 'a.txt': lines(), gone: 'x', same: 'y' });
  const run = await start();
  put(run.root, { 'a.txt': null, gone: null, 'b.txt': `new\nnew\n${lines({ 4: 'changed' }).replace('line 9\n', '')}` });
  const places = [
    ...[1, 5, 9, 10, 11].map((line) => ({ path: 'a.txt', line })),
    { path: 'gone', line: 1 },
    { path: 'same', line: 1 },
  ];
  const now = await run.workspace.placesNow(
    places.map((place) => ({ ...place, checkpoint: run.first })),
    await run.now(),
  );
  expect(now.map((place) => Object.values(place).join(' '))).toEqual([
    ...['b.txt 3', 'b.txt 7 line', 'b.txt 11', 'b.txt 11 line', 'b.txt 12'],
    ...['gone 1 file', 'same 1'],
  ]);
});
