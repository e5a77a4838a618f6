import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { chromium } from 'playwright';
import { expect } from 'vitest';
import { encodeLine } from '#main/log/line';
import { electronPath } from '../scripts/setup.mjs';
import { APP_ARGUMENTS, type Desk, desk, see } from '../tests/e2e/desk.ts';
import { eventually } from '../tests/support/cli.ts';
import { bash, met } from '../tests/support/model-server.ts';
import { benchmark, grouped, median, medians, repeated, report, reportTasks, scaled } from './measure.ts';
import { longestTasks, scrollThrough, timeClick } from './page.ts';
import { treeOf } from './processes.ts';
import { runToEnd, sourceText, stepsOfCli, TRUE, timeSteps, UNLIMITED } from './steps.ts';

const LAUNCH_PATIENCE_MS = 3000;

/** A run that the endpoint stopped at once. The window resumes it with limits that its form does not offer. */
async function stoppedRun(d: Desk, goal: string): Promise<void> {
  d.model.play({ worker: { status: 401 } });
  expect((await d.run(...UNLIMITED, '--goal', goal)).json.stop).toBe('provider-error');
}
const openRun = (d: Desk, goal: string) => d.page.getByRole('navigation').getByRole('button', { name: goal }).click();

benchmark('app', async () => {
  const d = await desk({});
  await repeated(5, (turn) => stoppedRun(d, `Goal ${turn}`));
  await d.launch();
  const { app, cli } = await medians(5, async (turn) => {
    await openRun(d, `Goal ${turn}`);
    const judged = new Promise((resolve) =>
      d.model.play({
        judge(seen) {
          resolve(seen);
          return met(seen);
        },
      }),
    );
    const app = await timeSteps(d, TRUE, () =>
      d
        .button('Resume')
        .click()
        .then(() => judged),
    );
    await see(d.region('Outcome')).toContainText('Done');
    await sleep(1000);
    return { app: app.step, cli: (await stepsOfCli(d, TRUE)).step };
  });
  report('app', 'A step that the app drives, with the run on screen', {
    value: app,
    baseline: ['the CLI', cli],
    target: { ratio: 1.5 },
  });
});

/** To the page's largest paint, which must be in `main`. Nothing is attached until afterwards, as that slows a launch. */
async function timeLaunch(d: Desk, args: string[], shown: string): Promise<number> {
  const startedAt = Date.now();
  const child = spawn(electronPath(), ['--remote-debugging-port=0', ...args], { env: d.session.env });
  let said = '';
  child.stderr.on('data', (chunk) => {
    said += chunk;
  });
  try {
    await sleep(LAUNCH_PATIENCE_MS);
    const browser = await chromium.connectOverCDP(
      await eventually(() => /ws:\S+/.exec(said)?.[0] ?? expect.fail(said)),
    );
    const page = await eventually(() => browser.contexts()[0]?.pages()[0] ?? expect.fail('There is no window.'));
    await see(page.locator('main')).toContainText(shown);
    const paintedAt = await page.evaluate(
      () =>
        new Promise<number>((resolve, reject) => {
          setTimeout(() => reject(new Error('The largest paint was not in main.')), 5000);
          new PerformanceObserver((list) => {
            const last = list.getEntries().at(-1) as LargestContentfulPaint;
            if (last.element?.closest('main')) resolve(performance.timeOrigin + last.startTime);
          }).observe({ type: 'largest-contentful-paint', buffered: true });
        }),
    );
    return paintedAt - startedAt;
  } finally {
    if (child.kill('SIGKILL')) await once(child, 'exit');
  }
}

/** The same log under another id, with a sound chain. */
function copyRun({ log, logFile }: Desk, from: string, to: string): void {
  let previous = '';
  const lines = log(from).map(({ hash: _hash, ...event }) => {
    const { line, hash } = encodeLine(previous, JSON.parse(JSON.stringify(event).replaceAll(from, to)));
    previous = hash;
    return line;
  });
  mkdirSync(dirname(logFile(to)));
  writeFileSync(logFile(to), lines.join(''));
}

