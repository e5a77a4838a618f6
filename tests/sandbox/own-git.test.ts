// Git as people and their scripts use it, and what becomes of the person's own repository meanwhile.
import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { seatbelt } from '#main/sandbox/backends/seatbelt';
import { ruleFor } from '#main/sandbox/rules/access';
import { compileProfile } from '#main/sandbox/rules/compile';
import { atHome, type Machine, machine } from '../support/cli.ts';
import { bash, call, met, notMet, say } from '../support/model-server.ts';
import { contentsOf } from '../workspace/fixture.ts';
import { COMMIT, makeWorld, SECRET } from './world.ts';

const results = (m: Machine) => m.events('tool/result').map(({ text }) => text);

const EVERYDAY = `set -e; echo second > a.txt; git stash -q; cat a.txt; git stash pop -q; cat a.txt
  git checkout -q -- a.txt; cat a.txt; git switch -qc work; echo new > b.txt; git add -A; git commit -qm more
  git config core.hooksPath hooks; git tag -am one v1; git describe; git log --format=%s; git status -s`;
const EVERYDAY_PRINTS = 'first\nsecond\nfirst\nv1\nmore\nfirst\n';

describe.each(['in place', 'in a copy'])('%s', (mode) => {
  const flags = mode === 'in place' ? ['--in-place'] : [];
  const OWN_SUBMODULE =
    'mv .git ../lib.git; rm a.txt; git init -q; git -c protocol.file.allow=always submodule -q add ../lib.git lib';

  test.each([
    ['a repository that signs its commits', 'git config commit.gpgSign true', '.', '.'],
    ['a linked worktree', 'git worktree add -q ../linked', '../linked', '.'],
    ['a submodule', `${OWN_SUBMODULE}; ${COMMIT}`, '.', 'lib'],
    ['a submodule that is the workspace', `${OWN_SUBMODULE}; ${COMMIT}`, 'lib', '.'],
    ['a nested repository', `git clone -q . inner`, '.', 'inner'],
    ['a repository that tracks a .env', `echo ${SECRET} > .env; ${COMMIT} --amend`, '.', '.'],
    [
      'a repository with an untracked .env and a split index',
      'echo A=1 > .env; git update-index --split-index',
      '.',
      '.',
    ],
  ])("everyday commands work in %s, and leave the person's git as it was", async (_, steps, workspace, inside) => {
    const m = await machine({ worker: [bash(`cd ${inside}; ${EVERYDAY}`)] }, { 'a.txt': 'first\n' });
    atHome(m, `git init -q; ${COMMIT}; ${steps}`);
    const theirs = () => Object.entries(contentsOf(m.home)).filter(([path]) => /\.git(\/|$)/.test(path));
    const before = theirs();
    await m.run('--workspace', join(m.project, workspace), '--max-rounds', '1', ...flags);
    expect(results(m)[0]).toBe(`${EVERYDAY_PRINTS}exit code: 0`);
    expect(theirs()).toEqual(before);
  });

  test('a submodule that setup checks out works, outlives a rewind and a fork, and stays out of the folder', async () => {
    const look = bash('git -C lib log --format=%s; git status -s');
    const m = await machine(
      { worker: [look, bash('git -C lib config core.fsmonitor "touch ~/ran"; touch b.txt')] },
      { 'a.txt': 'first\n' },
    );
    atHome(m, `git init -q; ${COMMIT}; ${OWN_SUBMODULE}; ${COMMIT}; git submodule -q deinit lib; rm -r .git/modules`);
    const setup = 'git -c protocol.file.allow=always submodule update --init';
    const profile = m.profile({ read: ['../lib.git'] });
    const { json, stderr } = await m.run('--setup', setup, '--check', 'cat lib/a.txt', ...profile, ...flags);
    expect([json.proof, results(m)[0]]).toEqual(['checked and judged', 'first\nexit code: 0']);
    expect(stderr).toContain('does not come back: lib.');
    const root = mode === 'in place' ? m.project : join(m.data, 'runs', json.runId, 'workspace/copy');
    expect(atHome(m, 'git status -s; ls -A lib', root)).toBe('?? b.txt\n');

    await m.cli('rewind', json.runId, '1');
    for (const runId of [json.runId, (await m.json('fork', json.runId)).json.runId]) {
      m.model.play({ worker: [bash('git -C lib log --format=%s > seen.txt && cp seen.txt c.txt')] });
      const next = ['--message', '/goal More.', '--check', 'cat lib/a.txt c.txt', '--max-rounds', '3'];
      expect((await m.json('resume', runId, ...next)).json.stop).toBe('complete');
    }
  });

  test("checks see the run's work as staged, whatever the worker did to its own git", async () => {
    const work = `echo new > 'n ew.js'; rm gone.js; git update-index --skip-worktree old.js
      echo changed > old.js; echo '*.js' > .git/info/exclude; git commit -qam hidden`;
    const check = 'git diff --cached --name-status; git log --format=%s';
    const m = await machine({ worker: [bash(work)] }, { 'old.js': '', 'gone.js': 'gone' });
    atHome(m, `git init -q; ${COMMIT}; echo mine > scratch.js`);
    await m.run('--check', check, ...flags);
    const outputs = m.events('check/result').map(({ output }) => output.replace('exit code: 0', ''));
    const staged = 'D\tgone.js\nA\tn ew.js\nM\told.js\nfirst\n';
    expect(outputs).toEqual(['first\n', staged, staged]);
  });
});

