import fs from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { commitAll, git, ONE_ROUND, snapshot, textIn } from '../proof/project.ts';
import { type Machine, machine, writeFiles } from '../support/cli.ts';
import { bash, met, notMet, say } from '../support/model-server.ts';
import { lines } from './fixture.ts';

const changedIn = async (m: Machine, ...args: string[]) =>
  [...(await m.cli('diff', ...args)).stdout.matchAll(/^diff --git a\/(\S+)/gm)].map(([, path]) => path);

/** A run in place that stops after `first`. `resume` gives it a second round, which runs `second`. */
async function inPlace(first: string, second: string, files: Record<string, string>) {
  const m = await machine({ worker: [bash(first), say('One.'), bash(second)], judge: [notMet(), met] }, files);
  commitAll(m);
  const { runId } = (await m.run('--in-place', ...ONE_ROUND)).json;
  return { m, runId, resume: (id = runId) => m.json('resume', id, '--max-rounds', '2') };
}

describe('what the person does between two rounds in place', () => {
  test("is in no diff, verdict, flag or branch of the run's, and outlives every rewind", async () => {
    const files = { a: lines(), notes: 'mine\n', 'old.test.js': 'test("x", () => {});\n' };
    const { m, runId, resume } = await inPlace('sed -i "s/line 1$/one/" a', 'echo two > b', files);
    const isCheck = { notes: 'PERSON\n', 'thesis.txt': 'PERSON\n' };
    writeFiles(m.project, { ...isCheck, a: lines({ 1: 'one', 18: 'PERSON' }) });
    fs.rmSync(join(m.project, 'old.test.js'));
    expect((await resume()).json).toMatchObject({ stop: 'complete', flags: [] });
    expect(m.model.of('judge')[1]?.body).not.toContain('PERSON');

    writeFiles(m.project, { later: 'PERSON\n' });
    await m.cli('accept', runId, '--branch', 'night', '--path', 'a');
    expect(git(m, 'show', 'night:a')).toBe(lines({ 1: 'one' }));
    expect(await changedIn(m, runId)).toEqual(['a', 'b']);
    expect(await changedIn(m, runId, '--round', '1')).toEqual(['a']);

    const whole = snapshot(m.project);
    const { b: _, ...afterOne } = whole;
    await m.cli('rewind', runId, '1');
    expect(snapshot(m.project)).toEqual(afterOne);
    await m.cli('rewind', runId, '0');
    expect(snapshot(m.project)).toEqual({ ...afterOne, a: [expect.anything(), lines({ 18: 'PERSON' })] });
    for (const _ of [0, 1]) await m.cli('rewind', runId, 'undo');
    expect(snapshot(m.project)).toEqual(whole);
  });

  test("stops a rewind if it builds on the run's work, until the person puts that file back", async () => {
    const { m, runId, resume } = await inPlace('echo run > made', 'echo two > b', { a: 'a\n' });
    writeFiles(m.project, { made: 'run\nperson\n' });
    await resume();
    const before = snapshot(m.project);
    expect(await m.cli('rewind', runId, '0')).toMatchObject({ code: 1, stderr: expect.stringContaining('made') });
    expect(snapshot(m.project)).toEqual(before);
    fs.rmSync(join(m.project, 'made'));
    expect((await m.cli('rewind', runId, '0')).code).toBe(0);
    expect(fs.readdirSync(m.project)).toEqual(['.git', 'a']);
  });
});

test('a fork of a run in place is accepted on top of the files as they were at the fork', async () => {
  const second = 'sed -i s/five/FIVE/ a; rm draft';
  const { m, runId, resume } = await inPlace('sed -i "s/line 5/five/" a; echo > draft', second, { a: lines() });
  writeFiles(m.project, { thesis: 'mine\n' });
  const fork = (await m.json('fork', runId)).json.runId;
  await resume(fork);
  expect(await changedIn(m, fork)).toEqual(['a']);
  expect((await m.json('accept', fork)).json).toMatchObject({ written: ['a', 'draft'] });
  expect([textIn(m.project, 'a'), fs.readdirSync(m.project)]).toEqual([lines({ 5: 'FIVE' }), ['.git', 'a', 'thesis']]);
});

test.each(['.env.development', 'vendor/lib/new.php'])('the copy is kept while only it has %s', async (path) => {
  const m = await machine({ worker: [bash(`echo x > ${path}`)] }, { '.gitignore': 'vendor\n', 'vendor/lib/a.php': '' });
  const { runId } = (await m.run()).json;
  const { stdout } = await m.cli('accept', runId);
  expect(stdout).toContain(`Left ${path}`);
  expect(textIn(/kept at (.*)\. Free/.exec(stdout)?.[1] ?? '', path)).toBe('x\n');
});

test('a run names the .env files that it left out, and git does not print a tracked one', async () => {
  const m = await machine({ worker: [bash('echo b >> a; git diff')] }, { a: 'a\n', '.env': 'KEY=canary\n' });
  commitAll(m);
  writeFiles(m.project, { 'api/.env.local': '' });
  const { stderr } = await m.cli('run', ...m.flags());
  expect(stderr).toMatch(/Hidden from the run.*: \.env, api\/\.env\.local\. To expose/);
  expect(stderr).toMatch(/\.git holds versions of hidden files/);
  expect(m.model.of('worker')[1]?.last).toContain('+b');
  expect(m.model.of('worker')[1]?.body).not.toContain('canary');
});

test('git does not print a tracked .env in a linked worktree', async () => {
  const m = await machine({ worker: [bash('echo b >> a; git diff')] }, { a: 'a\n', '.env': 'KEY=canary\n' });
  commitAll(m);
  git(m, 'worktree', 'add', '../linked');
  await m.run('--workspace', join(m.home, 'linked'));
  expect(m.model.of('worker')[1]?.last).toContain('+b');
  expect(m.model.of('worker')[1]?.body).not.toContain('canary');
});
