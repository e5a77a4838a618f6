import { expect, test } from 'vitest';
import { eventually, machine } from '../support/cli.ts';
import { bash, call, hang, met, notMet, packetOf, type Seen, say } from '../support/model-server.ts';
import { supervised } from '../support/supervisor.ts';

const update = (seen: Seen, action: string, more: object = {}) =>
  call('update_goal', { ...seen.goal, action, ...more });

test('a message in the middle of a round joins it, after the step in flight, and its authority ends with the round', async () => {
  const m = await machine({ judge: notMet() });
  const { act, start, seeing, stopped } = supervised(m);
  m.model.play({
    worker: [
      async () => {
        await act('send', { ...(await seeing(runId)), text: 'Make it two rounds.' });
        return say('Done.');
      },
      (seen) => update(seen, 'edit', { max_rounds: 2 }),
      say('Edited.'),
      (seen) => update(seen, 'edit', { max_rounds: 9 }),
    ],
  });
  const runId: string = await start();
  expect((await stopped(runId)).stopped?.stop).toBe('round-cap');
  expect(
    m.model
      .of('worker')[1]
      ?.messages.slice(-2)
      .map(({ content }) => content),
  ).toEqual(['Done.', 'The person writes:\nMake it two rounds.']);
  expect(
    m.events('goal/call').map(({ stamps, refused }) => [stamps.human, stamps.round?.round, refused?.code]),
  ).toEqual([
    [true, 1, undefined],
    [false, 2, 'NEEDS_HUMAN'],
  ]);
});

test("after a person edits the goal, the old round's message authorises nothing", async () => {
  const m = await machine();
  const { act, start, seeing, stopped } = supervised(m);
  m.model.play({
    worker: [
      async (seen) => {
        await act('editGoal', { ...(await seeing(runId)), objective: 'Do the harder task.' });
        return update(seen, 'complete', { revision: 2 });
      },
    ],
  });
  const runId: string = await start({ checks: ['true'] });
  await stopped(runId);
  expect(m.events('goal/call')[0]?.refused?.code).toBe('NO_AUTHORITY');
  expect(m.model.of('worker')[1]?.last).toContain('Do the harder task.');
});

test('a verdict is dropped if the objective changed while the judge thought', async () => {
  const m = await machine();
  const { act, start, seeing, stopped } = supervised(m);
  m.model.play({
    judge: [
      async (seen) => {
        await act('editGoal', { ...(await seeing(runId)), objective: 'Do more.' });
        return met(seen);
      },
      notMet(),
    ],
  });
  const runId: string = await start({ checks: ['true'], maxRounds: 1 });
  expect((await stopped(runId)).stopped?.stop).toBe('round-cap');
  expect(m.events('goal/verdict').map(({ verdict }) => verdict)).toEqual(['NOT_MET']);
  expect(m.model.of('judge')[1]?.last).toContain('Do more.');
});

test('of two writers that hold one revision, one fails', async () => {
  const m = await machine();
  const { act, start, seeing, stopped } = supervised(m);
  const runId = await start({ checks: ['false'], maxRounds: 1 });
  await stopped(runId);
  const seen = await seeing(runId);
  const results = await Promise.allSettled(['A', 'B'].map((objective) => act('editGoal', { ...seen, objective })));
  expect(results).toMatchObject([{ status: 'fulfilled' }, { status: 'rejected', reason: { code: 'stale-revision' } }]);
  expect((await stopped(runId)).state.goal?.objective).toBe('A');
});