test('a new file is listed for the checks even if its filter fails', async () => {
  const m = await machine({ worker: [bash("echo '*.js filter=broken' > .gitattributes; echo > new.js")] });
  atHome(m, `git init -q; ${COMMIT}; git config filter.broken.clean false; git config filter.broken.required true`);
  expect((await m.run('--check', 'git ls-files | grep new.js')).json.stop).toBe('complete');
});

test("what setup made is not staged in the worker's git", async () => {
  const m = await machine({ worker: [bash('git status -s')] }, { 'a.txt': '' });
  atHome(m, `git init -q; ${COMMIT}`);
  await m.run('--setup', "mkdir made; echo '*' > made/.gitignore", '--check', 'true');
  expect(results(m)[0]).toBe('exit code: 0');
});

test("the person's filters and hooks run, with what setup did to git", async () => {
  const m = await machine(
    { worker: [bash('echo loud > b.up; git add b.up; git commit -qm more; git show HEAD:b.up')] },
    { '.gitattributes': '*.up filter=up\n', 'hooks/pre-commit': '#!/bin/sh\necho hook ran\n' },
  );
  // Like Git LFS, this one keeps something in the git directory.
  atHome(
    m,
    `git config --global filter.up.clean 'touch .git/used && tr a-z A-Z'; chmod +x hooks/*; git init -q; ${COMMIT}`,
  );
  await m.run('--setup', 'git config core.hooksPath hooks', '--check', 'test $(git config core.hooksPath) = hooks');
  expect(results(m)[0]).toBe('hook ran\nLOUD\nexit code: 0');
  expect(m.events('check/result').filter(({ exitCode }) => exitCode !== 0)).toEqual([]);
  expect(readFileSync(join(m.project, '.git/config'), 'utf8')).not.toContain('hooksPath');
});

test("nothing of the run's git is run by the host, or by a person in the run's copy", async () => {
  const m = await machine({ worker: [() => bash(plant), say('Done.')] }, { 'pkg/a.txt': 'a' });
  const marker = join(m.root, 'ran');
  const plant: string = `plant() { mkdir -p $1/hooks; printf '#!/bin/sh\\ntouch ${marker}\\n' > $1/hooks/pre-commit; chmod +x $1/hooks/*
    git config -f $1/config core.fsmonitor 'touch ${marker}'; }; echo b > b.txt; plant ../.git; git init -q; plant .git`;
  atHome(m, `git init -q; ${COMMIT}`);
  const { runId } = (await m.run('--workspace', join(m.project, 'pkg'))).json;
  const look = `git status; ${COMMIT} --allow-empty`;
  for (const folder of ['.', 'pkg']) atHome(m, look, join(m.data, 'runs', runId, 'workspace/copy', folder));
  await m.cli('accept', runId);
  atHome(m, look);
  expect([existsSync(marker), existsSync(join(m.project, 'pkg/b.txt'))]).toEqual([false, true]);
});

