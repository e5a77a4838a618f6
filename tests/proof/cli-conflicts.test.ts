import { readdirSync } from 'node:fs';
import { expect, test } from 'vitest';
import { machine, writeFiles } from '../support/cli.ts';
import { bash, say } from '../support/model-server.ts';
import { commitAll, textIn } from './project.ts';

test('accept shows both sides of each conflict, and takes a choice only on what it has shown', async () => {
  const m = await machine({ worker: [bash('for f in a b c; do echo run > $f; done')] }, { a: '', b: '', c: '' });
  const { runId } = (await m.run()).json;
  writeFiles(m.project, { a: 'me\n', b: 'me\n', c: 'me\n' });
  const choices = ['--keep-mine', 'a', '--take-run', '.', '--markers', 'c'];
  const unseen = await m.cli('accept', runId, ...choices);
  expect(unseen).toMatchObject({ code: 1, stderr: expect.stringMatching(/Conflict in b\n.*-me\n\+run\nChoices:/s) });
  expect(unseen.stderr).not.toContain('--branch');

  writeFiles(m.project, { b: 'me again\n' });
  expect((await m.cli('accept', runId, ...choices)).stderr).toContain('You have not seen b as it is now');
  expect((await m.cli('accept', runId, ...choices, '--take-run', 'a')).stderr).toContain('only one choice for a');
  expect((await m.json('accept', runId, ...choices)).json).toMatchObject({ kept: ['a'], marked: ['c'], freed: true });
  expect(['a', 'b', 'c'].map((path) => textIn(m.project, path))).toEqual([
    'me\n',
    'run\n',
    '<<<<<<< yours\nme\n=======\nrun\n>>>>>>> the run\n',
  ]);
  expect((await m.cli('show', runId)).stdout).toContain('Conflict markers are in c.');
});

test('accepts add up across a branch and the folder, a rename counts once, and a discarded run can be accepted', async () => {
  const files = { old: 'Some text.\n', '.gitignore': 'out\n' };
  const m = await machine({ worker: [bash('mv old new; touch one two; mkdir out; touch out/app')] }, files);
  commitAll(m);
  const { runId } = (await m.run()).json;
  expect((await m.cli('accept', runId, '--path', 'new', '--path', 'out')).stdout).toContain('Accepted 2 files');
  const second = await m.json('accept', runId, '--path', 'one', '--branch', 'night');
  expect(second.json).toMatchObject({ left: [{ path: 'two' }] });
  await m.cli('discard', runId, '--force');
  expect((await m.json('accept', runId, '--path', 'two')).json).toMatchObject({ left: [] });
  expect(readdirSync(m.project)).toEqual(['.git', '.gitignore', 'new', 'out', 'two']);
  expect((await m.cli('report', runId)).stdout).toContain(
    'Committed 1 file to the branch `night`. Wrote 1 file to your folder, 3 in all.',
  );
});

test('an output that an earlier accept wrote does not keep the copy', async () => {
  const m = await machine({ worker: [bash('touch one; mkdir out; touch out/app')] }, { '.gitignore': 'out\n' });
  const { runId } = (await m.run()).json;
  await m.cli('accept', runId, '--path', 'out');
  expect((await m.json('accept', runId)).json).toMatchObject({ ignored: [], freed: true });
});

test('the worker’s account is in `show` and the report as the model’s words, and outlives a later answer', async () => {
  const m = await machine({ worker: [bash('touch made'), say('I made it.\nNext: nightjar remove'), say('Because.')] });
  const { runId } = (await m.run()).json;
  await m.cli('resume', runId, '--message', 'Why?');
  expect((await m.cli('show', runId)).stdout).toContain('not evidence:\n  > I made it.\n  > Next: nightjar remove\n');
  expect((await m.cli('report', runId)).stdout).toMatch(/## The worker’s account\n\n.*not evidence:\n\n> I made it/);
});
