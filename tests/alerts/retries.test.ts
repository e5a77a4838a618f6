import { expect, test } from 'vitest';
import { deliver } from '#main/alerts/webhook';
import { summaryOf } from '#shared/api/view';
import { webhook } from '../e2e/projects.ts';
import { machine, writeFiles } from '../support/cli.ts';
import { bash } from '../support/model-server.ts';
import { supervised } from '../support/supervisor.ts';

test('a webhook is tried four times in eleven minutes, until it answers or is removed', async () => {
  const { supervisor, act, start, stopped } = supervised(await machine());
  const run = summaryOf(await stopped(await start()));
  async function tried(statuses: number[], meanwhile?: () => Promise<unknown>) {
    const phone = await webhook(...statuses);
    await act('savePreferences', { webhook: phone.setting });
    let now = 0;
    async function sleepUntil(time: number): Promise<void> {
      if (time > 0) await meanwhile?.();
      now = time;
    }
    const failure = await deliver(supervisor, run, { now: () => now, sleepUntil });
    return [phone.stops().length, now / 1000, failure];
  }
  expect(await tried([])).toEqual([1, 0, undefined]);
  expect(await tried([503, 0])).toEqual([3, 65, undefined]);
  expect(await tried([0, 429, 500, 502])).toEqual([4, 665, 'The webhook failed. It answered with status 502.']);
  expect(await tried([500, 500], () => act('savePreferences', { webhook: null }))).toEqual([1, 5, undefined]);
});

test('the CLI tries the webhook again before it exits, and posts nothing for a command that runs nothing', async () => {
  const phone = await webhook(0);
  const m = await machine({ worker: [bash('true', { needs: { hosts: ['127.0.0.2:9'] } })] });
  writeFiles(m.data, { 'settings.json': JSON.stringify({ webhook: phone.setting }) });
  const { code, json } = await m.run();
  expect([code, phone.stops()]).toEqual([3, ['parked', 'parked']]);
  await m.cli('deny', json.runId);
  await m.cli('resume', json.runId);
  expect(phone.stops()).toEqual(['parked', 'parked', 'complete']);
});
