import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { summaryOf } from '#shared/api/view';
import { standingOf } from '#shared/words/standing';
import { eventually, machine } from '../support/cli.ts';
import { bash, hang, notMet, say } from '../support/model-server.ts';
import { supervised } from '../support/supervisor.ts';

test('queries give plain JSON and log nothing, and recovery logs the files and flags that a crash left', async () => {
  const m = await machine({ worker: [bash('echo work > made.txt; rm a.test.js'), hang] });
  writeFileSync(join(m.project, 'a.test.js'), "test('a', () => assert(1));\n");
  const { child, done } = m.start('run', ...m.flags());
  await eventually(() => expect(m.model.requests).toHaveLength(2));
  child.kill('SIGKILL');
  await done;
  const { supervisor, act, seeing } = supervised(m);
  const [{ runId }] = (await supervisor.ask('runs', {})) as [{ runId: string }];
  const log = () => readFileSync(join(m.data, 'runs', runId, 'log.jsonl'), 'utf8');
  const before = log();

  for (const name of ['view', 'changes', 'patchBytes', 'beyondDiff', 'onlyInCopy', 'report', 'verify'] as const) {
    const answer = await supervisor.ask(name, { runId });
    expect(JSON.parse(JSON.stringify(answer))).toEqual(answer);
  }
  expect(log()).toBe(before);

  await supervisor.recover(runId);
  expect(await supervisor.ask('patch', { runId, maxBytes: 1000 })).toContain('+work');
  expect(await supervisor.ask('patch', { runId, maxBytes: 10 })).toBeNull();
  expect(await supervisor.ask('report', { runId })).toContain('Test deleted');

  // What was shown is what counts as reviewed.
  const { head: checkpoint } = (await supervisor.ask('view', { runId })).state;
  writeFileSync(join(await supervisor.ask('folder', { runId }), 'later.txt'), 'unseen');
  await expect(act('accept', { ...(await seeing(runId)), checkpoint })).rejects.toThrow(/later\.txt/);
});

test('the CLI names the same next step as the window, and it gets the run going', async () => {
  const m = await machine({ worker: () => say('Done.'), judge: notMet() });
  const { runId } = (await m.run('--max-rounds', '1')).json;
  const { supervisor, act, seeing, stopped } = supervised(m);
  const { words, next } = standingOf(summaryOf(await supervisor.ask('view', { runId })));
  expect([words, next]).toMatchObject(['Out of rounds', { action: 'resume', change: { maxRounds: 11 } }]);
  expect((await m.cli('show', runId)).stdout).toContain(`Next: nightjar resume ${runId} --max-rounds 11`);
  await act('resume', { ...(await seeing(runId)), ...(next?.action === 'resume' && next.change) });
  expect((await stopped(runId)).state.rounds).toBeGreaterThan(1);
});
