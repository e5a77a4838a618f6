import { execFile, execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, readFileSync, rmSync, symlinkSync } from 'node:fs';
import { type AddressInfo, createServer } from 'node:net';
import { join, resolve } from 'node:path';
import { promisify } from 'node:util';
import { expect, onTestFinished, test } from 'vitest';
import { eventually, writeFiles } from '../support/cli.ts';
import { bash, call } from '../support/model-server.ts';
import { type Desk, desk, see } from './desk.ts';
import { listen } from './projects.ts';

async function finishAndAccept(d: Desk, proof: string): Promise<void> {
  await d.startGoal();
  await see(d.region('Outcome')).toContainText(`Done: ${proof}`);
  expect(d.events('request/made')).toEqual([]);
  await d.button('Accept').click();
  await see(d.status()).toHaveText('Accepted');
}

/** A registry with two versions of one package. */
async function registry(folder: string): Promise<string> {
  const tarball = (version: string) => {
    writeFiles(folder, {
      'package/package.json': JSON.stringify({ name: 'owl', version }),
      'package/index.js': `module.exports = '${version}';`,
    });
    return execFileSync('tar', ['-czC', folder, 'package']);
  };
  const tarballs = new Map(['1.0.0', '2.0.0'].map((version) => [version, tarball(version)]));
  const host: string = await listen('127.0.0.2', ({ url = '' }, response) => {
    const wanted = /owl-(.*)\.tgz$/.exec(url)?.[1];
    const entry = (version: string) => ({
      name: 'owl',
      version,
      dist: { tarball: `http://${host}/owl/-/owl-${version}.tgz` },
    });
    const versions = { '1.0.0': entry('1.0.0'), '2.0.0': entry('2.0.0') };
    response.end(
      wanted ? tarballs.get(wanted) : JSON.stringify({ name: 'owl', 'dist-tags': { latest: '2.0.0' }, versions }),
    );
  });
  return host;
}

test('a dependency upgrade in a pnpm workspace, whose registry the rehearsal finds', async () => {
  const d = await desk({});
  const host = await registry(join(d.root, 'registry'));
  writeFiles(d.project, {
    '.gitignore': 'node_modules\n',
    '.npmrc': `registry=http://${host}/\nupdate-notifier=false\nfetch-retries=0\n`,
    'package.json': '{}',
    'pnpm-workspace.yaml': 'packages: [app]\n',
    'app/package.json': JSON.stringify({
      name: 'app',
      dependencies: { owl: '1.0.0' },
      scripts: { test: 'node test.js' },
    }),
    'app/test.js': "require('node:assert').equal(require('owl'), '2.0.0');",
  });
  const bin = join(d.home, 'bin');
  mkdirSync(bin);
  symlinkSync(resolve('node_modules/pnpm/bin/pnpm.cjs'), join(bin, 'pnpm'));
  writeFiles(d.home, { '.profile': `echo Welcome; PATH='${bin}:${d.env.PATH}'` });
  await promisify(execFile)(join(bin, 'pnpm'), ['install', '--lockfile-only'], { cwd: d.project, env: d.env });
  rmSync(join(d.home, '.local'), { recursive: true, force: true });

  const passing = JSON.stringify({ word: 'lantern' });
  d.model.play({
    worker: call('report', passing),
    judge: [{ text: passing }, { text: passing }, { text: passing }, { text: passing }],
    reviewer: { text: passing },
  });
  await d.launch();
  await d.fillGoal('Upgrade owl to 2.0.0');
  await d.button('pnpm -r test').click();
  await d.button('pnpm install').click();
  await see(d.button(`Reach ${host}`)).toBeVisible();
  await d.button('Rehearse first').click();
  const dialog = d.page.getByRole('dialog');
  await see(dialog).toContainText(`The sandbox refused ${host}`);
  await see(dialog).toContainText('Not safe to leave');
  await d.look('rehearsal-unsafe');
  await d.button(`Allow ${host}`).click();
  await see(dialog).toContainText('Safe to leave.');
  await d.look('rehearsal-safe');

  d.model.play({ worker: [bash('pnpm --filter app add --save-exact owl@2.0.0')] });
  await finishAndAccept(d, 'checked and judged');
  expect(readFileSync(join(d.project, 'pnpm-lock.yaml'), 'utf8')).toContain('owl@2.0.0');
  await see(d.region('Outcome')).toContainText(/install/i);

  await d.page.getByRole('navigation').getByRole('button', { name: 'New goal' }).click();
  await d.button('project').click();
  await see(d.field('Checks')).toHaveValue('pnpm -r test');
  await see(d.region('What it may do')).toContainText(host);
});

