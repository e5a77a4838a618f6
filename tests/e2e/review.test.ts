import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { writeFiles } from '../support/cli.ts';
import { bash, call, hang, met, notMet, say } from '../support/model-server.ts';
import { type Desk, desk, inHours, see } from './desk.ts';
import { lengthen } from './long-run.ts';
import { BASKET, fix, GOAL, listen } from './projects.ts';

const git = (d: Desk, ...args: string[]) =>
  execFileSync('git', ['-c', 'user.name=test', '-c', 'user.email=test@example.org', ...args], {
    cwd: d.project,
    env: d.env,
    encoding: 'utf8',
  });
const diff = (d: Desk) => d.page.getByRole('group', { name: 'Diff' });
const tree = (d: Desk) => d.page.getByRole('group', { name: 'Changed files' });

async function openReview(d: Desk): Promise<void> {
  await d.launch();
  await d.button('Review').click();
}

test('the review lists a whole night of changes apart from earlier edits, and accepts what is chosen', async () => {
  const deep = `很长的目录/${'a-long-folder-name/'.repeat(6)}emoji-🌙.md`;
  const night = `for i in $(seq 10 73); do echo "export const n = $i;" > src/part$i.js; done
    mv guide.md manual.md; rm gone.txt; head -c 999 /dev/urandom > a.bin; printf '\\0' >> a.bin; seq 40000 > big.lock
    echo 'echo hi' > .envrc; mkdir -p $(dirname ${deep}); echo 晚安 > ${deep}; sed -i 's/^test(/test.skip(/' test/total.test.js`;
  const files = { ...BASKET, 'guide.md': 'A guide.\n'.repeat(20), 'gone.txt': 'Gone.\n', 'mine.txt': 'Committed.\n' };
  const d = await desk({ worker: [bash(night)] }, { files });
  for (const args of [
    ['init', '-q'],
    ['add', '.'],
    ['commit', '-qm', 'Start'],
  ])
    git(d, ...args);
  writeFiles(d.project, { 'mine.txt': 'My own edit.\n' });
  const { runId } = (await d.run('--goal', `整理这个项目 🌙 ${'and keep every part of it working '.repeat(5)}`)).json;
  await openReview(d);

  await see(d.region('Changes')).toContainText('71 files');
  await d.look('review-flags');
  await d.region('Look at these first').getByRole('button', { name: 'test/total.test.js' }).first().click();
  await see(diff(d)).toContainText('test.skip(');
  await d.button('Split').click();
  await see(diff(d).locator('.token.keyword').first()).toBeVisible();
  await d.look('diff-split');
  await see(tree(d).getByRole('button', { name: 'total.test.js' })).toBeVisible();
  await tree(d).evaluate((element) => element.scrollTo(0, 0));
  await tree(d).getByRole('button', { name: 'a.bin' }).click();
  await see(d.region('Changes')).toContainText('A binary file');
  await tree(d).getByRole('button', { name: 'manual.md' }).click();
  await see(d.region('Changes')).toContainText('guide.md → manual.md');
  await see(tree(d)).not.toContainText('mine.txt');
  await tree(d).getByRole('button', { name: 'big.lock' }).click();
  await d.button('Show the diff').click();
  await see(diff(d)).toContainText('@@ -0,0 +1,40000 @@');
  expect(await diff(d).locator('tr').count()).toBeLessThan(200);
  await tree(d).getByRole('button', { name: 'src' }).click();
  await tree(d).evaluate((element) => element.scrollTo(0, 9999));
  await tree(d).getByRole('button', { name: 'emoji' }).click();
  await see(diff(d)).toContainText('晚安');
  await d.look('diff-long-path');
  await d.region('Boundary').scrollIntoViewIfNeeded();
  await d.look('review-end');

  await d.button('Accept…').click();
  await see(d.page.getByRole('checkbox', { name: '.envrc' })).not.toBeChecked();
  await see(d.page.getByRole('checkbox', { name: 'deleted gone.txt' })).toBeChecked();
  await d.look('accept');
  await d.button('As a commit on a new branch').click();
  await d.button('Accept 70 files').click();
  await see(d.region('Outcome')).toContainText(`to the branch nightjar/${runId}`);
  expect(git(d, 'show', `nightjar/${runId}:src/part73.js`)).toContain('73');
  expect(git(d, 'status', '--short')).toBe(' M mine.txt\n');

  await d.button('Accept more…').click();
  await d.button('Choose none').click();
  await d.page.getByRole('checkbox', { name: '.envrc' }).check();
  await d.button('Accept 1 file').click();
  await see(d.region('Outcome')).toContainText('Wrote 1 file');
  expect(git(d, 'status', '--short')).toBe(' M mine.txt\n?? .envrc\n');
});

