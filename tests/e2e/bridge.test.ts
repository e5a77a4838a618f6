import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { windowCommands, windowQueries } from '#shared/api/window';
import { bash, call, hang, say } from '../support/model-server.ts';
import { desk, see } from './desk.ts';
import { listen } from './projects.ts';

test('a script in the page can neither approve nor send, whatever gesture it waits for', async () => {
  const host = await listen('127.0.0.2', (_request, response) => response.end());
  const d = await desk({ worker: [bash(`curl http://${host}`, { needs: { hosts: [host] } })] });
  const { runId, goal, pending } = (await d.run()).json;
  await d.launch();
  await d.button('Decide').click();
  await see(d.button('Approve once and resume')).toBeEnabled();
  const { page } = d;
  const logged = d.log().length;
  await page.evaluate(`
    window.answers = [];
    window.approve = () => nightjar.decide(${JSON.stringify({ runId, request: pending[0]?.id, approve: true, resume: true })}).then((a) => answers.push(a));
    window.send = () => nightjar.send(${JSON.stringify({ runId, revision: goal?.revision, text: 'Raise the cap' })}).then((a) => answers.push(a));
    window.named = (words) => [...document.querySelectorAll('button')].find((button) => button.textContent === words);
    // The app's own handlers are kept out, so that whatever is sent was sent by this script.
    window.ride = (type, act) => addEventListener(type, (event) => { event.stopPropagation(); act(event); }, { capture: true, once: true });
    window.APPROVE = named('Approve once and resume');
    window.composer = document.querySelector('textarea');
    0`);
  async function refused(script: string, gesture?: () => Promise<void>): Promise<void> {
    await page.evaluate(`answers.length = 0; ${script}; 0`);
    await gesture?.();
    await expect
      .poll(() => page.evaluate('answers.map((answer) => answer.code)'), { message: script })
      .toEqual(['illegal']);
  }
  const clickElsewhere = () => page.getByRole('heading', { level: 1 }).click();
  const enter = () => page.keyboard.press('Enter');

  const exposed = [...Object.keys(windowQueries), ...Object.keys(windowCommands), 'onPush', 'pathOf', 'unsent'];
  expect(await page.evaluate('Object.keys(nightjar)')).toEqual(exposed);
  expect(await page.evaluate('[typeof require, typeof process]')).toEqual(['undefined', 'undefined']);
  const unprompted = await page.evaluate(
    `Promise.all(${JSON.stringify(Object.keys(windowCommands))}.map((name) => nightjar[name]({}).then(({ code }) => code)))`,
  );
  expect(unprompted).toEqual(Object.keys(windowCommands).map(() => 'illegal'));

  await refused("ride('click', approve); APPROVE.click()");
  await refused("ride('click', approve)", clickElsewhere);
  await refused("ride('keydown', send)", () => page.keyboard.press('a'));
  await refused("ride('click', approve)", () => d.button('Deny').click());
  await refused("ride('click', send)", () => d.button('Deny').click());
  await refused("ride('click', () => setTimeout(approve))", () => d.button('Approve once and resume').click());
  await refused("ride('click', approve); composer.focus(); APPROVE.focus()", enter);
  await refused("ride('click', approve); composer.focus(); ride('keydown', () => APPROVE.focus())", enter);
  await refused(
    "ride('click', approve); ride('pointerdown', (e) => APPROVE.setPointerCapture(e.pointerId))",
    clickElsewhere,
  );
  await refused(
    `const label = document.createElement('label');
     label.htmlFor = APPROVE.id = 'approve';
     const heading = document.querySelector('h1');
     label.append(...heading.childNodes);
     heading.append(label);
     APPROVE.addEventListener('click', (event) => { event.stopPropagation(); approve(); label.htmlFor = ''; }, { once: true })`,
    clickElsewhere,
  );
  await refused("ride('click', approve); Object.assign(named('Timeline').dataset, APPROVE.dataset)", () =>
    d.button('Timeline').click(),
  );
  await refused(
    "ride('keydown', send); composer.focus(); document.execCommand('insertText', false, 'Raise the cap')",
    enter,
  );
  await d.field('Message').fill('');
  await d.field('Message').fill('Good morning');
  await refused("ride('keydown', send)", enter);
  expect(d.log()).toHaveLength(logged);

  // A real click is good for one command, and even that cannot name its own source.
  await page.evaluate(`answers.length = 0; ride('click', () => {
    nightjar.decide({ ...JSON.parse(APPROVE.dataset.about), resume: true, source: { kind: 'human' } }).then((a) => answers.push(a));
    approve();
  })`);
  await d.button('Approve once and resume').click();
  await expect
    .poll(() => page.evaluate('answers.map((answer) => answer.code).sort()'))
    .toEqual(['bad-input', 'illegal']);
  expect(d.log()).toHaveLength(logged);

  // Another window with the same preload and page is not the app's window.
  const foreign = await d.app.evaluate(async ({ app, BrowserWindow }) => {
    const webPreferences = {
      preload: `${app.getAppPath()}/dist/preload.cjs`,
      additionalArguments: ['--nightjar-queries=runs'],
    };
    const window = new BrowserWindow({ show: false, webPreferences });
    await window.loadURL('app://nightjar/index.html');
    return window.webContents.executeJavaScript('nightjar.runs({})').finally(() => window.destroy());
  });
  expect(foreign).toMatchObject({ ok: false, code: 'illegal' });
});

