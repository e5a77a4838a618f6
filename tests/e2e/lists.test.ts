import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { INIT, obedient } from '../lists/support.ts';
import { atHome, writeFiles } from '../support/cli.ts';
import { call, capable, type Seen } from '../support/model-server.ts';
import { type Desk, desk, held, see } from './desk.ts';
import { watchTray } from './tray.ts';

const CHECK = 'grep -q one one.txt';
const PARKS = 'ask echo half > half.txt then echo two > two.txt';
const FILE = '\uFEFF# Tonight\r\n- [x] already done\r\n- [ ] rm one.txt\r\n- [ ] cat one.txt > three.txt\r\n';

/** Each look takes a second or two, so the lesser screens are left to the full night and to screenshots. */
const isThorough = process.env.NIGHT === 'full' || Boolean(process.env.NIGHTJAR_SCREENSHOTS);
const glance = (d: Desk, name: string) => (isThorough ? d.look(name) : undefined);

test('of five items one parks and one cannot be met: three commits, and the parked one joins them later', async () => {
  const first = held(undefined);
  const worker = (seen: Seen) => first.step().then(() => obedient(seen));
  const d = await desk({ worker }, { files: { 'a.txt': 'a\n' } });
  atHome(d, INIT);
  await d.launch();
  const tray = await watchTray(d);
  const heading = () => d.page.getByRole('heading', { level: 1 });
  const dialog = () => d.page.getByRole('dialog');

  await d.fillGoal(`Keep a.txt as it is.\n\n- ${PARKS}\n- echo one > one.txt`, CHECK);
  await d.field('Rounds').fill('1');
  await d.button('Make it a list').click();
  await see(d.region('List')).toContainText(/no worker is told it:\s+Keep a.txt as it is\./);
  await d.field('More goals').fill('Keep a.txt as it is.');
  await see(d.region('List')).not.toContainText('no worker is told it');
  await d.field('More goals').clear();
  await d.field('Item 2').press('Alt+ArrowUp');
  await see(d.field('Item 1')).toBeFocused();
  await d.button('Add a check to item 2').click();
  await d.page.keyboard.type('test -f two.txt');
  const file = { name: 'tonight.md', mimeType: 'text/markdown', buffer: Buffer.from(FILE, 'utf16le') };
  await d.page.locator('input[type=file]').setInputFiles(file);
  await d.button('Remove item 3').click();
  await d.button('Put it back').click();
  await d.page.reload();
  await see(d.field('Item 4')).toHaveValue('cat one.txt > three.txt');
  await d.look('list-form');
  await d.button('Start').click();

  await see(heading()).toHaveText('0 of 4 done');
  await d.button('Add goals…').click();
  await d.field('Goals').fill('echo five');
  await glance(d, 'list-add');
  await d.button('Add to the list').click();
  await d.button('Edit or remove item 5').click();
  await d.field('Goal').fill('cat one.txt > five.txt');
  await d.button('Save').click();
  // The button moves with its item, and goes on taking keys.
  await d.button('Move item 5 up').click();
  await see(d.region('Waiting')).toContainText('4. cat one.txt > five.txt');
  await d.page.keyboard.press('Tab');
  await d.page.keyboard.press('Enter');
  await see(d.region('Waiting')).toContainText('5. cat one.txt > five.txt');
  await d.button('Move item 3 down').click();
  await see(d.region('Waiting')).toContainText('4. rm one.txt');
  await d.page.evaluate(`document.querySelector('[data-command=pauseList]').click()`);
  await see(d.page.getByText('Only you can do this')).toBeVisible();
  await d.button('Pause').click();
  await see(d.status()).toHaveText('Paused');
  await glance(d, 'list-paused');
  await d.button('Change checks or caps…').click();
  await d.field('Spend cap, $').fill('20');
  await d.field('Rounds').fill('2');
  await glance(d, 'list-caps');
  await d.button('Save and resume').click();
  await d.button('Home').click();
  first.release();

  await expect.poll(d.session.titles, { timeout: 90_000 }).toEqual(['3 of 5 done, 1 needs you · project']);
  await see(d.region('Needs you').getByRole('listitem')).toHaveText([/3 of 5 done/, /2\. ask.*Decide/]);
  expect(await tray.labels()).toEqual(
    expect.arrayContaining([expect.stringMatching(/^3 of 5 done/), expect.stringMatching(/^Needs your approval: ask/)]),
  );
  await glance(d, 'list-home');
  d.session.click();
  await see(heading()).toHaveText('3 of 5 done, 1 needs you');
  await see(d.region('Set aside')).toContainText(/4\. rm one.txt.*Out of rounds/);
  await see(d.page.getByText(/of \$20/)).toBeVisible();
  await d.look('list');

  await d.button('Accept…').click();
  await d.field('1. echo one > one.txt').uncheck();
  await see(dialog()).toContainText('This leaves out item 1, which items 3');
  await d.button('Run the checks on what remains').click();
  await see(dialog()).toContainText('The checks fail on what remains.');
  await glance(d, 'list-left-out');
  await d.button('Take item 1 too').click();
  await d.button('To a branch, one commit each').click();
  await d.field('Branch').fill('night');
  await see(d.field('Commit message of item 3')).toHaveValue(/^Add three.txt/);
  await d.field('Commit message of item 3').fill('Copy one to three');
  await d.look('list-accept');
  await d.button('Accept 3 items').click();
  await see(d.page.getByText('as 3 commits on night')).toBeVisible();
  expect(atHome(d, 'git log --format=%s main..night').split('\n')).toEqual([
    expect.any(String),
    'Copy one to three',
    expect.any(String),
    '',
  ]);
  expect(atHome(d, 'for n in 0 1 2; do git show night~$n:one.txt; done')).toBe('one\n'.repeat(3));

  await d.button('Decide item 2').click();
  await glance(d, 'list-item');
  await d.button('Approve once and resume').click();
  await expect.poll(() => d.session.titles().slice(1), { timeout: 45_000 }).toEqual(['4 of 5 done · project']);
  await d.button('Back to the list').click();
  await d.button('Accept…').click();
  await d.button('Run the checks on the merged work').click();
  await see(dialog()).toContainText('The checks pass on the merged work.');
  await d.button('Accept 1 item').click();
  await see(d.page.getByText('as 1 commit on night')).toBeVisible();
  expect(atHome(d, 'git rev-list --count main..night; git show night:two.txt; git status --porcelain')).toBe(
    '4\ntwo\n',
  );

  atHome(d, 'git init -q --bare ../remote.git; git remote add origin ../remote.git; git push -q origin main');
  await d.button('Open a pull request…').click();
  await see(dialog()).toContainText('Commit: Copy one to three');
  await d.button('Close').click();

  writeFiles(d.project, { 'five.txt': 'mine\n' });
  await d.button('Accept…').click();
  await d.button('Into your folder').click();
  await see(dialog()).toContainText('1 conflict still to decide');
  await d.button('Keep mine').click();
  await glance(d, 'list-conflict');
  await d.button('Accept 4 items').click();
  await see(d.page.getByText('into your folder.')).toBeVisible();
  expect(['five.txt', 'two.txt'].map((name) => readFileSync(join(d.project, name), 'utf8'))).toEqual([
    'mine\n',
    'two\n',
  ]);
  await glance(d, 'list-accepted');
  await d.menu('Delete the list…');
  await d.button('Delete the list').click();
  await see(d.button('Try the demo')).toBeVisible();
  expect(d.runIds()).toEqual([]);
});