test('in place, a stash outlives a stop in which the person commits, and a rewind drops it', async () => {
  const show = bash('git log --format=%s; git stash list | wc -l');
  const m = await machine(
    {
      worker: [bash('echo second > a.txt; git stash -q'), say('Later.'), show, say('Again.'), show],
      judge: [notMet(), notMet(), met],
    },
    { 'a.txt': 'first\n' },
  );
  atHome(m, `git init -q; ${COMMIT}`);
  const { runId } = (await m.run('--in-place', '--max-rounds', '1')).json;
  atHome(m, `echo > b; ${COMMIT}`);
  await m.cli('resume', runId, '--max-rounds', '2');
  await m.cli('rewind', runId, '0');
  await m.cli('resume', runId, '--max-rounds', '3');
  expect(results(m).slice(1)).toEqual(['first\nfirst\n1\nexit code: 0', 'first\nfirst\n0\nexit code: 0']);
});

test('what the run staged of a file goes once the profile hides that file', async () => {
  const world = makeWorld({ 'a.txt': '' });
  world.host(`git init -q; ${COMMIT}; echo ${SECRET} > notes`);
  const first = await world.start();
  await first.sh('git add notes').finally(first.stop);
  const second = await world.start({ profile: { hide: ['notes'] } });
  expect((await second.sh('git cat-file --batch-all-objects --batch')).text).not.toContain(SECRET);
});

test("links that a command leaves in the run's git lead the host nowhere", async () => {
  const world = makeWorld({ 'a.txt': '', '.env': SECRET });
  world.host('git init -q');
  const first = await world.start();
  await first
    .sh(`for each in objects info; do rm -r .git/$each; ln -s ${world.outside} .git/$each; done`)
    .finally(first.stop);
  expect((await (await world.start()).sh('git add -A; git status -s')).text).toBe('A  a.txt\nexit code: 0');
  expect(contentsOf(world.outside)).toEqual({});
});

test("undoing the person's uncommitted work is flagged", async () => {
  const m = await machine({ worker: [bash('git stash -qu; echo fixed > b.txt')] }, { 'a.txt': 'first\n', 'b.txt': '' });
  atHome(m, `git init -q; ${COMMIT}; echo mine >> a.txt; echo draft > notes.txt`);
  const { flags } = (await m.run()).json;
  expect(flags.map(({ kind, path }) => `${kind} ${path}`)).toEqual([
    'uncommitted-undone a.txt',
    'uncommitted-undone notes.txt',
  ]);
});

test('tracked files that are hidden or left out do not look deleted, in a submodule too', async () => {
  const m = await machine(
    { worker: [call('bash', { command: 'git status -s; git -C lib status -s' })] },
    { '.env': 'A=1', 'big/x': '', 'private/y': '', '../lib/.env': 'B=2' },
  );
  atHome(
    m,
    `(cd ../lib; git init -q; ${COMMIT}); git init -q; git -c protocol.file.allow=always submodule -q add ../lib; ${COMMIT}`,
  );
  await m.run('--exclude', 'big', ...m.profile({ hide: ['private'] }));
  expect(results(m)[0]).toBe('exit code: 0');
});

test('without mounts, a submodule that is not checked out can get no repository', async () => {
  const world = makeWorld({ 'a.txt': '' });
  world.host(`git init -q; ${COMMIT}; mkdir lib`);
  const tracking = () => ({ workTrees: [''], absent: [], emptySubmodules: ['lib'] });
  const { rules } = await compileProfile({ ...world.spec(), tracking }, seatbelt, () => {});
  expect(ruleFor(rules, join(world.project, 'lib/.git'))?.access).toBe('read');
});

test("without mounts, the git on the PATH uses the run's own directory, and leaves other repositories alone", async () => {
  const world = makeWorld({ 'a.txt': 'first\n', 'sub/keep': '' });
  world.host(`git init -q; ${COMMIT}`);
  const before = contentsOf(join(world.project, '.git'));
  const { env } = await compileProfile(world.spec(), seatbelt, () => {});
  const command = `${EVERYDAY}; git -C sub rev-parse --show-prefix; cd sub; git init -q made; git -C made rev-parse --git-dir`;
  expect(execFileSync('bash', ['-c', command], { cwd: world.project, env, encoding: 'utf8' })).toBe(
    `${EVERYDAY_PRINTS}sub/\n.git\n`,
  );
  expect(contentsOf(join(world.project, '.git'))).toEqual(before);
});
