import { Notification } from 'electron';
import type { Api } from '#shared/api/api';
import type { RunSummary } from '#shared/api/view';
import { systemClock } from '#shared/base/clock';
import { messageOf } from '#shared/base/errors';
import { nextTime } from '#shared/base/time';
import type { Health } from '#shared/domain/boundary';
import type { Settings } from '#shared/domain/settings';
import { folderName, standingOf } from '#shared/words/standing';
import type { Board } from './board.ts';
import { deliver, escapeMarkup, postOutcome } from './webhook.ts';
import { assetPath, showWindow } from './window.ts';

const SHOW_WITHIN_MS = 3000;

/** When the quiet hours end, or now if they are not on. */
function quietUntil(hours: Settings['quietHours'], now: number): number {
  if (!hours) return now;
  const end = nextTime(hours.to, now);
  return end < nextTime(hours.from, now) ? end : now;
}

function notification(title: string, text: string): Notification {
  // Linux's notification servers read the body as markup.
  const body = process.platform === 'linux' ? escapeMarkup(text) : text;
  return new Notification({ title, body, icon: assetPath('icon.png') });
}

/** One notification for each stop. All that it can do is open the run, so an outdated one approves nothing. */
export function announceStops(api: Api, board: Board): () => void {
  // A notification that nothing refers to is collected, and its click is lost.
  const latest = new Map<string, { shown: Notification; held: AbortController }>();

  function withdraw(runId: string): void {
    latest.get(runId)?.held.abort();
    latest.get(runId)?.shown.close();
    latest.delete(runId);
  }

  async function announce(run: RunSummary, stop: string): Promise<void> {
    const { runId, origin, title, rounds, usage } = run;
    const { quietHours, webhook } = await api.ask('settings', {});
    const project = folderName(origin);
    const status = standingOf(run).words;
    if (webhook) deliver(webhook, { runId, project, stop, status, rounds, tokens: usage.tokens, cost: usage.cost });

    withdraw(runId);
    const shown = notification(`${status} · ${project}`, title);
    const held = new AbortController();
    latest.set(runId, { shown, held });
    shown.on('click', () => showWindow(`run/${runId}`));
    await systemClock.sleepUntil(quietUntil(quietHours, Date.now()), held.signal);
    if (!held.signal.aborted) shown.show();
  }

  board.onChange((changed, removed) => {
    for (const runId of removed) withdraw(runId);
    for (const run of changed) if (run.status !== 'stopped' || run.discarded) withdraw(run.runId);
  });
  const unsubscribe = api.subscribe(async (update) => {
    if (update.kind !== 'stopped') return;
    await board.flush();
    const run = board.run(update.runId);
    if (run?.stopped) await announce(run, run.stopped.stop).catch(console.error);
  });
  // Once the app has gone, a click on one would do nothing.
  return () => {
    unsubscribe();
    for (const runId of latest.keys()) withdraw(runId);
  };
}

async function testNotification(): Promise<Health> {
  const test = notification('Nightjar', 'You will get a notification like this when a run stops.');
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
    (error: Error) => ({ ok: false, detail: `The webhook failed. ${messageOf(error.cause ?? error)}` }),
  );
  return [shown, { name: 'Webhook', ...posted }];
}
