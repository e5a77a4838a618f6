import { once } from 'node:events';
import { mkdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { COMMIT } from '../sandbox/world.ts';
import { atHome, writeFiles } from '../support/cli.ts';
import { bash } from '../support/model-server.ts';
import { desk, see } from './desk.ts';

test('a message, a note and every dialog keep what was typed, and a kept message can be sent once', async () => {
  const d = await desk({ worker: [bash('true', { needs: { hosts: ['127.0.0.2:9'] } })] });
  await d.run('--goal', 'The work');
  const open = () => d.page.getByRole('navigation').getByRole('button', { name: 'The work' }).click();
  const dialogs = [
    ['Edit the goal…', 'Goal', 'The work, and its tests'],
    ['Change the limits…', 'Spend cap, $', '7'],
  ] as const;
  await d.launch();
  await open();
  await d.field('Message').fill('Good morning');
  await d.field('Note to the worker').fill('Use the fixtures.');
  await d.button('Timeline').click();
  for (const [item, label, text] of dialogs) {
    await d.menu(item);
    await d.field(label).fill(text);
    await d.page.keyboard.press('Escape');
  }
  await d.menu('Change what it may do…');
  await d.field('Paths to hide').fill('secrets');
  await d.page.keyboard.press('Escape');
  await d.menu('Change what it may do…');
  await see(d.button('Remove secrets')).toBeVisible();
  await d.button('Undo the changes').click();
  await see(d.button('Remove secrets')).toBeHidden();

  await Promise.all([once(d.app.process(), 'exit'), d.app.close()]);
  await d.launch();
  await open();
  for (const [item, label, text] of dialogs) {
    await d.menu(item);
    await see(d.field(label)).toHaveValue(text);
    await d.look(`kept-${label.split(' ')[0]}`);
    await d.page.keyboard.press('Escape');
  }
  await d.button('Deny').click();
  await see(d.status()).toContainText('Done');
  expect(d.events('request/decided')).toMatchObject([{ note: 'Use the fixtures.' }]);
  await d.field('Message').press('End');
  await d.page.keyboard.type('!\n');
  await expect.poll(() => d.events('message')).toContainEqual({ text: 'Good morning!' });
  await see(d.field('Message')).toHaveValue('');
  await d.button('Home').click();
  await open();
  await see(d.field('Message')).toHaveValue('');
});

test('the form keeps what was typed when its folder changes, and takes no permission along unasked', async () => {
  const d = await desk({});
  const [meant, known] = [`${d.project}-two`, join(d.home, 'known')];
  for (const folder of [meant, known]) mkdirSync(folder);
  const remembered = {
    profile: { hosts: ['known.test'] },
    choices: { checks: ['false'], maxRounds: 9, mode: 'fresh' },
  };
  await d.launch();
  const { models } = await d.page.evaluate<{ models: object }>('nightjar.preferences({}).then(({ value }) => value)');
  writeFiles(d.data, { 'settings.json': JSON.stringify({ models, projects: { [known]: remembered } }) });
  await d.fillGoal('Count', 'true');
  const typed = { Checks: 'true', Setup: 'echo ready', 'End time': '06:30', 'Spend cap, $': '5' };
  for (const [label, text] of Object.entries(typed)) await d.field(label).fill(text);
  await d.button('Change').click();
  await d.field('Paths to hide').fill('secrets');
  await d.field('Computer use').selectOption('allow');
  await d.page.keyboard.press('Escape');
  await d.button('In place').click();
  const allowed = d.region('What it may do');
  async function expectKept(): Promise<void> {
    await see(d.button('Start')).toBeEnabled();
    for (const [label, text] of Object.entries(typed)) await see(d.field(label)).toHaveValue(text);
  }

  await d.field('Folder').fill(`${d.project}-t`);
  await see(d.page.getByRole('alert')).toContainText('does not exist');
  await see(d.button('Start')).toBeDisabled();
  await d.field('Folder').fill(known);
  await see(allowed).toContainText('known.test');
  await expectKept();
  await see(d.field('Rounds')).toHaveValue('9');
  await see(d.page.getByText('More options: a fresh agent each round')).toBeVisible();
  await d.field('Folder').fill(d.project);
  await see(allowed).toContainText('secrets');
  await d.field('Folder').fill(meant);
  await see(d.page.getByText(`what it may do and where it works for ${d.project} does not apply`)).toBeVisible();
  await expectKept();
  await see(allowed).not.toContainText(/secrets|known\.test/);
  await see(d.button('In place')).toHaveAttribute('aria-pressed', 'false');
  await d.look('new-goal-set-aside');

  await d.button('Apply it here too').click();
  await d.startGoal();
  expect(d.events('run/created')).toMatchObject([
    { origin: meant, inPlace: true, config: { budgets: { maxCost: 5 }, profile: { hide: ['secrets'], hosts: [] } } },
  ]);
  expect(d.events('goal/change')[0]?.goal).toMatchObject({ checks: ['true'], setup: 'echo ready', mode: 'continue' });
});

test('the form offers a folder of a repository alone, and a link that leaves it', async () => {
  const d = await desk({ worker: [bash('cat rates/eur; ls ..')] }, { files: { 'app/a.js': '', 'lib/b.js': '' } });
  const [app, rates] = [join(d.project, 'app'), join(d.home, 'rates')];
  writeFiles(rates, { eur: '1.08' });
  symlinkSync(rates, join(app, 'rates'));
  atHome(d, `git init -q; ${COMMIT}`);
  await d.launch();
  // The form as an earlier version kept it.
  const earlier = { state: { folder: app, chosenFor: app, objective: 'Read the rate', setup: 'true' }, version: 1 };
  await d.page.evaluate(`localStorage.draft = ${JSON.stringify(JSON.stringify(earlier))}`);
  await d.page.reload();
  await d.button('New goal').click();
  await see(d.field('Setup')).toHaveValue('true');
  const place = d.region('Where it works');
  await see(place).toContainText('app is in the repository project. The run copies all of that');
  await see(d.button(`Read ${rates}`)).toBeVisible();
  await d.look('new-goal-link');
  await d.button(`Read ${rates}`).click();
  await see(d.button(`Read ${rates}`)).toBeHidden();
  await d.button('Take this folder only').click();
  await see(place).toContainText(/It has app alone.*Take the repository.* in 2 files/s);
  await d.look('new-goal-narrow');
  await d.startGoal();
  await see(d.status()).toContainText('Done');
  expect(d.events('run/created')).toMatchObject([{ origin: app, config: { profile: { read: [rates] } } }]);
  expect(d.events('tool/result')[0]?.text).toContain('1.08');
  expect(d.events('tool/result')[0]?.text).not.toMatch(/^lib$/m);
});
