import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { type Desk, desk, see } from './desk.ts';
import { listen } from './projects.ts';

const KEY = 'typed-key-41be07';

/** An endpoint that lists one model, and notes the key of each request. */
async function endpoint({ needsKey = false } = {}) {
  const keys: (string | undefined)[] = [];
  const host = await listen('127.0.0.1', ({ headers: { authorization } }, response) => {
    keys.push(authorization);
    const wrong = authorization === 'Bearer wrong' || (needsKey && !authorization?.includes(KEY));
    response.writeHead(wrong ? 401 : 200, { 'content-type': 'application/json' });
    const data = [{ id: 'owl-large', context_length: 64000, pricing: { prompt: '0.000002', completion: '0.00001' } }];
    response.end(JSON.stringify(wrong ? { error: { message: 'Incorrect API key' } } : { data }));
  });
  return { url: `http://${host}/v1`, keys };
}

async function connect(d: Desk, url: string, key = ''): Promise<void> {
  await d.field('Base URL').fill(url);
  await d.field('API key').fill(key);
  await d.button('Connect and list models').click();
}

async function saveAndRestart(d: Desk): Promise<void> {
  await see(d.page.getByText('Connected · 1 model')).toBeVisible();
  await d.field('Worker model').fill('owl-large');
  await d.button('Save and set a goal').click();
  await see(d.field('Goal')).toBeVisible();
  await Promise.all([once(d.app.process(), 'exit'), d.app.close()]);
  await d.launch();
}

test('a key is kept encrypted by the keychain, and goes only to the base URL that it was saved for', async () => {
  const [mine, other] = [await endpoint({ needsKey: true }), await endpoint()];
  const d = await desk({}, { firstRun: true, keychain: true });
  await d.launch();
  await d.button('Connect a model').click();
  await connect(d, mine.url, 'wrong');
  await see(d.page.getByRole('alert')).toContainText('Incorrect API key');
  await connect(d, mine.url, ` ${KEY} `);
  await saveAndRestart(d);
  const onDisk = (name: string) => readFileSync(join(d.data, name), 'utf8');
  expect(onDisk('keys.json') + onDisk('settings.json')).not.toContain(KEY);
  expect(JSON.parse(onDisk('settings.json')).models.judge).toMatchObject({
    contextTokens: 64000,
    prices: { input: 2, output: 10 },
  });

  await d.button('Settings').click();
  await see(d.page.getByText('A key is saved, encrypted')).toBeVisible();
  await see(d.field('API key')).toHaveValue('');
  mine.keys.length = 0;
  for (const url of [other.url, `${mine.url}/elsewhere`, mine.url]) {
    await connect(d, url);
    await see(d.page.getByText(/Connected · 1 model|needs a key/)).toBeVisible();
  }
  // The last asks whether the list can be had without a key.
  expect([...other.keys, ...mine.keys].map((key) => Boolean(key?.includes(KEY)))).toEqual([false, false, true, false]);
  await d.button('Forget the key').click();
  await expect.poll(() => onDisk('keys.json')).not.toContain(mine.url);
});

test('without a keychain the key is gone after a restart and the form says so; MCP and the sandbox can be set up', async () => {
  const d = await desk({}, { firstRun: true });
  await d.launch();
  await d.button('Connect a model').click();
  await connect(d, (await endpoint()).url, KEY);
  await saveAndRestart(d);
  await d.button('Set your first goal').click();
  await see(d.page.getByText('was not kept when Nightjar quit')).toBeVisible();
  await d.button('Change').click();
  await d.field('Hosts it may reach').fill('*');
  await d.page.keyboard.press('Enter');
  await see(d.page.getByRole('alert')).toContainText('no rule can allow every host');
  await d.field('More paths it may read').fill('~/.ssh');
  await d.page.keyboard.press('Enter');
  await see(d.page.getByText('~/.ssh holds credentials, and stays hidden.')).toBeVisible();
  await d.field('More paths it may write').fill(d.data);
  await d.page.keyboard.press('Enter');
  await see(d.page.getByText("holds Nightjar's data")).toBeVisible();
  await d.look('profile');
  await d.field('More paths it may write').clear();
  await d.field('More paths it may read').fill('~/datasets');
  await d.page.keyboard.press('Enter');
  await see(d.button('Remove ~/datasets')).toBeVisible();
  await d.field('Hosts it may reach').fill('https://Example.org/docs, *.example.net');
  await d.button('Done').click();
  await see(d.region('What it may do')).toContainText('example.org:443, *.example.net');

  await d.button('Settings').click();
  await d.button('MCP servers').click();
  await d.field('Add servers').fill('{ "mcpServers": ');
  await d.button('Add').click();
  await see(d.page.getByRole('alert')).toContainText('not valid JSON');
  await d
    .field('Add servers')
    .fill('{ "mcpServers": { "screen": { "command": "screen-mcp", "env": { "TOKEN": "hush" } } } }');
  await d.button('Add').click();
  await d.button('Mark as computer use').click();
  await see(d.page.getByText('Computer use', { exact: true })).toBeVisible();
  await d.button('Test screen').click();
  await see(d.page.getByRole('alert')).toContainText('the program screen-mcp was not found');
  const moody = { command: process.execPath, args: [join(import.meta.dirname, '../external/moody-server.mjs')] };
  await d.field('Add servers').fill(JSON.stringify({ mcpServers: { moody } }));
  await d.button('Add').click();
  await d.button('Test moody').click();
  await see(d.page.getByText('It started, and offers 6 tools: where')).toBeVisible();
  await d.look('settings-mcp');
  expect(await d.page.evaluate('nightjar.preferences({}).then(JSON.stringify)')).not.toContain('hush');

  await d.button('Sandbox').click();
  await see(d.page.getByRole('listitem').filter({ hasText: 'bubblewrap' })).toContainText('ran a command');
  await see(d.page.getByText(process.execPath)).toBeVisible();
  await d.look('settings-sandbox');
});

test('settings that cannot be read are named, and work once they are mended', async () => {
  const d = await desk({});
  const file = join(d.data, 'settings.json');
  const sound = readFileSync(file);
  writeFileSync(file, sound.subarray(0, -1));
  await d.launch();
  await see(d.page.locator('main')).toContainText(`The settings in ${file} cannot be read`);
  await d.look('damaged-settings');
  writeFileSync(file, sound);
  await d.button('Try again').click();
  await see(d.button('Set your first goal')).toBeVisible();
});