test('work can be rewound, sent back with comments, exported, forked and deleted, and a conflict writes nothing', async () => {
  const raise = ({ goal }: { goal: object }) => call('update_goal', { ...goal, action: 'edit', max_rounds: 999 });
  const d = await desk(
    { worker: [fix, raise, say('One.'), bash('echo two > two.txt')], judge: [notMet(), met] },
    { files: BASKET },
  );
  await d.run('--goal', GOAL, '--check', 'node --test');
  await openReview(d);

  await d.button('Timeline').click();
  await d.look('timeline');
  await d.field('Show').selectOption('Goal and authority');
  await see(d.button(/Refused: edit/)).toContainText('The turn held round 1 at revision 1, and no human message');
  await d.button('Review').click();
  await d.field('Changes of').selectOption('Round 2');
  await see(tree(d)).toHaveText('Atwo.txt');
  await d.field('Changes of').selectOption('The whole run');

  await d.button('More actions').click();
  await d.look('menu');
  await d.button('Rewind…').click();
  await see(d.page.getByRole('dialog').getByRole('listitem')).toHaveText([/two\.txt/]);
  await d.look('rewind');
  await d.button('Rewind 1 file').click();
  await see(d.region('Outcome')).toContainText('No longer proven: changed since it was judged');
  await see(d.region('Outcome')).toContainText('choose "Set a follow-up goal" in the run');
  await see(d.region('Proof')).toContainText('Passed, stale');
  await d.region('Proof').getByRole('button', { name: 'Run the checks again' }).click();
  await see(d.region('Proof')).not.toContainText('stale');

  await d.button('Comment on line 3').click();
  await d.page.keyboard.type('Default the quantity to 1.');
  await d.look('comment');
  d.model.play({
    worker: [call('edit', { path: 'src/total.js', old: 'item.quantity', new: '(item.quantity ?? 1)' })],
    judge: met,
  });
  await d.button('Send back 1 comment…').click();
  await d.look('send-back');
  await d.button('Send back and resume').click();
  await see(d.region('Changes')).toContainText('item.quantity ?? 1');
  await see(d.region('Outcome')).toContainText('Done: checked and judged');
  expect(d.events('goal/change').at(-1)?.goal?.objective).toContain(
    '"src/total.js", line 3: Default the quantity to 1.',
  );

  const filePath = join(d.root, 'exported');
  const answers = await d.app.evaluateHandle(({ dialog }, filePath) => {
    const answers = ['Cancel', 'Replace'];
    dialog.showSaveDialog = async () => ({ canceled: false, filePath });
    dialog.showMessageBox = async (_parent: object, options?: { buttons?: string[] }) => ({
      response: options?.buttons?.indexOf(answers.shift() ?? '') ?? -1,
      checkboxChecked: false,
    });
    return answers;
  }, filePath);
  const exported = () => existsSync(filePath) && readFileSync(filePath, 'utf8');
  await d.menu('Export a patch…');
  await expect.poll(exported).toContain('+++ b/src/total.js');
  await d.menu('Export the report…');
  await expect.poll(() => answers.jsonValue()).toEqual(['Replace']);
  await see(d.page.locator('[aria-busy=true]')).toHaveCount(0);
  expect(exported()).toContain('+++ b/src/total.js');
  await d.menu('Export the report…');
  await expect.poll(exported).toContain('checked and judged');

  const mine = BASKET['src/total.js'].replace('item.price', 'item.cost');
  writeFiles(d.project, { 'src/total.js': mine });
  await d.button('Accept').click();
  await see(d.region('1 conflict')).toContainText('src/total.js');
  expect(readFileSync(join(d.project, 'src/total.js'), 'utf8')).toBe(mine);
  await d.page.keyboard.press('Escape');

  await d.menu('Fork');
  await see(d.region('Outcome')).toContainText('Forked from');
  await d.button('Discard…').first().click();
  await d.button('Discard the run').click();
  await see(d.status()).toHaveText('Discarded');
  await see(d.button('Accept after all…')).toBeVisible();
  await d.look('discarded');
  await d.button('Settings').click();
  await d.button('Storage').click();
  await see(d.page.locator('main').getByRole('listitem').last()).toContainText(/\d kB/);
  await d.look('settings-storage');
  await d
    .button(/^Delete /)
    .last()
    .click();
  await d.button('Delete the run').click();
  await expect.poll(() => d.runIds().length).toBe(1);
});

test('a run of 100,000 events is paged and searched while another streams, and Pause answers', async () => {
  const d = await desk({});
  const { runId } = (await d.run('--goal', 'The long night')).json;
  await lengthen(d, runId, 100_000, 200);
  d.model.play({ worker: [bash('while :; do echo chatter $((++n)); sleep 0.01; done'), hang] });
  await d.launch();
  await d.fillGoal('The noisy one');
  await d.startGoal();
  await see(d.page.locator('main pre')).toContainText(/chatter \d+/);
  await see(d.page.getByText(/^bash while/)).toBeVisible();
  await d.look('streaming');

  await d.page.getByRole('navigation').getByRole('button', { name: 'The long night' }).click();
  await d.button('Timeline').click();
  const events = d.page.getByRole('group', { name: 'Events' });
  await see(events).toContainText('Notice number 100000.');
  await events.evaluate((element) => element.scrollTo(0, element.scrollHeight / 2));
  await see(events).toContainText('Notice number 50005.');
  expect(await events.getByRole('button').count()).toBeLessThan(60);
  await d.field('Search the timeline').fill('NUMBER 77777.');
  await see(events.getByRole('button')).toHaveText([/Notice number 77777\./]);

  await d.button('Home').click();
  await d.button('Pause').click();
  await see(d.region('Stopped')).toContainText('The noisy one');
});

