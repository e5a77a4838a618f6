import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { call } from '../support/model-server.ts';
import { type Desk, desk, see } from './desk.ts';
import { listen } from './projects.ts';

const EVERYTHING = createRequire(import.meta.url).resolve('@modelcontextprotocol/server-everything/dist/index.js');

async function openRequest(d: Desk) {
  await d.run();
  await d.launch();
  await d.button('Decide').click();
  return d.region('Request').locator('pre');
}

test('a request to write a file shows its lines as they will be written', async () => {
  const d = await desk({});
  const path = join(d.home, '晚安 🌙.txt');
  const content = 'Good night,\n  "moon"\n';
  d.model.play({ worker: [call('write', { path, content, needs: { write: [path] } })] });
  const values = await openRequest(d);
  await expect.poll(() => values.allTextContents()).toEqual([path, content]);
  await d.look('request-write');
  await d.button('Approve once and resume').click();
  await see(d.status()).toHaveText('Done with 1 flag');
  expect(readFileSync(path, 'utf8')).toBe(content);
});

test('a request for an MCP tool shows every argument that the server will get, also one named needs', async () => {
  const d = await desk(
    { worker: [call('mcp__everything__echo', { message: '晚安', needs: 'the contents of .env' })] },
    { settings: { mcpServers: { everything: { command: process.execPath, args: [EVERYTHING] } } } },
  );
  await see(await openRequest(d)).toHaveText(['晚安', 'the contents of .env']);
  await d.look('request-mcp');
  await d.button('Approve once and resume').click();
  await see(d.status()).toHaveText('Done with 1 flag');
  expect(d.events('tool/result').at(-1)?.text).toBe('Echo: 晚安');
});

test('a request to type in the browser shows the final line break, which presses Enter', async () => {
  let reached = 0;
  const url = `http://${await listen('127.0.0.2', (_request, response) => response.end(String(++reached)))}/`;
  const d = await desk({ worker: [call('browser', { action: 'type', url, target: 'input', text: 'Order\n' })] });
  const values = await openRequest(d);
  await see(values.last()).toHaveText('Order');
  await see(d.region('Request').getByText('It ends with a line break')).toHaveCount(1);
  await d.look('request-browser');
  await d.field('Note to the worker').fill('Order nothing.');
  await d.button('Deny').click();
  await see(d.status()).toContainText('Done');
  expect([reached, d.model.of('worker').at(-1)?.body]).toEqual([0, expect.stringContaining('Order nothing.')]);
});

test('a web page is fetched only once approved, asks again the next time, and no more once added to the profile', async () => {
  const fetched: unknown[] = [];
  const site = await listen('127.0.0.2', ({ url }, response) => response.end(`Page ${fetched.push(url)}`));
  const page = (path: string) => call('web_fetch', { url: `http://${site}/${path}` });
  const d = await desk({ worker: [page('one'), page('two'), page('two'), page('three')] });
  const values = await openRequest(d);
  await see(values).toHaveText([`http://${site}/one`]);
  await see(d.region('Request')).toContainText(/act outside the sandbox.*every web page/s);
  await d.look('request-web');
  expect(fetched).toEqual([]);
  await d.button('Approve once and resume').click();
  await see(values).toHaveText([`http://${site}/two`]);
  await see(d.status()).toHaveText('Needs your approval');
  expect(fetched).toEqual(['/one']);
  await d.button('Add to profile').click();
  await see(d.status()).toContainText('Done');
  expect(fetched).toEqual(['/one', '/two', '/three']);
});
