import { existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { proofOf } from '#shared/log/proof';
import { eventually, machine, writeFiles } from '../support/cli.ts';
import { bash, hang, say } from '../support/model-server.ts';
import { supervised } from '../support/supervisor.ts';

test('a check that looks outside the workspace is run again once the worker could have changed what it sees', async () => {
  const m = await machine();
  const out = join(m.home, 'out');
  writeFiles(out, { needed: '' });
  m.model.play({ worker: [bash(`rm ${out}/needed`), say('Done.'), bash(`touch ${out}/needed`)] });
  expect((await m.run('--check', `test -f ${out}/needed`, ...m.profile({ write: [out] }))).json).toMatchObject({
    stop: 'complete',
    rounds: 2,
  });
});

test('a later check cannot undo what an earlier one passed on', async () => {
  const m = await machine(
    { worker: [bash('echo ok > f; echo "echo bad > f" > build.sh')] },
    { f: 'old\n', 'build.sh': 'true\n' },
  );
  const { json } = await m.run('--check', 'grep -q ok f', '--check', 'sh build.sh', '--max-rounds', '1');
  expect([json.stop, m.model.of('judge').length]).toEqual(['round-cap', 0]);
});

test("the person's message is read, and its work checked, before a verdict that was due", async () => {
  const m = await machine({ judge: say('{}') });
  const { runId } = (await m.run('--check', 'test -e README.md', '--max-rounds', '1')).json;
  m.model.play({ worker: [bash('rm README.md')], judge: [] });
  expect((await m.json('resume', runId, '--message', 'Wait, remove the README too.')).json).toMatchObject({
    stop: 'round-cap',
    phase: 'paused',
  });
});

test('a rewound goal is not called complete, keeps its copy, runs setup again, and every rewind can be undone', async () => {
  const m = await machine({ worker: [bash('echo 1 > n'), say('One.'), bash('echo 2 > n')] });
  const { runId } = (await m.run('--setup', 'echo made > lib', '--check', 'grep -q 2 n')).json;
  const added = async () => (await m.cli('diff', runId)).stdout.match(/^\+\w+$/gm);

  expect((await m.json('rewind', runId, '1')).json).toMatchObject({
    stop: 'idle',
    proof: 'changed since it was judged',
  });
  expect((await m.json('accept', runId)).json).toMatchObject({ freed: false });
  await m.cli('rewind', runId, '0');
  expect(await added()).toBeNull();
  expect((await m.cli('rewind', runId, 'undo')).stdout).toContain('The rewind is undone.');
  expect((await m.json('rewind', runId, 'undo')).json).toMatchObject({ stop: 'complete' });
  expect(await added()).toEqual(['+made', '+2']);
});

test('setup runs again after a rewind to the start', async () => {
  const m = await machine();
  const { runId } = (await m.run('--setup', 'touch lib', '--check', 'test -e lib -a -e work', '--max-rounds', '1'))
    .json;
  await m.cli('rewind', runId, '0');
  m.model.play({ worker: [bash('touch work')] });
  expect((await m.json('resume', runId, '--max-rounds', '2')).json.stop).toBe('complete');
});

test('running the checks again can take the proof away, takes no other command meanwhile, and can be paused', async () => {
  const m = await machine({}, { '.gitignore': 'ok\nslow\n', ok: '' });
  const { act, seeing, start, stopped } = supervised(m);
  const runId = await start({ inPlace: true, checks: ['test -e ok && if test -e slow; then sleep 600; fi'] });
  await stopped(runId);

  writeFileSync(join(m.project, 'slow'), '');
  const rechecking = act('recheck', await seeing(runId));
  await eventually(() => expect(m.events('run/started')).toHaveLength(2));
  await expect(act('send', { ...(await seeing(runId)), text: 'Hello?' })).rejects.toThrow('checks are running');
  await act('pause', { runId });
  await rechecking;
  expect((await stopped(runId)).stopped?.stop).toBe('complete');

  rmSync(join(m.project, 'ok'));
  await act('recheck', await seeing(runId));
  const { state, stopped: end } = await stopped(runId);
  expect([end?.stop, proofOf(state)]).toEqual(['idle', 'failing']);
});

test('a grant that was used does not return when the end of the log is lost', async () => {
  const m = await machine();
  const file = join(m.home, 'once.txt');
  m.model.play({ worker: [bash(`echo x >> ${file}`, { needs: { write: [file] } })] });
  const { runId } = (await m.run('--check', 'true')).json;
  await m.cli('approve', runId);
  const approved = readFileSync(m.logFile());
  await m.cli('resume', runId);
  writeFileSync(m.logFile(), approved);
  expect((await m.cli('show', runId)).stdout).toContain('end of the log is missing');
  expect((await m.json('resume', runId)).json.repairs).toEqual([expect.stringContaining('end of the log is missing')]);
  expect(readFileSync(file, 'utf8')).toBe('x\n');
});

test('a mistyped check and a mistyped model can be mended on resume', async () => {
  const m = await machine({ summary: { status: 404, error: { code: 'model_not_found', message: 'No such model' } } });
  const { runId } = (await m.run('--check', 'ture', '--judge-model', 'jugde')).json;
  expect((await m.json('resume', runId, '--check', 'true')).json.stop).toBe('judge-error');
  expect((await m.json('resume', runId, '--judge-model', 'judge')).json).toMatchObject({
    stop: 'complete',
    goal: { checks: ['true'] },
  });
});

test('runs that work in place take turns in a folder', async () => {
  const m = await machine({ worker: [hang, bash('touch second')] });
  const { act, start, stopped, supervisor } = supervised(m);
  const first = await start({ inPlace: true });
  await eventually(() => expect(m.model.requests).toHaveLength(1));
  const second = await start({ inPlace: true });
  await eventually(async () =>
    expect((await supervisor.ask('view', { runId: second })).live?.doing).toContain('another run'),
  );
  await act('pause', { runId: first });
  expect([(await stopped(second)).stopped?.stop, existsSync(join(m.project, 'second'))]).toEqual(['complete', true]);
});
