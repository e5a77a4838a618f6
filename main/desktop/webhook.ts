import { unescape as decode } from 'node:querystring';
import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from '#shared/base/errors';
import type { Webhook } from '#shared/domain/settings';

const TIMEOUT_MS = 10_000;
const PAUSES_MS = [0, 5_000, 60_000, 600_000];

/** All that leaves the machine. It holds nothing that a model or a command wrote, and nothing that could act on a run. */
interface Announcement {
  runId: string;
  project: string;
  stop: string;
  status: string;
  rounds: number;
  tokens: number;
  cost: number | null;
}

function requestFor(format: Webhook['format'], outcome: Announcement): { type: string; body: string } {
  const text = `Nightjar: ${outcome.status} in ${outcome.project}`;
  if (format === 'ntfy') return { type: 'text/plain; charset=utf-8', body: text };
  // In Slack's markup, angle brackets make mentions and links.
  const json = format === 'slack' ? { text: escapeMarkup(text), mrkdwn: false } : { version: 1, text, ...outcome };
  return { type: 'application/json', body: JSON.stringify(json) };
}

export const escapeMarkup = (text: string): string =>
  text.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;');

export async function postOutcome({ url, format }: Webhook, outcome: Announcement): Promise<void> {
  const { type, body } = requestFor(format, outcome);
  // Fetch refuses an address that holds a password, with an error that repeats it.
  const { origin, pathname, search, username, password } = new URL(url);
  const login = (username || password) && Buffer.from(decode(`${username}:${password}`)).toString('base64');
  const response = await fetch(origin + pathname + search, {
    method: 'POST',
    headers: { 'content-type': type, ...(login && { authorization: `Basic ${login}` }) },
    body,
    redirect: 'error',
    signal: AbortSignal.timeout(TIMEOUT_MS),
  });
  await response.body?.cancel();
  if (!response.ok) throw new Error(`It answered with status ${response.status}.`);
}

export async function deliver(webhook: Webhook, outcome: Announcement): Promise<void> {
  for (const pause of PAUSES_MS) {
    await sleep(pause);
    try {
      return await postOutcome(webhook, outcome);
    } catch (error) {
      console.error(`The webhook failed: ${messageOf(error)}`);
    }
  }
}