benchmark('launch', async () => {
  const d = await desk({ worker: [bash('echo done > result.txt')] });
  const runId = await runToEnd(d, '--check', 'test -f result.txt');
  const runs = scaled(500);
  for (let index = 1; index < runs; index++) copyRun(d, runId, `${runId}${index}`);
  await d.cli('list');
  const empty = APP_ARGUMENTS.with(-1, join(import.meta.dirname, 'empty-window.cjs'));
  const { app, bare } = await medians(7, async () => ({
    app: await timeLaunch(d, APP_ARGUMENTS, `${runs} done`),
    bare: await timeLaunch(d, empty, 'Empty'),
  }));
  report('launch', `Launch to the home screen, with ${grouped(runs)} runs`, {
    value: app,
    baseline: ['an empty Electron window', bare],
  });
});

benchmark('diff', async () => {
  const paths = Array.from({ length: scaled(2000) }, (_, index) => `src/m${index % 100}/f${index}.js`);
  const files = Object.fromEntries(paths.map((path, index) => [path, sourceText(index ? 60 : 3000, `f${index}v`)]));
  const d = await desk({ worker: [bash("sed -i '1~4s/const/let/' src/*/*.js")] }, { files });
  await runToEnd(d);
  const [tree, diff] = ['[aria-label="Changed files"]', '[aria-label="Diff"]'];
  await d.launch();
  const { open, ...opening } = await medians(5, async () => {
    await d.button('Home').click();
    await d.page.reload();
    const review = d.page.locator('main button', { hasText: /^Review$/ });
    await review.hover();
    await sleep(500);
    let open = 0;
    const tasks = await longestTasks(d, async () => {
      ({ open } = await timeClick(d, review, { open: /00 files.*export let/s }));
      await sleep(500);
    });
    return { open, ...tasks };
  });
  report('diff', `Opening a ${grouped(paths.length)}-file diff as the first review of a window`, { value: open });
  reportTasks('diff', 'it opens', opening);

  await d.page.locator(tree).scrollIntoViewIfNeeded();
  const browse = async () => {
    await scrollThrough(diff, d);
    await scrollThrough(tree, d);
    await d.page.locator(tree).evaluate((list) => list.scrollTo(0, 0));
    for (const name of ['f100.js', 'f1000.js', 'f0.js']) {
      await d.page.locator(`${tree} [title$="/${name}"]`).click();
      await sleep(200);
    }
  };
  reportTasks('diff', 'scrolling it and picking files', await medians(5, () => longestTasks(d, browse)));
});

benchmark('pause', async () => {
  const d = await desk({}, { settings: { concurrency: 8 } });
  await repeated(8, (turn) => stoppedRun(d, `Goal ${turn}`));
  // The model answers at once, so the eight keep every core busy.
  d.model.play({ worker: ({ index }) => bash(`echo ${index} > count.txt; seq 100`) });
  await d.launch();
  await repeated(8, async (turn) => {
    await openRun(d, `Goal ${turn}`);
    await d.button('Resume').click();
    await see(d.status()).toContainText('Working');
  });
  const { answered, stopped } = await medians(8, async (turn) => {
    await openRun(d, `Goal ${turn}`);
    await sleep(1000);
    d.model.requests.length = 0;
    const times = await timeClick(d, d.button('Pause'), {
      answered: /^Goal \dPaus(ing|ed)/,
      stopped: /^Goal \dPaused/,
    });
    await d.button('Resume').click();
    await see(d.status()).toContainText('Working');
    return times;
  });
  report('pause', 'Pause is logged and shown, with eight runs stepping flat out', {
    value: answered,
    target: { value: 200 },
  });
  report('pause', 'The same, until its sandbox has ended and its stop is logged', { value: stopped });
});

benchmark('idle', async () => {
  const seconds = 10;
  const d = await desk({ worker: [bash('true')] });
  await d.launch();
  await d.fillGoal('A short goal');
  await d.startGoal();
  await see(d.region('Outcome')).toContainText('Done');
  await d.closeWindow();
  await sleep(5000);
  const tree = () => treeOf(Number(d.app.process().pid));
  const spent = () => tree().reduce((sum, { cpuSeconds }) => sum + cpuSeconds, 0);
  const shares = await repeated(3, async () => {
    const before = spent();
    await sleep(seconds * 1000);
    return ((spent() - before) / seconds) * 100;
  });
  const renderers = await d.app.evaluate(({ app }) => app.getAppMetrics().filter(({ type }) => type === 'Tab').length);
  report('idle', 'Idle in the tray after a run', {
    value: median(shares),
    unit: '% of a core',
    target: { value: 0.5 },
  });
  report('idle', 'Renderers alive', { value: renderers, unit: '', target: { value: 0 } });
});
