// What git can print of hidden files, in real repositories with made-up secrets.
import { execFileSync } from 'node:child_process';
import { chmodSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { seatbelt } from '#main/sandbox/backends/seatbelt';
import { openObjectStore } from '#main/sandbox/history/object-store';
import { compileProfile } from '#main/sandbox/rules/compile';
import { machine } from '../support/cli.ts';
import { bash, met, notMet, say } from '../support/model-server.ts';
import { contentsOf } from '../workspace/fixture.ts';
import { makeWorld, SECRET, type StartOptions, type World } from './world.ts';

const HELPERS = `export GIT_AUTHOR_NAME=Test GIT_AUTHOR_EMAIL=test@example.org GIT_COMMITTER_NAME=Test GIT_COMMITTER_EMAIL=test@example.org
  commit() { git add -A; git commit -qm work; }; secret() { mkdir -p "$(dirname "$1")"; echo "KEY=${SECRET} $1" > "$1"; }`;
const EVERY_OBJECT = 'git cat-file --batch-all-objects --batch | tr -d "\\0"';
const NOTE = 'Nightjar hides this file.';

function repository(steps: string, init = ''): World {
  const world = makeWorld({ 'a.txt': 'first\n' });
  world.host(`${HELPERS}; git init -q ${init}; commit; ${steps}`);
  return world;
}

async function printed(world: World, command: string, options?: StartOptions): Promise<string> {
  const box = await world.start(options);
  const result = await box.sh(`set -eo pipefail; ${command}`).finally(box.stop);
  expect(result.exitCode, result.text).toBe(0);
  return result.text;
}

/** The arguments of each git that the host runs from now on. */
function watchGit(world: World): () => string {
  const calls = world.put(join(world.outside, 'calls'), '');
  world.put(join(world.outside, 'git'), `#!/bin/sh\necho "$*" >> ${calls}\nexec /usr/bin/git "$@"\n`, 0o755);
  vi.stubEnv('PATH', `${world.outside}:${process.env.PATH}`);
  onTestFinished(() => void vi.unstubAllEnvs());
  return () => readFileSync(calls, 'utf8');
}

describe.each(['in place', 'in a copy'])('%s', (mode) => {
  const placed = (world: World) => (mode === 'in place' ? {} : { workspace: world.copy() });

  test.each([
    ['is tracked', 'secret .env; commit'],
    ['was removed, and packed', 'secret api/.env.local; commit; git rm -rq api; commit; git gc -q'],
    ['is only staged', 'secret .env; git add .env; echo other > .env'],
    ['is staged in a split index', 'secret .env; git add .env; git update-index --split-index; rm .env'],
    ['was staged, unstaged and deleted', 'secret .env; git add .env; git rm -qf .env'],
    ['was staged, unstaged and packed', 'secret .env; git add .env; git rm -qf .env; git gc -q --cruft'],
    ['is in a stash', 'secret .ENV~; git stash -qu'],
    ['is in a stash that was dropped', 'secret .env; git stash -qu; git stash drop -q'],
    ['was amended away', 'secret "#.env#"; echo > b; commit; git rm -q "#.env#"; git commit -q --amend -m again'],
    ['is staged in another worktree', 'git worktree add -q ../other; cd ../other; secret .env; git add .env'],
  ])('no object shows a .env that %s, and git works', async (_, steps) => {
    const world = repository(steps);
    expect(world.host(EVERY_OBJECT)).toContain(SECRET);
    const before = contentsOf(join(world.project, '.git'));
    const command = `echo second >> a.txt; git status -s; git diff a.txt; git blame -s a.txt; git log -p --all --reflog; ${EVERY_OBJECT}`;
    const text = await printed(world, command, placed(world));
    expect(text).not.toContain(SECRET);
    expect(text).toMatch(RegExp(` M a.txt.*\\+second.*\\+first.*${NOTE}`, 's'));
    expect(contentsOf(join(world.project, '.git'))).toEqual(before);
  });

  test('submodules, nested and bare repositories are covered, in an ignored folder too', async () => {
    const world = repository(`git init -q ../lib; (cd ../lib; secret .env; commit)
      git -c protocol.file.allow=always submodule -q add ../lib; echo ignored > .gitignore; commit
      git clone -q ../lib ignored/nested; git clone -q --bare ../lib ignored/bare.git`);
    const command = 'for each in lib ignored/nested ignored/bare.git; do git -C $each log -p; done';
    const text = await printed(world, command, placed(world));
    expect(text).not.toContain(SECRET);
    expect(text.split(NOTE)).toHaveLength(4);
  });

  test('what the profile hides is hidden at that path alone, committed or staged', async () => {
    const world = repository(`secret 私/deep/one; secret key.pem; mkdir -p src/私; echo old > src/私/two; commit
      git rm -rq 私 src; commit; secret 私/staged; git add 私`);
    const text = await printed(world, EVERY_OBJECT, { ...placed(world), profile: { hide: ['私', 'key.pem'] } });
    expect(text).not.toContain(SECRET);
    expect(text).toContain('old\n');
  });
});

test.each([
  ['SHA-256', 'secret .env; commit; git gc -q', '--object-format=sha256'],
  [
    'shallow',
    'secret .env; commit; git clone -q --depth 1 "file://$PWD" ../clone; rm -rf .git; mv ../clone/.git .',
    '',
  ],
  ['sparse', 'secret api/.env; commit; git sparse-checkout set --sparse-index other', ''],
])('a %s repository is covered', async (_, steps, init) => {
  const text = await printed(repository(steps, init), 'git log -p', { profile: { hide: ['private'] } });
  expect(text).not.toContain(SECRET);
  expect(text).toContain(NOTE);
});

test("a linked worktree's history is covered", async () => {
  const world = repository('secret .env; commit; git rm -q .env; commit; git worktree add -q ../linked');
  const linked = join(world.home, 'linked');
  expect(await printed(world, 'git log -p', { workspace: { origin: linked, root: linked } })).toContain(`+${NOTE}`);
});

test('a submodule that the profile hides has no objects', async () => {
  const world = repository(`git init -q ../lib; (cd ../lib; secret plain; commit)
    git -c protocol.file.allow=always submodule -q add ../lib; commit`);
  const oid = world.host('git -C lib rev-parse :plain').trim();
  const listing = `find .git /nightjar/git -name ${oid.slice(2)} 2>/dev/null || true`;
  expect(await printed(world, listing, { profile: { hide: ['lib'] } })).toBe('exit code: 0');
});

test('a template stays readable, though it is stored as a change to a hidden file', async () => {
  const world = repository(`seq 500 > .env.example; secret .env; seq 500 >> .env; commit; git gc -q
    git rm -q .env.example; commit`);
  const text = await printed(world, `git show HEAD~:.env.example | wc -l; ${EVERY_OBJECT}`);
  expect(text).toMatch(/^ *500\n/);
  expect(text).not.toContain(SECRET);
});

test.each([
  ['is the same as its template', 'echo KEY= | tee .env > .env.example; commit', {}],
  ['has only older templates', 'echo A=1 > .env.example; commit; echo A=2 > .env.example; commit', {}],
  ['was empty', ': > .env; commit; git rm -q .env; commit', {}],
  ['is a folder', 'secret .env/bin/python; commit', {}],
  ['the profile exposes', 'secret .env; commit', { read: ['.env'] }],
])('nothing is changed for a .env that %s', async (_, steps, profile) => {
  const world = repository(steps);
  expect(await printed(world, 'git fsck; git log -p', { profile })).not.toContain(NOTE);
  expect(world.advice).toEqual([]);
});

test("git's other copies of a hidden file's text are hidden", async () => {
  const world = repository('secret .env; git add .env; GIT_EDITOR="sed -i 1s/^/work/" git commit -qv');
  world.put(join(world.project, '.git/lfs/objects/copy'), SECRET);
  expect(world.text('.git/COMMIT_EDITMSG')).toContain(SECRET);
  // If they could not be read, `! grep -r` would pass whatever it found.
  const command = `git status; cp -r .git /tmp/copy; grep -r ${SECRET} .git || test $? = 1`;
  expect(await printed(world, command)).not.toContain(SECRET);
});

test('the files that macOS puts beside packs on other disks are no packs', async () => {
  const world = repository('git gc -q; cd .git/objects/pack; for each in pack-*; do echo > ._$each; done');
  expect(await printed(world, 'git log -p')).toContain('+first');
});

describe('a clone that borrows objects', () => {
  const steps = 'mv .git ../lender.git; git clone -qsn ../lender.git ../clone; mv ../clone/.git .; secret .env; commit';

  test('keeps them if the profile opens the lender', async () => {
    const world = repository(steps);
    const text = await printed(world, 'git log -p', { profile: { read: ['~/lender.git'] } });
    expect(text).toMatch(RegExp(`\\+${NOTE}.*\\+first`, 's'));
    expect(world.advice.join()).not.toContain('borrows');
  });

  test('is named, with the remedy, if the lender is hidden', async () => {
    const world = repository(steps);
    await printed(world, 'true');
    expect(world.advice.join()).toMatch(/borrows objects from .*lender\.git.*git repack/);
  });
});

test('in a sparse index, files outside the checkout do not look deleted', async () => {
  const { project, run, model } = await machine({ worker: [bash('git status -s')] }, { 'api/a.txt': 'first' });
  const steps = 'git init -q; secret .env; commit; git sparse-checkout set --sparse-index other';
  execFileSync('bash', ['-ec', `${HELPERS}; ${steps}`], { cwd: project });
  await run();
  expect(model.of('worker')[1]?.last).toBe('exit code: 0');
});

test('what the person commits between two boundaries is there, without its secrets', async () => {
  const world = repository('true');
  const { signal } = new AbortController();
  await printed(world, 'git log', { signal });
  for (const name of ['one', 'two']) {
    world.host(`${HELPERS}; secret ${name}/.env; echo ${name} > b; commit`);
    const text = await printed(world, 'git log -p', { signal });
    expect(text).toContain(`+${name}`);
    expect(text).not.toContain(SECRET);
  }
});

test('in place, a repository that the run made stays its own', async () => {
  const world = makeWorld();
  await printed(world, `${HELPERS}; git init -q made; cd made; echo fixture > .env; commit`);
  expect(await printed(world, 'git -C made show HEAD:.env; rm -r made')).toContain('fixture');
});

test('a command cannot get a hidden blob shown by staging it under another name', async () => {
  const world = repository('git init -q nested; cd nested; secret .env; commit');
  await printed(world, 'cd nested; git update-index --add --cacheinfo "100644,$(git rev-parse :.env),plain" || true');
  expect(await printed(world, `cd nested; ${EVERY_OBJECT}`)).not.toContain(SECRET);
});

test('a path that is hidden in one repository stays visible in another', async () => {
  const world = repository('echo outer > data; commit; git init -q nested; cd nested; secret data; commit');
  const text = await printed(world, 'git log -p; git -C nested log -p', { profile: { hide: ['nested/data'] } });
  expect(text).toMatch(RegExp(`\\+outer.*\\+${NOTE}`, 's'));
});

test('the host does not follow alternates or links into another repository', async () => {
  const world = repository(`git init -q ../other; (cd ../other; secret plain; commit; git gc -q); secret .env; commit
    git clone -q . nested; echo "$HOME/other/.git/objects" > .git/objects/info/alternates
    ln -s ~/other/.git/objects/pack/* nested/.git/objects/pack`);
  expect(await printed(world, `${EVERY_OBJECT}; cd nested; ${EVERY_OBJECT}`)).not.toContain(SECRET);
  expect(world.advice.join()).toMatch(/nested.\.git in the sandbox.*holds a link/);
});

test('a repository that cannot be searched shows no objects, and the person is told why', async () => {
  const world = repository(
    'secret .env; commit; git gc -q; for each in .git/objects/pack/*.idx; do rm -f $each; echo > $each; done',
  );
  expect(await printed(world, EVERY_OBJECT)).toBe('exit code: 0');
  expect(world.advice.join()).toMatch(/all of its objects are hidden: pack-\w+\.idx is damaged/);
});

test('a history with no hidden file is read once, and later runs start no git', async () => {
  const world = repository('echo KEY= > .env.example; commit; git gc -q; echo > b; commit; secret .env');
  const calls = watchGit(world);
  await printed(world, 'true');
  const first = calls();
  expect(first).toContain('cat-file');
  await printed(world, 'true', { workspace: world.copy(), stateDir: join(world.dataDir, 'runs/later') });
  expect(calls()).toBe(first);
});

test('without mounts, git finds the stand-in when every file of its objects seems to be missing', async () => {
  const world = repository('secret .env; commit; git gc -q; echo second > b; commit');
  const { rules, env } = await compileProfile(world.spec(), seatbelt, () => {});
  expect(rules).toContainEqual({ path: join(world.project, '.git/objects'), access: 'none', why: 'history' });
  // This plays Seatbelt's part.
  const command = 'find .git/objects -type f -delete; git status -s 2>&1 && git log -p 2>&1';
  const text = execFileSync('bash', ['-c', command], { cwd: world.project, env, encoding: 'utf8' });
  expect(text).toMatch(RegExp(`^commit .*\\+second.*\\+${NOTE}.*\\+first`, 's'));
  expect(text).not.toMatch(/error|warning/);
});

test("a damaged pack's index gives ids or an error that names it", () => {
  const world = repository('git gc -q');
  const file = join(world.project, world.host('ls .git/objects/pack/*.idx').trim());
  const whole = readFileSync(file);
  chmodSync(file, 0o600);
  const damage = fc.tuple(fc.nat(whole.length), fc.array(fc.tuple(fc.nat(whole.length - 1), fc.nat(255))));
  const property = fc.property(damage, ([cut, changes]) => {
    const bytes = Buffer.from(whole);
    for (const [at, value] of changes) bytes[at] = value;
    writeFileSync(file, bytes.subarray(0, cut % 2 ? cut : undefined));
    const [pack] = openObjectStore(join(world.project, '.git')).parts;
    try {
      for (const oid of pack?.oids() ?? []) expect([oid.length, typeof pack?.has(oid)]).toEqual([40, 'boolean']);
    } catch (error) {
      expect(String(error)).toMatch(/\.idx is (damaged|cut short)/);
    }
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
});

test.each([[[]], [['--in-place']]])('neither the worker nor a check reads a secret through git (%j)', async (flags) => {
  const show = `git show HEAD:.env; git log -p; ${EVERY_OBJECT}`;
  const { project, run, model } = await machine({ worker: [bash(show)] });
  const steps = 'git init -q; secret .env; commit';
  execFileSync('bash', ['-ec', `${HELPERS}; ${steps}`], { cwd: project });
  await run('--check', show, ...flags);
  expect(model.of('worker')[1]?.last).toContain(NOTE);
  expect(model.requests.map(({ body }) => body).join()).not.toContain(SECRET);
});

test('a file that was unstaged is recognised by its content, in a private copy too', async () => {
  const { project, run, model } = await machine({ worker: [bash(EVERY_OBJECT)] }, { '.env': `key: ${SECRET}` });
  execFileSync('bash', ['-ec', 'git init -q; git add .env; git rm -q --cached .env'], { cwd: project });
  await run();
  expect(model.of('worker')[1]?.last).toContain(NOTE);
});

test('a fork keeps the secret, and a profile that exposes the file brings it back to git', async () => {
  const show = bash('git log -p');
  const m = await machine({ worker: [say('One.'), show, say('Two.'), show], judge: [notMet(), notMet(), met] });
  execFileSync('bash', ['-ec', `${HELPERS}; git init -q; secret .env; commit`], { cwd: m.project });
  const { runId } = (await m.json('fork', (await m.run('--max-rounds', '1')).json.runId)).json;
  await m.json('resume', runId, '--max-rounds', '2');
  await m.json('resume', runId, '--max-rounds', '3', ...m.profile({ read: ['.env'] }));
  expect(m.events('tool/result', runId)).toMatchObject(
    [NOTE, SECRET].map((text) => ({ text: expect.stringContaining(text) })),
  );
});