test('pause ends the command in flight, sends no further request, and resume finishes the same round', async () => {
  const calls = ['echo started; sleep 600', 'echo never'].map((command) => ({ name: 'bash', args: { command } }));
  const m = await machine({ worker: [{ calls }] });
  const { act, start, seeing, stopped, supervisor } = supervised(m);
  let output = '';
  supervisor.subscribe((each) => {
    if (each.kind === 'output') output += each.delta;
  });
  const runId = await start({ checks: ['true'], maxRounds: 1 });
  await eventually(() => expect(output).toContain('started'));
  await act('pause', { runId });
  expect(await stopped(runId)).toMatchObject({
    armed: false,
    stopped: { stop: 'paused' },
    state: { goal: { phase: 'paused' } },
  });
  expect(m.model.requests).toHaveLength(1);
  expect(m.events('tool/result')[1]?.status).toBe('not-run');

  await act('resume', await seeing(runId));
  expect((await stopped(runId)).stopped?.stop).toBe('complete');
  const rounds = m
    .log()
    .flatMap((event) =>
      event.type === 'message' && event.source.kind === 'goal-round' ? [[event.source, event.data.continuation]] : [],
    );
  expect(rounds).toMatchObject([
    [{ round: 1, revision: 1 }, undefined],
    [{ round: 1, revision: 3 }, true],
  ]);
});

test('a plain message to a paused run is answered, and does not resume the goal', async () => {
  const m = await machine({ worker: [hang, say('About half.')] });
  const { act, start, seeing, stopped } = supervised(m);
  const runId = await start();
  await eventually(() => expect(m.model.requests).toHaveLength(1));
  await act('send', { ...(await seeing(runId)), text: '/goal pause' });
  await act('send', { ...(await seeing(runId)), text: 'How far did you get?' });
  expect(await stopped(runId)).toMatchObject({
    stopped: { stop: 'idle', detail: 'About half.' },
    state: { stage: 'working', goal: { phase: 'paused' } },
  });
  expect(m.model.of('judge')).toEqual([]);
});

test('a person can mark a goal done while it works', async () => {
  const m = await machine({ worker: hang });
  const { act, start, seeing, stopped } = supervised(m);
  const runId = await start();
  await eventually(() => expect(m.model.requests).toHaveLength(1));
  await act('markDone', await seeing(runId));
  await stopped(runId);
  expect((await m.json('show', runId)).json).toMatchObject({ stop: 'complete', proof: 'marked done by you' });
});

test("a follow-up goal's evidence starts afresh", async () => {
  const m = await machine({ worker: [bash('echo proof-of-the-first')] });
  const { act, start, seeing, stopped } = supervised(m);
  const runId = await start();
  const { seq } = (await stopped(runId)).state;
  m.model.play({ worker: [bash('echo proof-of-the-second')] });
  await act('setGoal', { ...(await seeing(runId)), objective: 'Do the next task.' });
  expect((await stopped(runId)).state).toMatchObject({
    rounds: 1,
    goal: { phase: 'complete', objective: 'Do the next task.' },
  });
  const judged = m.model.of('judge')[1] as Seen;
  expect(judged.last).not.toContain('proof-of-the-first');
  expect(Math.min(...packetOf(judged).evidence.map((record) => record.seq))).toBeGreaterThan(seq);
});

test('a resume sets a follow-up goal with terms of its own, and changes nothing if it is refused', async () => {
  const m = await machine({ judge: [notMet()] });
  const { act, seeing, start, stopped } = supervised(m);
  const runId = await start({ checks: ['true'], setup: 'true', maxRounds: 1 });
  await stopped(runId);
  const message = '/goal Write notes, in at most 2 rounds.';
  const next = { message, checks: ['ls', 'ls'], setup: '', maxRounds: 5, budgets: { maxSteps: 9 } };
  const before = m.log();
  await expect(act('resume', { ...(await seeing(runId)), ...next })).rejects.toThrow('unfinished goal');
  expect(m.log()).toEqual(before);

  await act('markDone', await seeing(runId));
  await act('resume', { ...(await seeing(runId)), ...next });
  const { goal, config } = (await stopped(runId)).state;
  expect([goal?.checks, goal?.setup, goal?.maxRounds, config.budgets.maxSteps]).toEqual([['ls'], undefined, 5, 9]);
});
