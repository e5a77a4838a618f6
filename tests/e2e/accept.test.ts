import fs from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { broken, CHECK, commitAll, FIXED, fix, git, textIn } from '../proof/project.ts';
import { writeFiles } from '../support/cli.ts';
import { bash, call, hang } from '../support/model-server.ts';
import { type Desk, desk, see } from './desk.ts';

const dialog = (d: Desk) => d.page.getByRole('dialog');

async function runAndOpen(d: Desk, ...flags: string[]): Promise<string> {
  const { runId } = (await d.run('--goal', 'The work', ...flags)).json;
  await d.launch();
  await d.button('The work').click();
  return runId;
}

test('a flagged result is not plain green, and its accept shows the flags and the command to run first', async () => {
  const build = 'cp sum.sh built.sh';
  const worker = [bash(`echo true > tests/sum.sh; ${build}`), call('after_accept', { command: build })];
  const d = await desk(
    { worker },
    { files: { ...broken, '.gitignore': 'built.sh\n', 'prod.env': 'A=1', id_rsa: 'key' } },
  );
  await d.launch();
  await d.fillGoal('Make the sums right', 'sh tests/sum.sh && test -f built.sh');
  await see(d.button('Read id_rsa')).toBeVisible();
  await d.button('Read prod.env').click();
  await see(d.region('What it may do')).toContainText(/Can read: .*prod\.env/);
  await d.look('credentials');
  await d.startGoal();
  await see(d.status()).toHaveText(/^Done with \d flags$/);
  await see(d.region('Look at these first')).toContainText('The checks fail with the original tests');
  await see(d.region('Outcome')).toContainText(`The model wrote it, so read it first:${build}`);
  expect(await d.page.locator('header [data-tone=good]').count()).toBe(0);
  await d.look('flagged');

  await d.page.getByRole('navigation').getByRole('button', { name: 'Home' }).click();
  await see(d.page.getByRole('main')).toContainText('1 done (1 flagged)');
  await d.look('flagged-home');
  await d.button('Review').click();
  await d.button('Accept…').click();
  await see(dialog(d)).toContainText(/fail with the original tests.*cp sum.sh built.sh/s);
  await d.look('flagged-accept');
  await d.button('Accept 1 file').click();
  await see(d.status()).toHaveText('Accepted');
});

test('accept writes only what is on the screen, and asks about a folder that has changed or moved', async () => {
  const d = await desk({ worker: [fix] }, { files: broken });
  commitAll(d);
  const runId = await runAndOpen(d, ...CHECK);
  await see(d.button('Accept')).toBeEnabled();
  writeFiles(join(d.data, 'runs', runId, 'workspace/copy'), { unseen: 'later' });
  await d.button('Accept').click();
  await see(d.page.getByText('has changed since you could review it, in unseen')).toBeVisible();
  await see(d.region('Changes')).toContainText('unseen');

  git(d, 'checkout', '-b', 'other');
  const moved = join(d.home, 'moved');
  fs.renameSync(d.project, moved);
  await d.button('Accept so far…').click();
  await see(dialog(d)).toContainText('There is no folder at');
  await d.app.evaluate(({ dialog }, folder) => {
    dialog.showOpenDialog = async () => ({ canceled: false, filePaths: [folder] });
  }, moved);
  await d.button('Find it…').click();
  await see(dialog(d)).toContainText('is now on the branch other');
  await d.look('folder-changed');
  await d.button('Accept 2 files anyway').click();
  await see(d.region('Outcome')).toContainText('Wrote 2 files');
  expect(textIn(moved, 'sum.sh')).toBe(FIXED);
});

test('a partly accepted run stays open, keeps out what was put back, and names what freeing or deleting loses', async () => {
  const d = await desk({ worker: [bash('touch one two three out.pdf')] }, { files: { '.gitignore': '*.pdf\n' } });
  await runAndOpen(d);
  await d.button('Choose files…').click();
  for (const name of ['two', 'three']) await d.page.getByRole('checkbox', { name }).uncheck();
  await d.button('Accept 1 file').click();
  await see(d.status()).toHaveText('Partly accepted');
  await d.look('partly-accepted');

  fs.rmSync(join(d.project, 'one'));
  await d.button('Accept more…').click();
  await see(dialog(d)).toContainText('You put it back');
  await d.page.getByRole('checkbox', { name: 'three' }).uncheck();
  await d.button('Accept 1 file').click();
  await see(dialog(d)).toBeHidden();
  expect(fs.readdirSync(d.project)).toEqual(['.gitignore', 'two']);

  await d.button('Free the copy…').click();
  await see(dialog(d)).toContainText(/will be lost: out\.pdf.*only in its diff: one, three/s);
  await d.look('free-the-copy');
  await d.page.keyboard.press('Escape');
  await d.menu('Delete…');
  await see(dialog(d)).toContainText('will be lost: one, three, out.pdf');
});

test('an accept that a crash cut short is reported at the next start, and one click finishes it', async () => {
  const d = await desk({ worker: [bash('mkdir many; cd many; touch $(seq 3000)')] });
  const { runId } = (await d.run('--goal', 'The work')).json;
  const { child, done } = d.start('accept', runId);
  const watcher = fs.watch(d.project, () => child.kill('SIGKILL'));
  await done;
  watcher.close();
  await d.launch();
  await see(d.region('Needs you')).toContainText('Accept did not finish');
  await d.button('Review').click();
  await see(d.button('Finish accepting')).toBeVisible();
  await d.look('accept-cut-short');
  await d.button('Finish accepting').click();
  await see(d.status()).toHaveText('Accepted');
  expect(fs.readdirSync(join(d.project, 'many'))).toHaveLength(3000);
});

test('the app records what a crashed run left, so the review has its files and flags', async () => {
  const files = { 'a.test.js': "test('a', () => assert(1));\n" };
  const d = await desk({ worker: [bash('echo work > made.txt; rm a.test.js'), hang] }, { files });
  const { child, done } = d.start('run', ...d.flags('--goal', 'The work'));
  await expect.poll(() => d.model.requests.length, { timeout: 30_000 }).toBe(2);
  child.kill('SIGKILL');
  await done;
  await d.launch();
  await see(d.region('Stopped')).toContainText('1 flag');
  await d.region('Stopped').getByRole('button', { name: 'The work' }).click();
  await see(d.region('Changes')).toContainText('made.txt');
});
