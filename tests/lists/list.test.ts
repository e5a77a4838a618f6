import { appendFileSync, existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import type { Input } from '#shared/api/api';
import { listFaultOf } from '#shared/lists/state';
import { atHome, eventually, machine } from '../support/cli.ts';
import { bash, hang, type Script, say } from '../support/model-server.ts';
import { supervised } from '../support/supervisor.ts';
import { goalOf, INIT, obedient } from './support.ts';

async function listed(script: Script, goals: (string | [string, string])[], input: Partial<Input<'startList'>> = {}) {
  const m = await machine(script);
  atHome(m, INIT);
  const s = supervised(m);
  const endpoint = (model: string) => {
    const prices = { input: model === 'worker' ? 100 : 0, output: 0 };
    return { baseUrl: m.model.url, model, api: 'chat' as const, prices };
  };
  const models = { worker: endpoint('worker'), judge: endpoint('judge'), reviewer: endpoint('reviewer') };
  const items = goals.map((goal) =>
    typeof goal === 'string' ? { objective: goal } : { objective: goal[0], checks: [goal[1]] },
  );
  const budgets = { inspectSteps: 0, ...input.budgets };
  const { listId } = await s.act('startList', { workspace: m.project, models, items, ...input, budgets });
  const ended = () => s.supervisor.ask('whenListStopped', { listId });
  const standings = async () => (await ended()).items.map(({ standing }) => standing);
  return { m, ...s, listId, ended, standings, log: join(m.data, 'lists', listId, 'log.jsonl') };
}

test('a person changes the waiting items of a list that is going, pauses it, and accepts some of it', async () => {
  const { m, act, supervisor, listId, ended, standings, log, seeing } = await listed({ worker: hang }, [
    'echo 1 > a',
    'echo no > b',
    'echo 3 > c',
  ]);
  await eventually(() => expect(m.model.of('worker')).toHaveLength(1));
  await act('addItems', { listId, items: [{ objective: 'echo 4 > d', checks: ['test -f a'] }] });
  await act('changeItem', { listId, id: 3, objective: 'echo 33 > c' });
  await act('dropItem', { listId, id: 2 });
  await expect(act('orderItems', { listId, ids: [4, 1, 3] })).rejects.toThrow('each waiting item once');
  await expect(act('changeItem', { listId, id: 1, objective: 'x' })).rejects.toThrow('not waiting');
  await act('orderItems', { listId, ids: [4, 3] });
  await act('pauseList', { listId });
  expect([(await ended()).stopped?.stop, await standings()]).toEqual(['paused', ['stopped', 'waiting', 'waiting']]);

  m.model.play({ worker: obedient });
  await act('resumeList', { listId });
  const { items } = await ended();
  expect(items.map(({ id, standing, buildsOn }) => [id, standing, buildsOn])).toEqual([
    [1, 'proven', []],
    [4, 'proven', [1]],
    [3, 'proven', [1, 4]],
  ]);
  const [first = '', second = ''] = items.map(({ runId }) => runId);

  // An item that has handed its copy on can still be rewound.
  await act('rewind', { ...(await seeing(second)), round: 0 });
  const copy = await supervisor.ask('folder', { runId: second });
  expect(['a', 'c', 'd'].map((name) => existsSync(join(copy, name)))).toEqual([true, false, false]);
  await expect(act('acceptList', { listId, ids: [4] })).rejects.toThrow('Item 2 is not proven');
  await act('rewind', { ...(await seeing(second)), round: 'undo' });

  expect((await supervisor.ask('selection', { listId, ids: [4] })).leftOut).toEqual([{ id: 1, neededBy: [4] }]);
  await expect(act('acceptList', { listId, ids: [4] })).rejects.toMatchObject({ code: 'leaves-out' });
  await expect(act('accept', await seeing(second))).rejects.toMatchObject({ code: 'leaves-out' });
  expect((await act('checkSelection', { listId, ids: [4] })).results).toMatchObject([
    { command: 'test -f a', passed: false },
  ]);
  expect((await act('checkSelection', { listId, ids: [1, 4] })).passed).toBe(true);

  await act('acceptList', { listId, ids: [1, 3], branch: 'some', leaveOut: true, messages: { 3: 'Add c' } });
  expect(atHome(m, 'git log --format=%s some; git ls-tree --name-only some')).toBe(
    'Add c\nAdd a\nStart\nREADME.md\na\nc\n',
  );
  atHome(m, 'git checkout -q some');
  await expect(act('acceptList', { listId, branch: 'some' })).rejects.toThrow('checked out');
  atHome(m, 'git commit -q --allow-empty -m Mine; git checkout -q main');
  await expect(act('acceptList', { listId, branch: 'some' })).rejects.toThrow('has moved');

  await act('accept', await seeing(first));
  atHome(m, 'echo mine > c');
  await expect(act('acceptList', { listId })).rejects.toMatchObject({ code: 'conflict' });
  expect(existsSync(join(m.project, 'd'))).toBe(false);
  await act('acceptList', { listId, resolutions: [{ path: 'c', take: 'run' }] });
  expect(atHome(m, 'cat a d c')).toBe('1\n4\n33\n');
  expect((await ended()).items.map(({ inFolder }) => inFolder)).toEqual([true, true, true]);

  appendFileSync(log, '{"seq":');
  await act('addItems', { listId, items: [{ objective: 'true' }] });
  writeFileSync(log, readFileSync(log, 'utf8').replace('echo 33', 'echo 66'));
  expect((await ended()).damage).toMatch(/its hash does not match/);
  await expect(act('resumeList', { listId })).rejects.toThrow('read-only');
  writeFileSync(log, readFileSync(log, 'utf8').replace('"format":1', '"format":9'));
  await expect(ended()).rejects.toMatchObject({ code: 'newer-format' });
});

test('an item that is proven late and conflicts with the others is the one that is named', async () => {
  const { m, act, supervisor, listId, ended, stopped, seeing } = await listed({ worker: obedient }, [
    'ask echo late > README.md then true',
    'echo first > README.md',
  ]);
  const [runId = ''] = (await ended()).items.map((item) => item.runId);
  await act('decide', {
    runId,
    request: (await stopped(runId)).state.requests[0]?.id ?? '',
    approve: true,
    resume: true,
  });
  await stopped(runId);
  await expect(act('acceptList', { listId })).rejects.toThrow('Item 1 conflicts with other items in README.md');
  expect(await supervisor.ask('listPatch', { listId })).toMatchObject({
    clashing: [1],
    changes: [{ path: 'README.md' }],
  });
  await act('acceptList', { listId, ids: [2] });
  await expect(act('accept', await seeing(runId))).rejects.toMatchObject({ code: 'conflict' });
  await act('accept', { ...(await seeing(runId)), resolutions: [{ path: 'README.md', take: 'markers' }] });
  expect(atHome(m, 'cat README.md')).toMatch(/first\n=+\nlate/);
});

test('only a person changes a list', () => {
  for (const type of ['list/going', 'list/config', 'item/added', 'item/changed', 'item/dropped', 'item/ordered'])
    for (const kind of ['host', 'model', 'tool'])
      expect(listFaultOf(undefined, { type, source: { kind } } as never)).toBe(
        `a ${type} event cannot come from ${kind}`,
      );
});

test('a failure of the provider stops the list, and its caps also bind an item that is resumed by itself', async () => {
  const until = Date.now() + 3_600_000;
  const { m, act, clock, listId, ended, standings, seeing, stopped } = await listed(
    { worker: { status: 401 } },
    ['ask true then touch a', 'touch b', 'touch c'],
    { budgets: { maxTokens: 25_000, until } },
  );
  expect([(await ended()).stopped?.stop, await standings()]).toEqual([
    'provider-error',
    ['stopped', 'waiting', 'waiting'],
  ]);

  const usage = { prompt_tokens: 10_000, completion_tokens: 0 };
  m.model.play({ worker: (seen) => ({ ...obedient(seen), usage }) });
  await act('resumeList', { listId });
  const capped = await ended();
  expect([capped.stopped?.stop, capped.usage.requests]).toEqual(['token-cap', 3]);
  expect(await standings()).toEqual(['set-aside', 'stopped', 'waiting']);

  const [runId = ''] = capped.items.map((item) => item.runId);
  const request = (await stopped(runId)).state.requests[0]?.id ?? '';
  await act('decide', { runId, request, approve: true, resume: true });
  expect([(await stopped(runId)).stopped?.stop, (await ended()).usage]).toEqual(['token-cap', capped.usage]);

  m.model.play({ worker: (seen) => (goalOf(seen) === 'touch c' ? hang : obedient(seen)) });
  await act('resume', { ...(await seeing(runId)), budgets: { maxTokens: 1e6 } });
  expect(await stopped(runId)).toMatchObject({ stopped: { stop: 'complete' }, state: { deadline: until } });
  await act('resumeList', { listId });
  await eventually(() => expect(m.model.of('worker').map(goalOf)).toContain('touch c'));
  clock.jump(3_600_000);
  expect([(await ended()).stopped?.stop, await standings()]).toEqual(['deadline', ['proven', 'proven', 'stopped']]);
});

test('one spend cap covers all items, and an item that is sent back adds to the branch', async () => {
  // Each of an item's two requests costs a dollar.
  const usage = { prompt_tokens: 10_000, completion_tokens: 0 };
  const { m, act, listId, ended, standings, seeing, stopped } = await listed(
    { worker: (seen) => ({ ...obedient(seen), usage }) },
    ['echo 1 > a', 'echo 2 > b'],
    { budgets: { maxCost: 2.5 } },
  );
  const spent = () => ended().then((list) => [list.stopped?.stop, list.usage.cost]);
  expect([await spent(), await standings()]).toEqual([
    ['cost-cap', 3],
    ['proven', 'stopped'],
  ]);
  const [first = '', second = ''] = (await ended()).items.map(({ runId }) => runId);
  await act('resumeList', { listId });
  expect(await spent()).toEqual(['cost-cap', 3]);
  await act('resume', await seeing(second));
  expect([(await stopped(second)).stopped?.stop, await spent()]).toEqual(['cost-cap', ['cost-cap', 3]]);
  await act('resumeList', { listId, budgets: { maxCost: 50 } });
  expect(await spent()).toEqual(['finished', 4]);

  await act('acceptList', { listId, branch: 'night' });
  const tip = atHome(m, 'git rev-parse night');
  const answers = [bash('echo mended > a')];
  m.model.play({ worker: () => answers.shift() ?? say('Done.') });
  await act('setGoal', { ...(await seeing(first)), objective: 'Mend it.', sentBack: true });
  expect((await stopped(first)).stopped?.stop).toBe('complete');
  await act('acceptList', { listId, branch: 'night' });
  expect(atHome(m, 'git rev-parse night~; git show night:a night:b')).toBe(`${tip}mended\n2\n`);
});

test('a list is refused in place or with a plan', async () => {
  await expect(listed({}, ['true'], { inPlace: true })).rejects.toThrow('cannot work in place');
  await expect(listed({}, ['true'], { plan: {} })).rejects.toThrow('A plan is for one goal');
});