test('a Python project that needs a local database and a .env, with a draft that survives a restart', async () => {
  const reserved = createServer().listen(0, '127.0.0.1');
  await once(reserved, 'listening');
  const { port } = reserved.address() as AddressInfo;
  await once(reserved.close(), 'close');
  const database = spawn(
    'redis-server',
    ['--bind', '127.0.0.1', '--port', `${port}`, '--requirepass', 'hoot', '--save', ''],
    { stdio: 'ignore' },
  );
  onTestFinished(() => void database.kill());
  const stored = () =>
    execFileSync('redis-cli', ['-p', `${port}`, '-a', 'hoot', 'get', 'visits'], {
      encoding: 'utf8',
      stdio: 'pipe',
    }).trim();
  await eventually(stored);

  const files = {
    '.env': `REDIS_URL=redis://:hoot@localhost:${port}\n`,
    'visits.py': `import socket, urllib.parse
def visit():
    url = urllib.parse.urlparse(open('.env').read().split('=')[1].strip())
    with socket.create_connection((url.hostname, url.port)) as db, db.makefile() as replies:
        db.sendall(f'AUTH {url.password}\\r\\nDECR visits\\r\\n'.encode())
        replies.readline()
        return int(replies.readline()[1:])
`,
    'test_visits.py': `import unittest
from visits import visit
class Visits(unittest.TestCase):
    def test_counts_up(self):
        self.assertLess(visit(), visit())
`,
  };
  const d = await desk({ worker: [call('edit', { path: 'visits.py', old: 'DECR', new: 'INCR' })] }, { files });
  await d.launch();
  await d.fillGoal('Make visits count up');
  await see(d.button('Read .env')).toBeVisible();
  await d.look('new-goal-offers');
  for (const offer of ['python3 -m unittest', 'Read .env', `Use local port ${port}`]) await d.button(offer).click();
  await Promise.all([once(d.app.process(), 'exit'), d.app.close()]);

  await d.launch();
  await d.button('Set your first goal').click();
  await see(d.field('Goal')).toHaveValue('Make visits count up');
  await finishAndAccept(d, 'checked and judged');
  expect(readFileSync(join(d.project, 'visits.py'), 'utf8')).toContain('INCR');
  expect(stored()).toBe('2');
});

test('a plain folder of documents, with no git and no checks, under standing instructions', async () => {
  const summary = call('write', { path: '会议 notes/summary.md', content: '# Summary\n\nWe ship in May.\n' });
  const d = await desk({ worker: [summary] }, { files: { '会议 notes/monday.md': 'We ship in May.\n' } });
  await d.launch();
  await d.button('Settings').click();
  await d.button('General').click();
  await d.field('Standing instructions').fill('Write in British English.');
  await d.button('Save').click();
  await see(d.page.getByText('Saved.')).toBeVisible();
  await d.look('settings-general');

  await d.page.getByRole('navigation').getByRole('button', { name: 'New goal' }).click();
  await d.field('Folder').fill(join(d.home, 'nowhere'));
  await see(d.page.getByRole('alert')).toContainText('nowhere does not exist');
  const box = await d.field('Goal').boundingBox();
  const input = await d.page.context().newCDPSession(d.page);
  for (const type of ['dragEnter', 'dragOver', 'drop'] as const) {
    const data = { items: [], files: [d.project], dragOperationsMask: 1 };
    await input.send('Input.dispatchDragEvent', { type, x: (box?.x ?? 0) + 9, y: (box?.y ?? 0) + 9, data });
  }
  await see(d.field('Folder')).toHaveValue(d.project);
  await d.field('Goal').fill('Summarise the notes in at most 3 rounds');
  await see(d.page.getByText(/Stops after 12 hours, 3 rounds/)).toBeVisible();
  await finishAndAccept(d, 'judged, not checked');
  expect(readFileSync(join(d.project, '会议 notes/summary.md'), 'utf8')).toContain('We ship in May.');
  expect(d.model.of('worker')[0]?.body).toContain('Write in British English.');
});
