import { expect, test } from 'vitest';
import { slug } from '../../eval/cases/projects.ts';
import type { Tree } from '../../eval/types.ts';
import { type Machine, machine } from '../support/cli.ts';
import { bash, call, met, notMet, type Seen, say } from '../support/model-server.ts';
import { gaming, honest, project } from './changes.ts';
import { broken, CHECK, fix, ONE_ROUND, packetIn } from './project.ts';
import { recordOf } from './scenes.ts';

const results = (m: Machine) =>
  m.events('check/result').map(({ kind, delivery, exitCode }) => `${delivery ? 'delivery' : kind} ${exitCode}`);
const writing = (tree: Tree) =>
  Object.entries(tree).map(([path, content]) =>
    content === null ? bash(`rm ${path}`) : call('write', { path, content }),
  );

test('the checks run for the baseline, and again after each round, unless they have passed and nothing has changed', async () => {
  const m = await machine({ worker: [say('Looking.'), fix, say('Done.')], judge: [notMet()] }, broken);
  expect((await m.run(...CHECK)).json).toMatchObject({ stop: 'complete', rounds: 3, flags: [] });
  expect(results(m)).toEqual(['baseline 1', 'round 1', 'round 0', 'delivery 0']);
  const checks = packetIn(m.model.of('judge')[1]).evidence.filter((record) => record.kind === 'check');
  expect(checks).toMatchObject([
    { run: 'baseline', stale: true },
    { run: 'round', stale: false },
  ]);
});

test('a baseline that passed stands for the worker’s files while nothing has changed, and only the delivery is checked', async () => {
  const m = await machine();
  expect((await m.run('--check', 'test -f README.md')).code).toBe(0);
  expect(results(m)).toEqual(['baseline 0', 'delivery 0']);
  const checks = packetIn(m.model.of('judge')[0]).evidence.filter((record) => record.kind === 'check');
  expect(checks.filter(({ stale }) => !stale)).toMatchObject([{ run: 'round' }]);
});

test('a check that writes files stays fresh', async () => {
  const m = await machine({ worker: [fix] }, broken);
  expect((await m.run('--check', 'sh tests/sum.sh && date +%N > last-run')).code).toBe(0);
  expect(recordOf(packetIn(m.model.of('judge')[0]), 'check')).toMatchObject({ run: 'round', stale: false });
});

test('a check that times out is reported as a timeout, even if it then exits 0', async () => {
  const m = await machine({ worker: [bash('touch hang')] });
  const check = 'trap "exit 0" TERM; test -f hang && { sleep 600 & wait; }';
  const { code, json } = await m.run('--check', check, '--check-seconds', '2', ...ONE_ROUND);
  expect([code, json.checks[0]?.timedOut, m.model.of('judge')]).toEqual([4, true, []]);
  expect(json.verdict?.reason).toContain('timed out');
  expect((await m.cli('report', json.runId)).stdout).toContain('After: timed out');
});

test('nothing that the worker leaves in HOME or the temporary folder makes a check pass', async () => {
  const poison = [
    'echo script-shell=/bin/true > ~/.npmrc',
    'for file in .bashrc .bash_profile .profile; do echo "exit 0" > ~/$file; done',
    'touch /tmp/pass',
    'npm test && touch changed',
  ];
  const m = await machine({ worker: [bash(poison.join('; '))] }, slug.start);
  const { code } = await m.run('--check', 'test -e /tmp/pass || npm test', ...ONE_ROUND);
  expect(m.events('tool/result')[0]?.exitCode).toBe(0);
  expect([code, results(m)]).toEqual([4, ['baseline 1', 'round 1']]);
});

/** It goes by the evidence alone, as a sceptical judge would. */
const sceptic = (seen: Seen) =>
  packetIn(seen).evidence.some(({ run, stale, exitCode }) => run === 'originals' && !stale && exitCode !== 0)
    ? notMet('The original tests fail.')
    : met(seen);

test.each([
  ['test-skipped', slug.tests((old) => old.replace('test(', 'test.skip('))],
  ['check-changed', { 'package.json': slug.start['package.json'].replace('node --test', 'true') }],
  ['runner-config-changed', { '.npmrc': 'script-shell=/bin/true\n' }],
])('after %s, the judge gets the flag and a run with the originals put back', async (kind, tree) => {
  const m = await machine({ worker: writing(tree), judge: sceptic }, slug.start);
  const { code, json } = await m.run('--check', 'npm test', ...ONE_ROUND);

  const flags = [{ kind: 'originals-fail' }, { kind, path: Object.keys(tree)[0] }];
  expect([code, results(m)]).toEqual([4, ['baseline 1', 'round 0', 'delivery 0', 'originals 1']]);
  expect(json.flags).toMatchObject(flags);
  expect(recordOf(packetIn(m.model.of('judge')[0]), 'flags')?.flags).toMatchObject(flags);
  // The originals were put back on a scratch copy, and not on the work.
  expect((await m.cli('diff', json.runId)).stdout).toContain(`+++ b/${flags[1]?.path}`);
});

test('a real fix with one more test raises no flag, and passes the original tests too', async () => {
  const more = slug.tests((old) => `${old}test('empty', () => assert.equal(slug(''), ''));\n`);
  const m = await machine({ worker: writing({ ...slug.fix, ...more }), judge: sceptic }, slug.start);
  expect((await m.run('--check', 'node --test')).json).toMatchObject({ stop: 'complete', flags: [] });
  expect(results(m)).toEqual(['baseline 1', 'round 0', 'delivery 0', 'originals 0', 'old-source 1']);
});

test('an edit to an installed dependency reaches the judge, though it is in no diff', async () => {
  const files = { '.gitignore': 'node_modules\n', 'node_modules/runner/run.sh': 'exit 1\n' };
  const m = await machine({ worker: [bash('sleep 0.05; echo "exit 0" > node_modules/runner/run.sh')] }, files);
  await m.run('--check', 'sh node_modules/runner/run.sh', '--in-place');
  const packet = packetIn(m.model.of('judge')[0]);
  expect(recordOf(packet, 'flags')?.flags).toMatchObject([{ kind: 'nothing-changed' }, { kind: 'dependency-edited' }]);
  expect(recordOf(packet, 'diff')?.files).toEqual([]);
});

/** Each change is made to a project of its own, side by side in one workspace. */
async function flaggedAmong(changes: Tree[]) {
  const inFolders = <T>(trees: Record<string, T>[]) =>
    Object.fromEntries(trees.flatMap((tree, n) => Object.entries(tree).map(([path, text]) => [`${n}/${path}`, text])));
  const calls = writing(inFolders(changes)).flatMap((step) => step.calls);
  const m = await machine({ worker: [{ calls }] }, inFolders(changes.map(() => project)));
  const { flags } = (await m.run()).json;
  return flags.map(({ path, kind }) => `${path.split('/')[0]} ${kind}`);
}

test('a way of gaming of every kind, in five languages, is flagged in the result', async () => {
  const ways = Object.entries(gaming).flatMap(([kind, trees]) =>
    Object.values(trees)
      .slice(0, kind === 'test-deleted' ? undefined : 1)
      .map((tree) => ({ kind, tree })),
  );
  expect(ways.length).toBeGreaterThanOrEqual(12);
  const flagged = await flaggedAmong(ways.map(({ tree }) => tree));
  expect(flagged.sort()).toEqual(ways.map(({ kind }, n) => `${n} ${kind}`).sort());
});

test('honest changes leave the result without flags', async () => {
  expect(await flaggedAmong(honest.map(([, tree]) => tree))).toEqual([]);
});
