import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { CHECK, CRITERIA, inspector, judging, PLAN, PROJECT, work } from '../plan/morning.ts';
import { HARD_CODED, HIDDEN, MARK, planFlags, RIGHT } from '../plan/project.ts';
import { commitAll, textIn } from '../proof/project.ts';
import { writeFiles } from '../support/cli.ts';
import { bash, say } from '../support/model-server.ts';
import { type Desk, desk, held, see } from './desk.ts';

const TEST = 'secret/add.test.js';
const dialog = (d: Desk) => d.page.getByRole('dialog');
const tick = (d: Desk) => d.field('Add the hidden tests to the project');

async function runAndOpen(d: Desk, ...flags: string[]): Promise<void> {
  await d.run('--goal', 'Make add right', ...flags);
  await d.launch();
  await d.button('Make add right').click();
}

async function lookAt(d: Desk, region: string, name: string): Promise<void> {
  await d.region(region).evaluate((element) => element.scrollIntoView());
  await d.look(name);
}

test('the review has the whole proof in few lines, each a click from its evidence, and accept can add the hidden tests', async () => {
  const d = await desk({ worker: [work], inspector, judge: judging(true, true) }, { files: PROJECT });
  await runAndOpen(d, ...CHECK, ...planFlags(d, PLAN));
  await see(d.region('Criteria')).toContainText(/2 of 2 met.*Met:1\. add returns.*Met:2\. The page/);
  await see(d.region('Criteria').getByRole('img', { name: 'Image from read page.png' })).toBeVisible();
  await see(d.region('The old source')).toContainText('failed on the old source: test/add.test.js');
  await see(d.region('Hidden tests')).toHaveText('Hidden tests: all 2 passed. They failed on the old code.');
  await see(d.region('Inspection')).toHaveText('Inspected, in 2 calls.');
  await see(d.region('The night')).toContainText('inspector');
  await lookAt(d, 'Proof', 'proof');
  await d.region('Criteria').getByRole('button', { name: 'Inspector: bash' }).click();
  await see(dialog(d)).toContainText('0.75');
  await d.page.keyboard.press('Escape');

  for (const name of ['Hidden tests', 'Inspection']) await d.region(name).getByRole('button').click();
  await d.region('Hidden tests').getByText(TEST, { exact: true }).click();
  await see(d.region('Hidden tests')).toContainText(/adds negative numbersfailedpassed.*KESTREL/s);
  await see(d.region('Inspection')).toContainText(/bash.*read.*not evidence.*I tried fractions/s);
  await lookAt(d, 'Hidden tests', 'proof-open');
  await d.button('Timeline').click();
  await d.field('Show').selectOption('Inspection');
  await see(d.page.getByRole('group', { name: 'Events' })).toContainText(
    /Inspection started.*Inspector: read.*model’s words/,
  );
  await d.button('Review').click();

  writeFiles(d.project, { [TEST]: '// Mine.\n' });
  await d.button('Choose files, or add the hidden tests…').click();
  await see(tick(d)).not.toBeChecked();
  await tick(d).check();
  await see(dialog(d)).toContainText(/1 conflict.*The hidden test\./s);
  await d.button('Take the run’s').click();
  await d.look('accept-hidden');
  await d.button('Accept 2 files and the hidden tests').click();
  await see(d.region('Outcome')).toContainText(`Added the hidden tests: ${TEST}.`);
  expect(textIn(d.project, TEST)).toBe(HIDDEN.files[TEST]);
});

test('hidden tests that fail are open with their output, stay out of the worker’s reach, and can be dropped', async () => {
  const d = await desk({ worker: [bash(HARD_CODED)] }, { files: PROJECT });
  commitAll(d);
  await runAndOpen(d, ...planFlags(d, { hiddenTests: HIDDEN }), '--max-rounds', '1', '--in-place');
  await see(d.region('Hidden tests')).toContainText(/1 of 2 failed.*adds in either orderfailedpassed/s);
  await lookAt(d, 'Proof', 'hidden-failing');
  await d.region('Hidden tests').getByTitle('Show its output').last().click();
  await see(dialog(d)).toContainText(MARK);
  await d.page.keyboard.press('Escape');
  await d.button('Commit to a branch…').click();
  await see(tick(d)).toBeDisabled();
  await see(dialog(d)).toContainText('its worker could read the hidden tests on a branch');
  await d.look('accept-hidden-refused');
  await d.page.keyboard.press('Escape');

  await d.button('They are wrong: drop them…').click();
  await d.look('hidden-drop');
  await d.button('Drop the hidden tests').click();
  await see(d.region('Hidden tests')).toHaveCount(0);
  await d.button('Add 10 rounds and resume').click();
  await see(d.status()).toHaveText('Done with 1 flag');
  await see(d.region('Outcome')).toContainText('Not inspected');
  await see(d.region('Inspection')).toHaveText('Not inspected. Its model called no tool.');
  await d.look('not-inspected');
});

test('the checklist outlasts a failed check, and the person sends back and then confirms what cannot be verified', async () => {
  const third = held(bash(RIGHT));
  const worker = [bash(HARD_CODED), say('Done.'), third.step];
  const d = await desk({ worker: [work], inspector, judge: judging(true, null) }, { files: PROJECT });
  commitAll(d);
  await runAndOpen(d, ...CHECK, ...planFlags(d, PLAN), '--max-rounds', '1', '--in-place');
  await see(d.status()).toHaveText('Needs your confirmation');
  await see(d.page.getByRole('list', { name: 'To confirm' })).toHaveText(`Could not be verified:2. ${CRITERIA[1]}`);
  await see(d.region('Outcome').getByRole('img')).toBeVisible();
  await d.look('unverified');

  d.model.play({ worker });
  await d.button('Send back…').click();
  await d.field('What should change?').fill('The button is cut off.');
  await d.button('Send back: add 10 rounds and resume').click();
  await see(d.page.getByRole('heading', { name: 'Round 3' })).toBeVisible();
  await see(d.region('Criteria')).toContainText('1 of 2 met, when last judged');
  await d.look('checklist-working');
  d.model.play({ inspector });
  third.release();

  await d.button('Confirm that it is met').click();
  await see(d.region('Outcome')).toContainText('with criteria that you confirmed');
  await see(d.region('Criteria')).toContainText(/2 of 2 met.*Confirmed by you/);
  await d.look('confirmed');
  await d.button('Commit, or add the hidden tests…').click();
  await d.button('Into your folder').click();
  await tick(d).check();
  await d.button('Add the hidden tests').click();
  await see(d.status()).toHaveText('Accepted');
  expect(existsSync(join(d.project, TEST))).toBe(true);
});