test('the home screen sorts a mixed night, and the review shows screenshots and damage', async () => {
  const site = await listen('127.0.0.2', (_request, response) =>
    response.setHeader('content-type', 'text/html').end('<h1>The new landing page</h1>'),
  );
  const d = await desk({
    worker: [call('browser', { action: 'open', url: `http://${site}/` }), call('browser', { action: 'screenshot' })],
  });
  await d.run('--goal', 'Polish the landing page', ...d.profile({ hosts: [site], external: { browser: 'allow' } }));
  await d.run('--goal', 'Port the importer to Zig', '--check', 'no-such-compiler build');
  d.model.play({ worker: [bash('true', { needs: { hosts: [site] } })] });
  await d.run('--goal', 'Refresh the exchange rates');
  d.model.play({ worker: { status: 401, error: { message: 'Incorrect API key' } } });
  const damaged = (await d.run('--goal', 'Translate the manual 翻译手册')).json.runId;
  const lines = readFileSync(d.logFile(damaged), 'utf8').split('\n');
  writeFileSync(d.logFile(damaged), lines.toSpliced(5, 1, '{}').join('\n'));

  await d.launch();
  await see(d.page.locator('header').first()).toContainText('1 needs you · 1 done (1 flagged) · 2 stopped');
  await d.look('home');
  await d.button('Review').click();
  await see(d.region('Screenshots').getByRole('img')).toHaveJSProperty('complete', true);
  expect(
    await d
      .region('Screenshots')
      .getByRole('img')
      .evaluate((image) => image.clientHeight),
  ).toBeGreaterThan(50);
  await d.page.getByRole('navigation').getByRole('button', { name: 'Port the importer' }).click();
  await see(d.region('Outcome')).toContainText('no-such-compiler');
  await d.look('setup-error');
  await d.page.getByRole('navigation').getByRole('button', { name: 'Translate the manual' }).click();
  await see(d.page.getByRole('alert').first()).toContainText('read-only');
  await see(d.button('Resume')).toHaveCount(0);
  await see(d.region('Changes')).not.toContainText('No file has changed');
  await d.look('damaged');
});

test('a goal in place waits for its start time, and its wording, profile and limits can be changed', async () => {
  const d = await desk({ worker: [bash('echo one > one.txt'), say('Done.'), hang], judge: notMet() });
  await d.launch();
  await d.fillGoal('Count to one');
  await d.button('In place').click();
  await see(d.region('Where it works')).toContainText('It changes your own files');
  await d.page.getByText('More options').click();
  await d.field('Start time').fill(inHours(2));
  await d.look('new-goal-options');
  await d.startGoal();
  await see(d.page.getByText(/It starts at/)).toBeVisible();
  await d.button('Pause').click();
  await see(d.status()).toHaveText('Paused');

  await d.menu('Edit the goal…');
  await d.field('Goal').fill('Count to two');
  await d.button('Save').click();
  await see(d.page.getByRole('heading', { level: 1 })).toHaveText('Count to two');
  await d.menu('Change what it may do…');
  await d.field('Web pages').selectOption('Deny');
  await d.button('Save').click();
  await d.menu('Change the limits…');
  await d.field('Rounds').fill('1');
  await d.field('Spend cap, $').fill('2.5');
  await d.look('limits');
  expect(d.model.requests).toEqual([]);
  await d.button('Save and resume').click();
  await see(d.page.getByText(/It starts at/)).toBeVisible();
  await d.button('Pause').click();
  await d.button('Start now').click();
  await see(d.status()).toHaveText('Out of rounds');
  expect(d.events('run/config').at(-1)?.config).toMatchObject({
    budgets: { maxCost: 2.5 },
    profile: { external: { web: 'deny' } },
  });
  expect(readFileSync(join(d.project, 'one.txt'), 'utf8')).toBe('one\n');

  await d.menu('Mark as done');
  await see(d.region('Outcome')).toContainText('marked done by you');
  await d.menu('Set a follow-up goal…');
  await d.field('Goal').fill('Count to three');
  await d.startGoal();
  await see(d.status()).toHaveText('Working');

  // The system ends the app without being asked.
  d.app.process().kill('SIGTERM');
  await expect.poll(() => d.events('run/stopped').at(-1)?.stop).toBe('interrupted');
});