test('the steps of a plan can become a list, or else are part of the one goal, and the list is kept', async () => {
  const steps = ['Add the parser', { objective: 'Use it', checks: ['test -d .'] }];
  const d = await desk({ ...capable, planner: [call('propose_plan', { steps, checks: ['true', 'test -e .'] })] });
  await d.launch();
  await d.fillGoal('- Parse\n- Use', 'true');
  await d.button('Plan first').click();
  await d.field('Step 1').fill('Add a parser');
  await glance(d, 'plan-steps');
  await d.button('Make them a list').click();
  await see(d.field('Item 1')).toHaveValue('Add a parser');
  await see(d.field('Check 2 of item 2')).toHaveValue('test -e .');
  await see(d.field('Checks')).toHaveValue('true');

  d.model.play({ worker: [], judge: [] });
  await d.button('Back to one goal').click();
  await d.button('Open the plan').click();
  await d.button('Approve and start').click();
  await see(d.status()).toHaveText(/Done/);
  const { goal } = (await d.json('show', d.runIds()[0] ?? '')).json;
  expect(goal.objective).toBe('- Parse\n- Use\n\nSteps, in order:\n1. Add a parser\n2. Use it');
  expect(goal.checks).toEqual(['true', 'test -e .', 'test -d .']);
  await d.page.getByRole('navigation').getByRole('button', { name: 'New goal' }).click();
  await see(d.button('Back to your list of 2 goals')).toBeVisible();
});