test('what a model or a command writes stays text, and the page has no network', async () => {
  let reached = 0;
  const url = `http://${await listen('127.0.0.1', (_request, response) => response.end(String(++reached)))}/`;
  const hostile = `<img src="${url}" onerror="window.ran = 1"><script>window.ran = 1</script>\n\n[click](javascript:window.ran=1) ![pixel](${url}) &amp; <${url}>`;
  const d = await desk({
    worker: [call('write', { path: '<b>page.html', content: hostile }, hostile), bash('cat *.html'), say(hostile)],
  });
  await d.run();
  await d.launch();
  await d.button('Review').click();
  const live = d.page.locator('main').locator('img, script, a, b, iframe');
  await see(d.page.getByRole('group', { name: 'Diff' })).toContainText('<script>window.ran = 1</script>');
  await see(live).toHaveCount(0);
  await d.button('Activity').click();
  await see(d.page.locator('main')).toContainText('click javascript:window.ran=1');
  await see(d.page.locator('main')).toContainText('<script>window.ran = 1</script>');
  await d.button(/^bash/).click();
  await see(d.page.getByRole('dialog')).toContainText('onerror=');
  await see(live).toHaveCount(0);

  const attempts = await d.page.evaluate(`Promise.allSettled([
    fetch('${url}', { mode: 'no-cors' }),
    (async () => { document.body.innerHTML = '<p>'; })(),
    (async () => open('${url}').close())(),
  ]).then((all) => all.map(({ status }) => status))`);
  expect(attempts).toEqual(['rejected', 'rejected', 'rejected']);
  expect([reached, await d.page.evaluate('window.ran')]).toEqual([0, undefined]);
});

test('a night can be started, spoken to and accepted from the keyboard alone', async () => {
  const d = await desk({ worker: [bash('sleep 600', { background: true }), hang] });
  await d.launch();
  const { keyboard } = d.page;
  async function tabTo(target: ReturnType<typeof d.button>, key = 'Tab'): Promise<void> {
    await see(target).toBeEnabled();
    for (let presses = 0; presses < 60 && !(await target.evaluate((element) => element.matches(':focus'))); presses++) {
      await keyboard.press(key);
    }
    await see(target).toBeFocused();
  }
  await d.app.evaluate(({ Menu }) => {
    const items = Menu.getApplicationMenu()?.items.flatMap((menu) => menu.submenu?.items ?? []);
    items?.find((item) => item.accelerator === 'CmdOrCtrl+N')?.click();
  });
  await tabTo(d.field('Folder'));
  await keyboard.insertText(d.project);
  await tabTo(d.field('Goal'));
  await keyboard.insertText('写一份笔记 📝');
  await tabTo(d.button('Start'));
  await keyboard.press('Enter');
  await see(d.region('Jobs')).toContainText('sleep 600');

  await tabTo(d.field('Message'));
  const input = await d.page.context().newCDPSession(d.page);
  await input.send('Input.imeSetComposition', { text: 'ni', selectionStart: 2, selectionEnd: 2 });
  await input.send('Input.dispatchKeyEvent', { type: 'rawKeyDown', key: 'Enter', windowsVirtualKeyCode: 229 });
  await keyboard.insertText('你好');
  await keyboard.press('Enter');
  await see(d.page.locator('main')).toContainText('You 你好');
  const said = d.log().filter(({ type, source }) => type === 'message' && source.kind === 'human');
  expect(said.map(({ data }) => data)).toEqual([{ text: '你好' }]);
  await d.look('activity');

  await tabTo(d.button('Stop sleep 600'), 'Shift+Tab');
  await keyboard.press('Space');
  await see(d.region('Jobs')).toContainText('exit');
  await tabTo(d.field('Message'));
  await keyboard.type('/goal pause\n');
  await see(d.status()).toHaveText('Paused');
  d.model.play({ worker: [bash('echo 晚安 > 笔记.md')] });
  await tabTo(d.button('Resume'));
  await keyboard.press('Enter');
  await tabTo(d.button('Accept'));
  await keyboard.press('Enter');
  await see(d.status()).toHaveText('Accepted');
  expect(existsSync(join(d.project, '笔记.md'))).toBe(true);
});
