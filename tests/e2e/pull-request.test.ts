import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { broken, CHECK, fix } from '../proof/project.ts';
import { describing, install, withRemote } from '../pull-request/hosts.ts';
import { writeFiles } from '../support/cli.ts';
import { bash, say } from '../support/model-server.ts';
import { desk, see } from './desk.ts';

test('a commit’s message and its pull request are edited before they are made, and work that is sent back is added', async () => {
  const d = await desk(
    {
      worker: [fix, say('It adds whole numbers only.'), bash('echo Sums > notes.md')],
      judge: [describing('fix(sum): add the numbers\n\nThe script subtracted them.'), describing('docs: add notes')],
    },
    { files: broken },
  );
  const { there, calls } = withRemote(d, 'git@github.com:me/app.git');
  install(d, 'gh');
  writeFiles(d.home, { '.profile': `export PATH=${d.env.PATH}\n` });
  const { runId } = (await d.run('--goal', 'The work', ...CHECK)).json;
  await d.launch();
  await d.button('The work').click();
  const dialog = d.page.getByRole('dialog');
  const field = (name: string) => dialog.getByRole('textbox', { name });

  await d.button('Choose files or a branch…').click();
  await d.button('As a commit on a new branch').click();
  await see(field('Commit message')).toHaveValue('fix(sum): add the numbers\n\nThe script subtracted them.');
  await field('Commit message').fill('fix(sum): add, do not subtract\n\nThe script subtracted them.');
  await d.look('commit-message');
  await d.button('Accept 1 file').click();
  await see(d.button('Open a pull request…')).toBeVisible();
  await d.look('on-a-branch');
  await d.button('Open a pull request…').click();
  await see(field('Title')).toHaveValue('fix(sum): add, do not subtract');
  await see(dialog).toContainText('merged into main of github.com/me/app');
  await field('Title').fill('Add up');
  await d.look('pull-request');
  expect(there('branch --list nightjar/*')).toBe('');
  writeFiles(d.root, { 'signed-out': '' });
  await d.button('Push and open').click();
  await see(dialog).toContainText('Please log in');
  await d.look('pull-request-failed');
  rmSync(join(d.root, 'signed-out'));
  await d.button('Push and open').click();
  await see(dialog).toContainText('opened the pull request: https://host.test/pull/7');
  await d.look('pull-request-opened');
  expect(calls()).toMatchObject([{ title: 'Add up', body: expect.stringContaining('> It adds whole numbers only.') }]);
  await dialog.getByRole('button', { name: 'Done' }).click();

  await d.button('Send back…').click();
  await field('What should change?').fill('Add notes.');
  await d.button('Send back and resume').click();
  await d.button('Add to the branch…').click();
  await see(field('Commit message')).toHaveValue('docs: add notes');
  await d.button('Accept 2 files').click();
  await d.button('Open a pull request…').click();
  await d.button('Push and open').click();
  await see(dialog).toContainText('updated the pull request');
  expect(there(`log --format=%s main..nightjar/${runId}`)).toBe('docs: add notes\nfix(sum): add, do not subtract\n');
});
