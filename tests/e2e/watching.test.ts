import { cpSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { type Answer, bash, say } from '../support/model-server.ts';
import { desk, held, see } from './desk.ts';

/** One reply with many calls. */
const echoes = (word: string, length: number): Answer => ({
  calls: Array.from({ length }, (_, index) => ({ name: 'bash', args: { command: `echo ${word} ${index}.` } })),
});

test('Activity stands still while one reads back, and a filtered Timeline keeps up with the run', async () => {
  const [second, third, end] = [held(echoes('second', 60)), held(bash('exit 7')), held(say('That is all.'))];
  const d = await desk({ worker: [echoes('first', 60), second.step, third.step, end.step] });
  await d.launch();
  await d.fillGoal('Count');
  await d.startGoal();
  await see(d.button(/echo first 59\./)).toBeInViewport();
  const reading = d.button(/echo first 20\./);
  async function readBack(line: typeof reading): Promise<number> {
    await line.scrollIntoViewIfNeeded();
    await see(d.button('Go to the latest')).toBeVisible();
    return (await line.boundingBox())?.y ?? Number.NaN;
  }
  const y = await readBack(reading);
  second.release();
  await see(d.button(/echo second 59\./)).toBeAttached();
  expect((await reading.boundingBox())?.y).toBeCloseTo(y, -0.5);
  await d.look('activity-reading');
  await d.button('Go to the latest').click();
  await see(d.button(/echo second 59\./)).toBeInViewport();
  await see(d.button('Go to the latest')).toBeHidden();

  await d.button('Timeline').click();
  const rows = d.page.getByRole('group', { name: 'Events' }).getByRole('button');
  await d.field('Search the timeline').fill('turn started');
  await see(rows).toHaveText([/Turn started/]);
  await d.field('Show').selectOption('Tool calls');
  await d.field('Search the timeline').fill('bash exit 7');
  await see(d.page.getByText('No event matches.')).toBeVisible();
  third.release();
  await see(rows).toHaveText([/bash exit 7/]);
  await d.look('timeline-search');

  // A message hands the choice of tab back to the run, but its end does not take away what is being read.
  await d.field('Message').fill('Go on.');
  await d.button('Send').click();
  await see(d.page.locator('main')).toContainText('You Go on.');
  const later = d.button(/echo second 20\./);
  const laterY = await readBack(later);
  end.release();
  await see(d.status()).toContainText('Done');
  await see(d.page.getByText('That is all.')).toBeAttached();
  expect((await later.boundingBox())?.y).toBeCloseTo(laterY, -0.5);
});

test('the lists keep a parked run among many, tell a fork from its parent, and show each status', async () => {
  const d = await desk({ worker: [bash('true', { needs: { hosts: ['127.0.0.2:9'] } })] });
  const long = join(d.home, 'a-project-with-a-name-that-goes-on-and-on-and-on-until-nothing-else-has-room');
  mkdirSync(long);
  await d.run('--goal', 'The oldest', '--workspace', long);
  await d.run('--goal', 'Build it', '--workspace', long, '--check', 'no-such-compiler build');
  const { runId } = (await d.run('--goal', 'The parent')).json;
  const fork = (await d.json('fork', runId)).json.runId;
  await d.launch();
  const stopped = d.region('Stopped');
  await see(stopped.locator('code')).toContainText(['no-such-compiler']);
  await see(stopped).not.toContainText('`');
  await see(d.region('Done').getByRole('listitem')).toContainText([`Fork ${fork.slice(-6)}: The parent`, 'The parent']);
  await d.look('home-long-folder');
  await see(stopped.getByText('Setup failed')).toBeInViewport({ ratio: 1 });
  await see(d.region('Needs you').getByText('Needs your approval')).toBeInViewport({ ratio: 1 });

  for (let copy = 0; copy < 30; copy++) cpSync(d.logFile(runId), d.logFile(`copy-${copy}`), { recursive: true });
  const sidebar = d.page.getByRole('navigation', { name: 'Nightjar' });
  await see(d.button('4 more on Home')).toBeAttached();
  await see(sidebar.getByRole('button', { name: 'The oldest' })).toBeInViewport();
  await d.look('sidebar-full');
});
