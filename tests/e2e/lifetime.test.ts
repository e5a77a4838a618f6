import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { expect, test } from 'vitest';
import { electronPath } from '../../scripts/setup.mjs';
import { eventually } from '../support/cli.ts';
import { bash, call, hang, say } from '../support/model-server.ts';
import { APP_ARGUMENTS, type Desk, desk, held, inHours, see } from './desk.ts';
import { listen } from './projects.ts';
import { watchTray } from './tray.ts';

const awake = (d: Desk) =>
  d.app.evaluate(({ powerSaveBlocker }) => [0, 1, 2, 3, 4].some((id) => powerSaveBlocker.isStarted(id)));

test('a run outlives its window, a crash of the page and a second launch, and quitting asks first', async () => {
  const d = await desk({ worker: hang });
  await d.launch();
  await d.fillGoal('Keep going');
  await d.startGoal();
  await expect.poll(() => d.model.requests.length).toBe(1);

  await d.closeWindow();
  await expect
    .poll(() => d.app.evaluate(({ app }) => app.getAppMetrics().filter(({ type }) => type === 'Tab')))
    .toEqual([]);
  await d.reopen(() => once(spawn(electronPath(), APP_ARGUMENTS, { env: d.session.env, stdio: 'ignore' }), 'exit'));
  await see(d.region('Still going')).toContainText('Keep going');

  // Playwright does not follow a page through a crash, so from here the main process is asked.
  const afterCrash = await d.app.evaluate(async ({ BrowserWindow }) => {
    const contents = BrowserWindow.getAllWindows()[0]?.webContents;
    if (!contents) return undefined;
    const reloaded = new Promise((resolve) => contents.once('did-finish-load', () => resolve(true)));
    process.kill(contents.getOSProcessId(), 'SIGKILL');
    await reloaded;
    return contents.executeJavaScript('nightjar.runs({})');
  });
  expect(afterCrash.value).toMatchObject([{ status: 'working' }]);

  const quit = (response: number) =>
    d.app.evaluate(
      ({ app, BrowserWindow, dialog }, response) =>
        new Promise((resolve) => {
          dialog.showMessageBox = async (parent: object, options?: object) => {
            resolve({ attached: parent instanceof BrowserWindow, ...options });
            return { response, checkboxChecked: false };
          };
          app.quit();
        }),
      response,
    );
  // On macOS a question without a window would hold up every run until it is answered.
  expect(await quit(0)).toMatchObject({ attached: true, message: 'Quit and interrupt 1 run?' });
  expect([d.events('run/stopped'), d.events('run/started').length, d.model.requests.length]).toEqual([[], 1, 1]);
  await Promise.all([once(d.app.process(), 'exit'), quit(1)]);
  expect(d.events('run/stopped')).toMatchObject([{ stop: 'interrupted' }]);
  expect(d.session.titles()).toEqual([]);
});

test('the machine is kept awake while a run works, waits or is queued, and a sleep is on the timeline', async () => {
  const first = held(bash('touch done'));
  const quota = { status: 429, headers: { 'retry-after': '2100' } };
  const d = await desk(
    { worker: [first.step, say('Done.'), bash('true'), quota, { status: 401 }, hang] },
    { settings: { concurrency: 1 } },
  );
  await d.launch();
  const tray = await watchTray(d);
  expect(await awake(d)).toBe(false);
  for (const goal of ['The first', 'The second']) {
    await d.fillGoal(goal);
    await d.startGoal();
  }
  await see(d.status()).toHaveText('Queued');
  expect([await awake(d), await tray.tip()]).toEqual([true, 'Nightjar: Working']);

  first.release();
  await see(d.status()).toHaveText('Waiting for provider');
  await see(d.page.getByText(/It tries again at .*\d\d:\d\d/)).toBeVisible();
  await d.look('waiting');
  expect(await awake(d)).toBe(true);
  expect(await tray.labels()).toEqual(
    expect.arrayContaining(['Done · project: The first', 'Waiting for provider · project: The second']),
  );
  await d.app.evaluate(({ powerMonitor }) => ['suspend', 'resume'].map((event) => powerMonitor.emit(event)));
  await d.button('Timeline').click();
  await see(d.page.getByRole('group', { name: 'Events' })).toContainText('The computer slept');

  await tray.click('Pause All');
  await see(d.status()).toHaveText('Paused');
  await expect.poll(() => awake(d)).toBe(false);
  await expect.poll(tray.labels).toContain('Resume');
  await tray.click('Resume');
  await expect.poll(d.session.titles).toEqual(['Done · project', 'Provider failed · project']);
  await expect.poll(tray.labels).toContain('Provider failed · project: The second');
  await expect.poll(d.session.onScreen).toBe(2);
  await tray.click('Resume');
  // A run that goes again takes its alert back.
  await expect.poll(d.session.onScreen).toBe(1);
  await see(d.status()).toHaveText('Working');
  await expect.poll(() => awake(d)).toBe(true);
});

