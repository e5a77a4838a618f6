import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it, onTestFinished } from 'vitest';
import { startBoundary } from '#main/sandbox/boundary/boundary';
import { profileSchema } from '#shared/domain/profile';
import { site } from '../proxy/listeners.ts';
import { folder, open } from './open.ts';

const DEV_SERVER = `require('node:http').createServer((_, response) => {
  response.setHeader('content-type', 'text/html').end('<h1>From inside</h1>');
}).listen(5173, '127.0.0.1')`;

async function boundaryWith(hosts: string[]) {
  const [root, dataDir] = [folder(), folder()];
  writeFileSync(join(root, 'dev.cjs'), DEV_SERVER);
  const { signal } = new AbortController();
  const boundary = await startBoundary({
    runId: 'external',
    backend: 'bubblewrap',
    profile: profileSchema.parse({ hosts }),
    workspace: { origin: root, root },
    dataDir,
    stateDir: join(dataDir, 'state'),
    home: 'worker',
    env: { PATH: process.env.PATH, HOME: folder() },
    signal,
    onHost() {},
    onNotice() {},
  });
  onTestFinished(() => boundary.stop());
  const bash = (command: string, background = false) =>
    boundary.call({ tool: 'bash', command, background }, { signal });
  return { boundary, bash };
}

const onLinux = it.runIf(process.platform === 'linux');

onLinux('reads a dev server in a real boundary with web_fetch and the browser', async () => {
  const { boundary, bash } = await boundaryWith([]);
  await bash('node dev.cjs', true);
  const { call } = await open({ connectInside: (port) => boundary.connect(port) });
  const url = 'localhost:5173';
  await expect
    .poll(async () => (await call('web_fetch', { url })).text, { timeout: 30_000 })
    .toContain('# From inside');
  expect((await call('browser', { action: 'open', url })).text).toContain('heading "From inside"');
});

onLinux('carries curl, git and npm from a real boundary to an allowed host', async () => {
  const commit = 'a'.repeat(40);
  const versions = { '1.2.3': { name: 'left', version: '1.2.3' } };
  const mirror = await site(({ url = '' }, response) => {
    if (url.includes('/info/refs')) response.end(`${commit}\trefs/heads/main\n`);
    else if (url.endsWith('/HEAD')) response.end('ref: refs/heads/main\n');
    else response.end(JSON.stringify({ name: 'left', 'dist-tags': { latest: '1.2.3' }, versions }));
  });
  const { bash } = await boundaryWith([mirror.host]);
  expect((await bash(`curl -s ${mirror.url}/left`)).text).toContain('dist-tags');
  expect((await bash(`git ls-remote ${mirror.url}/a.git`)).text).toContain(commit);
  expect((await bash(`npm view left version --registry ${mirror.url}`)).text).toContain('1.2.3');
  const other = await site((_request, response) => response.end());
  expect((await bash(`curl -s ${other.url}`)).refusals).toMatchObject([{ target: other.host }]);
});
