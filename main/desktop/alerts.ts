import { Notification } from 'electron';
import type { Api } from '#shared/api/api';
import { systemClock } from '#shared/base/clock';
import type { Health } from '#shared/domain/boundary';
import type { Settings } from '#shared/domain/settings';
import { isQuiet, notificationOf } from '../alerts/alert.ts';
import { takeOver } from '../alerts/handover.ts';
import { deliver, failureWords, postOutcome } from '../alerts/webhook.ts';
import type { Board } from './board.ts';
import { assetPath, showWindow } from './window.ts';

const SHOW_WITHIN_MS = 3000;
/** Quiet hours also end when the person changes them, or the clock is put forward. */
const LOOK_EVERY_MS = 2000;

const notification = (words: { title: string; body: string }) =>
  new Notification({ ...words, icon: assetPath('icon.png') });

/**
 * One notification for each stop that the person did not make themselves. All that it can do is open the run, so an
 * outdated one approves nothing.
 */
export function announceStops(api: Api, board: Board, dataDir: string): () => void {
  // A notification that nothing refers to is collected, and its click is lost.
  const latest = new Map<string, { shown: Notification; held: AbortController }>();

  function withdraw(runId: string): void {
    latest.get(runId)?.held.abort();
    latest.get(runId)?.shown.close();
    latest.delete(runId);
  }

  async function announce(runId: string, reading: Promise<unknown>): Promise<void> {
    await reading.catch(console.error);
    const run = board.run(runId);
    if (!run?.stopped) return;
    deliver(api, run, systemClock).then((failure) => failure && console.error(failure));

    withdraw(runId);
    const shown = notification(notificationOf(run));
    const held = new AbortController();
    latest.set(runId, { shown, held });
    shown.on('click', () => showWindow(`run/${runId}`));
    while (!held.signal.aborted && (await isQuiet(api)))
      await systemClock.sleepUntil(Date.now() + LOOK_EVERY_MS, held.signal);
    if (!held.signal.aborted) shown.show();
  }

  board.onChange((changed, removed) => {
    for (const runId of removed) withdraw(runId);
    for (const run of changed) if (run.status !== 'stopped' || run.discarded) withdraw(run.runId);
  });
  const unsubscribe = api.subscribe((update) => {
    if (update.kind === 'stopped' && !update.byPerson) announce(update.runId, board.flush()).catch(console.error);
  });
  const release = takeOver(dataDir, (runId) => announce(runId, board.refresh()).catch(console.error));
  // Once the app has gone, a click on one would do nothing.
  return () => {
    unsubscribe();
    release();
    for (const runId of latest.keys()) withdraw(runId);
  };
}

async function testNotification(): Promise<Health> {
  const test = notification({ title: 'Nightjar', body: 'You will get a notification like this when a run stops.' });
  const ok = await new Promise<boolean>((resolve) => {
    test.on('show', () => resolve(true));
    test.on('failed', () => resolve(false));
    setTimeout(resolve, SHOW_WITHIN_MS, false);
    test.show();
  });
  const detail = ok
    ? 'The system took a test notification. If you did not see it, check Do Not Disturb.'
    : 'Notifications do not show on this system. The tray and the home screen still say what needs you.';
  return { name: 'Notifications', ok, detail };
}

/** Sends a real one of each. */
export async function testAlerts(webhook: Settings['webhook']): Promise<Health[]> {
  const shown = await testNotification();
  if (!webhook) return [shown];
  const test = { runId: 'test', project: 'settings', stop: 'test', status: 'A test', rounds: 0, tokens: 0, cost: null };
  const posted = await postOutcome(webhook, test).then(
    () => ({ ok: true, detail: 'The webhook took a test message.' }),
    (error) => ({ ok: false, detail: failureWords(error) }),
  );
  return [shown, { name: 'Webhook', ...posted }];
}
