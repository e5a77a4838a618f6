import { expect, test } from 'vitest';
import { eventually, machine } from '../support/cli.ts';
import { bash, hang, type Seen, say } from '../support/model-server.ts';
import { supervised } from '../support/supervisor.ts';

test('runs take turns under the limit, and a parked run frees its place', async () => {
  let release = () => {};
  const held = new Promise<void>((resolve) => {
    release = resolve;
  });
  const worker = ({ body }: Seen) =>
    body.includes('First') ? held.then(() => bash('true', { needs: { hosts: ['example.org:443'] } })) : say('Done.');
  const m = await machine({ worker });
  const { act, start, stopped, supervisor } = supervised(m);
  await act('savePreferences', { concurrency: 1 });
  const [first, second] = [
    await start({ objective: 'First.' }),
    await start({ objective: 'Second.', checks: ['true'] }),
  ];
  await eventually(() => expect(m.model.requests).toHaveLength(1));
  expect((await supervisor.ask('view', { runId: second })).status).toBe('queued');
  release();
  expect([(await stopped(first)).stopped?.stop, (await stopped(second)).stopped?.stop]).toEqual(['parked', 'complete']);
});

test('a run waits for its start time, and its night is counted from then', async () => {
  const m = await machine();
  const { clock, start, stopped, supervisor } = supervised(m);
  const startAt = clock.now() + 20 * 3600_000;
  const runId = await start({ startAt, checks: ['true'] });
  expect(await supervisor.ask('view', { runId })).toMatchObject({
    status: 'queued',
    state: { deadline: startAt + 12 * 3600_000 },
  });
  clock.jump(20 * 3600_000);
  expect((await stopped(runId)).stopped?.stop).toBe('complete');
});

test('after a restart the queue waits for the person', async () => {
  const m = await machine({ worker: hang });
  const before = supervised(m);
  await before.act('savePreferences', { concurrency: 1 });
  await before.start();
  await before.start();
  await eventually(() => expect(m.model.requests).toHaveLength(1));
  await before.supervisor.shutdown();

  const { supervisor } = supervised(m);
  expect((await supervisor.ask('runs', {})).map(({ stopped }) => stopped?.stop)).toEqual([
    'interrupted',
    'interrupted',
  ]);
  expect([await supervisor.ask('driving', {}), m.model.requests.length]).toEqual([[], 1]);
});
