import { readdirSync } from 'node:fs';
import { expect, test } from 'vitest';
import { textIn } from '../proof/project.ts';
import { writeFiles } from '../support/cli.ts';
import { bash, met, notMet, say } from '../support/model-server.ts';
import { type Desk, desk, see } from './desk.ts';
import { BASKET, fix } from './projects.ts';

const dialog = (d: Desk) => d.page.getByRole('dialog');
const choice = (d: Desk, path: string, name: string) =>
  d.page.getByRole('group', { name: `Conflict in ${path}` }).getByRole('button', { name });

test('a conflict shows both sides, and each is settled as chosen on the version that was shown', async () => {
  const work = bash(String.raw`printf '\0run' > logo.png; rm notes.txt; mv guide.md manual.md`);
  const account = `I made the total **count quantities**.\n\n${'- One more thing that I did.\n'.repeat(12)}`;
  const files = { ...BASKET, 'logo.png': '\0', 'notes.txt': 'Old.\n', 'guide.md': 'A guide.\n' };
  const d = await desk({ worker: [fix, work, say(account)] }, { files });
  await d.run('--goal', 'The work');
  await d.launch();
  await d.button('The work').click();
  await see(d.region('The worker’s account')).toContainText(/not evidence.*I made the total count quantities/s);
  await see(d.button('Choose files…')).toBeVisible();
  await d.look('account');
  await d.button('Show all').click();

  const mine = BASKET['src/total.js'].replace('item.price', 'item.cost');
  writeFiles(d.project, { 'src/total.js': mine, 'logo.png': '\0mine', 'notes.txt': 'Mine.\n' });
  await d.button('Accept').click();
  await see(d.page.getByRole('group', { name: 'Both sides of src/total.js' })).toContainText(
    /item\.cost.*item\.quantity/s,
  );
  await see(d.region('3 conflicts')).toContainText(/Yours: A binary file of 5 bytes.*The run’s: Deleted/s);
  await see(d.button('Accept 4 files')).toBeDisabled();
  await see(d.button('As a commit on a new branch')).toHaveCount(0);
  await choice(d, 'logo.png', 'Take the run’s').click();
  await choice(d, 'notes.txt', 'Keep mine').click();
  await choice(d, 'src/total.js', 'Write conflict markers').click();
  await d.look('conflicts');

  writeFiles(d.project, { 'logo.png': '\0mine again' });
  await d.button('Accept 4 files').click();
  await see(dialog(d)).toContainText('You have not seen logo.png as it is now');
  await see(dialog(d)).toContainText(/A binary file of 11 bytes.*1 conflict still to decide/s);
  expect(textIn(d.project, 'src/total.js')).toBe(mine);
  await choice(d, 'logo.png', 'Take the run’s').click();
  await d.button('Accept 4 files').click();
  await see(d.status()).toHaveText('Accepted');
  await see(d.region('Outcome')).toContainText(
    /Wrote 3 files.*kept your version of notes\.txt.*markers are in src\/total\.js/s,
  );
  await d.look('conflicts-settled');
  expect(['logo.png', 'notes.txt'].map((path) => textIn(d.project, path))).toEqual(['\0run', 'Mine.\n']);
  expect(textIn(d.project, 'src/total.js')).toMatch(/<{7} yours\n.*item\.cost.*\n={7}\n.*item\.quantity.*\n>{7}/);
});

test('a discarded run can be accepted in parts, which add up, and a success clears an earlier refusal', async () => {
  const d = await desk({ worker: [bash('mv README.md one; touch two')] });
  const { runId } = (await d.run('--goal', 'The work')).json;
  await d.launch();
  await d.button('The work').click();
  await see(d.button('Accept')).toBeEnabled();
  writeFiles(`${d.data}/runs/${runId}/workspace/copy`, { three: 'later' });
  await d.button('Accept').click();
  await see(d.page.getByText('Nothing was written')).toBeVisible();
  await d.button('Accept so far…').click();
  for (const name of ['two', 'three']) await d.page.getByRole('checkbox', { name }).uncheck();
  await d.button('Accept 1 file').click();
  await see(d.region('Outcome')).toContainText('Wrote 1 file to');
  await see(d.page.getByText('Nothing was written')).toHaveCount(0);

  await d.button('Free the copy…').click();
  await d.button('Free the copy').click();
  await see(d.button('Free the copy…')).toHaveCount(0);
  await d.button('Accept more…').click();
  await d.button('Accept 2 files').click();
  await see(d.region('Outcome')).toContainText('Wrote 2 files to your folder, 3 in all.');
  expect(readdirSync(d.project)).toEqual(['one', 'three', 'two']);
});

test('a comment on an earlier round goes to the line as it is now, can be removed, and is not dropped unsaid', async () => {
  const second = bash(String.raw`sed -i '1i // One\n// Two' src/total.js`);
  const d = await desk({ worker: [fix, say('One.'), second], judge: [notMet(), met] }, { files: BASKET });
  await d.run('--goal', 'The work');
  writeFiles(d.project, { 'src/total.js': 'Mine.\n' });
  await d.launch();
  await d.button('The work').click();
  await see(d.page.getByText('Your folder conflicts with the work in src/total.js')).toBeVisible();
  await d.look('conflict-notice');
  await see(d.page.getByRole('group', { name: 'Changed files' }).getByLabel('conflicts')).toBeVisible();
  await d.field('Changes of').selectOption('Round 1');
  await see(d.button('Comment on removed line 3')).toBeVisible();
  await see(d.region('Changes')).not.toContainText('// One');
  for (const [line, text] of [
    ['3', 'Default to 1.'],
    ['4', 'Never mind.'],
  ] as const) {
    await d.button(`Comment on line ${line}`).click();
    await d.page.keyboard.type(text);
  }
  await d.look('conflict-marked');
  await d.button('Accept…').click();
  await see(dialog(d)).toContainText('You wrote 2 comments for the worker, which this does not send.');
  await d.look('accept-unsent');
  await d.button('Send back instead…').click();
  await see(d.button('Send back and resume')).toBeEnabled();
  await d.look('send-back-comments');
  await d.button('Remove the comment on "src/total.js", line 6').click();
  await d.button('Send back and resume').click();
  await see(dialog(d)).toBeHidden();
  expect(d.events('goal/change').findLast(({ action }) => action === 'create')?.goal?.objective).toMatch(
    /addressed:\n- "src\/total.js", line 5: Default to 1\.$/,
  );
});