test('each stop has one alert that opens its own run, and quiet hours hold back all but the webhook', async () => {
  const posted: string[] = [];
  const phone = await listen('127.0.0.1', async (request, response) => {
    posted.push(Buffer.concat(await request.toArray()).toString());
    response.end();
  });
  const d = await desk({ worker: say('May I delete old/?') }, { files: { 'old/secret-code.js': '' } });
  await d.launch();
  await d.fillGoal('Tidy <b>up</b>', 'false');
  await d.startGoal();
  await expect.poll(d.session.titles).toEqual(['Stalled · project']);
  await see(d.region('Outcome').getByRole('figure')).toContainText('May I delete old/?');
  await d.look('stalled');

  await d.button('Settings').click();
  await d.button('Notifications').click();
  await d.field('Hold notifications until quiet hours end').check();
  await d.field('Quiet from').fill(inHours(-1));
  await d.field('Quiet until').fill(inHours(1));
  await d.field('Webhook address').fill(`http://${phone}/private-topic`);
  await d.button('Save').click();
  await see(d.page.getByText('Sending Plain JSON messages')).toBeVisible();
  await d.look('settings-alerts');
  expect(await d.page.evaluate('nightjar.preferences({}).then(JSON.stringify)')).not.toContain('private-topic');

  d.model.play({ worker: [call('write', { path: 'a.txt', content: 'a' })] });
  await d.fillGoal('Write a file', '');
  await d.startGoal();
  await expect
    .poll(() => posted.map((body) => JSON.parse(body)))
    .toMatchObject([{ stop: 'complete', project: 'project' }]);
  expect(posted[0]).not.toMatch(/a\.txt|Write a file/);
  await see(d.status()).toHaveText('Done');
  expect(d.session.titles()).toHaveLength(1);

  // The alert of the first run is still there. It opens that run, and changes nothing.
  const lengths = () => d.runIds().map((runId) => d.log(runId).length);
  const before = lengths();
  d.session.click();
  await see(d.page.getByRole('heading', { level: 1 })).toHaveText('Tidy <b>up</b>');
  expect(lengths()).toEqual(before);

  d.model.play({ worker: hang });
  await d.field('Message').fill('Yes, delete it.');
  await d.button('Send and resume').click();
  await expect.poll(() => d.model.requests.at(-1)?.body).toContain('Yes, delete it.');
});

test('without notifications, the tray and the home screen still say what needs the person', async () => {
  const d = await desk({ judge: say('{}') }, { notifications: false });
  await d.launch();
  const tray = await watchTray(d);
  await d.fillGoal('Read a page');
  await d.button('Rehearse first').click();
  await see(d.page.getByRole('dialog')).toContainText('Notifications do not show');
  await d.button('Close').click();
  const site = await listen('127.0.0.2', (_request, response) => response.end());
  d.model.play({ worker: [call('web_fetch', { url: `http://${site}/` })] });
  await d.startGoal();
  await see(d.region('Request')).toContainText('every web page');
  await expect.poll(tray.tip).toBe('Nightjar: Needs you');

  // A run of the CLI's shows too, and cannot be changed from here.
  d.model.play({ worker: hang });
  const terminal = d.start('run', ...d.flags('--goal', 'From the terminal'));
  await d.button('Home').click();
  await see(d.region('Needs you')).toContainText('Read a page');
  await d.region('Still going').getByRole('button', { name: 'From the terminal' }).click();
  await see(d.page.getByText('Another process')).toBeVisible();
  await see(d.button('Pause')).toHaveCount(0);

  // The tray learns of its end with no window open.
  await d.closeWindow();
  terminal.child.kill('SIGKILL');
  await expect.poll(tray.labels).toContain('Interrupted · project: From the terminal');
});

test('a shutdown of the system is held back until the runs have stopped', async () => {
  const d = await desk({ worker: hang });
  await d.launch();
  await d.fillGoal('Keep going');
  await d.startGoal();
  const exited = once(d.app.process(), 'exit');
  const delayed = await d.app.evaluate(({ powerMonitor }) => {
    const event = new Event('shutdown', { cancelable: true });
    powerMonitor.emit('shutdown', event);
    return event.defaultPrevented;
  });
  expect(delayed).toBe(true);
  await exited;
  expect(d.events('run/stopped')).toMatchObject([{ stop: 'interrupted' }]);
});

test('in a real panel, the menu of the tray resumes a run and its icon brings the window back', async () => {
  const d = await desk({ worker: [{ status: 401 }, hang] }, { panel: true });
  const { xdotool } = d.session;
  const clickIcon = (button: string) => xdotool('mousemove', '12', '16', 'click', button);
  await d.run();
  await d.launch();
  await see(d.region('Stopped')).toBeVisible();
  await d.closeWindow();

  // Until the panel has drawn the icon and its menu, the same presses do nothing.
  await eventually(async () => {
    if (d.events('run/started').length > 1) return;
    xdotool('key', 'Escape');
    clickIcon('3');
    xdotool('sleep', '1', 'key', 'Down', 'Down', 'Down', 'Down', 'Return');
    await expect.poll(() => d.events('run/started'), { timeout: 5000 }).toHaveLength(2);
  });
  expect(d.log().findLast(({ type }) => type === 'goal/change')).toMatchObject({ source: { kind: 'human' } });
  await d.reopen(() => clickIcon('1'));
  await see(d.page.getByRole('heading', { level: 1 })).toHaveText('While you were away');
});

test('a full tray still lists the run that needs a decision, and shows where a title is cut', async () => {
  const d = await desk({});
  d.model.play({ worker: [call('web_fetch', { url: `http://${await listen('127.0.0.2', () => {})}/` })] });
  await d.run('--goal', 'Read the page, and then write down everything that it says');
  const { runId } = (await d.run()).json;
  for (let forks = 0; forks < 10; forks++) await d.cli('fork', runId);
  await d.launch();
  const tray = await watchTray(d);
  await d.cli('fork', runId);
  await expect.poll(tray.labels).toContain('Needs your approval · project: Read the page, and then write down every…');
});

test('About names the app', async () => {
  const d = await desk({});
  await d.launch();
  await d.app.evaluate(({ app }) => app.showAboutPanel());
  await expect.poll(() => d.session.xdotool('search', '--name', 'About Nightjar')).toMatch(/\d/);
});
