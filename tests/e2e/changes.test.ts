import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { commitAll } from '../proof/project.ts';
import { bash, call, met, notMet, say } from '../support/model-server.ts';
import { type Desk, desk, see } from './desk.ts';

const diff = (d: Desk) => d.page.getByRole('group', { name: 'Diff' });

async function openReview(d: Desk, ...flags: string[]): Promise<void> {
  await d.run('--goal', 'The work', ...flags);
  await d.launch();
  await d.button('The work').click();
}

test('a carriage return inside a line is shown, since it can end a comment', async () => {
  const content = '// Only a note: \rsteal();\r\nconst fine = 1;\r\n';
  const d = await desk({ worker: [call('write', { path: 'a.js', content }), bash('touch empty')] });
  await openReview(d);
  await see(diff(d).locator('.token.keyword')).toBeVisible();
  await see(diff(d).locator('mark')).toHaveText(['U+000D']);
  await d.button('added empty').click();
  await see(d.region('Changes')).toContainText('The file is empty.');
});

test('work that lies only in ignored files can be accepted, and what stays in the copy is named', async () => {
  const d = await desk(
    { worker: [bash('echo 1 > one.pdf; echo 2 > two.pdf')] },
    { files: { '.gitignore': '*.pdf\n' } },
  );
  await openReview(d);
  await d.button('Choose files…').click();
  await d.page.getByRole('checkbox', { name: 'one.pdf' }).check();
  await d.button('Accept 1 file').click();
  await see(d.region('Outcome')).toContainText(/Wrote 1 file.*stayed in the copy: two\.pdf/s);
  expect(readFileSync(join(d.project, 'one.pdf'), 'utf8')).toBe('1\n');
});

test('a round of the goal before is not left chosen, and the comments of a deleted run go with it', async () => {
  const d = await desk({
    worker: [bash('echo 1 > one'), say('One.'), bash('echo secret > two')],
    judge: [notMet(), met],
  });
  await openReview(d);
  await d.button('Review').click();
  await d.field('Changes of').selectOption('Round 2');
  await d.button('Comment on line 1').click();
  await see(d.field('Your comment on line 1')).toBeFocused();
  expect.soft(await d.button(/^Send back 1/).count()).toBe(0);

  await d.menu('Set a follow-up goal…');
  await d.field('Goal').fill('More work');
  await d.startGoal();
  await see(d.page.getByRole('heading', { level: 1 })).toHaveText('More work');
  await see(d.status()).toHaveText('Done with 1 flag');
  await see(d.region('Changes')).toContainText('2 files');

  await d.menu('Delete…');
  await d.button('Delete the run').click();
  await expect.poll(() => d.page.evaluate('localStorage.drafts')).not.toContain('secret');
});

test('what an earlier accept wrote and the run has since undone can be chosen, also when the diff is empty', async () => {
  const d = await desk(
    { worker: [bash('touch draft.txt; echo new > kept.txt; echo new > notes.txt')], judge: notMet() },
    { files: { 'kept.txt': 'old\n', 'notes.txt': 'old\n' } },
  );
  commitAll(d);
  const { runId } = (await d.run('--goal', 'The work', '--max-rounds', '1')).json;
  await d.cli('accept', runId);
  await d.cli('rewind', runId, '0');
  await d.launch();
  await d.button('The work').click();
  await see(d.region('Changes')).toContainText('No file has changed');
  await d.button('Choose files…').click();
  await see(d.page.getByRole('checkbox', { name: /deleted draft.txt Undone/ })).toBeChecked();
  await d.page.getByRole('checkbox', { name: 'kept.txt' }).uncheck();
  await d.look('accept-undone');
  await d.button('As a commit on a new branch').click();
  await see(d.button('Accept 0 files')).toBeDisabled();
  await d.button('Into your folder').click();
  await d.button('Accept 2 files').click();
  await see(d.region('Outcome')).toContainText('Wrote 2 files');
  const contents = readdirSync(d.project)
    .filter((name) => name !== '.git')
    .map((name) => [name, readFileSync(join(d.project, name), 'utf8')]);
  expect(Object.fromEntries(contents)).toEqual({ 'kept.txt': 'new\n', 'notes.txt': 'old\n' });
});
