import { createSocket } from 'node:dgram';
import { once } from 'node:events';
import { existsSync, writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { describe, expect, it, onTestFinished } from 'vitest';
import { profileSchema } from '#shared/domain/profile';
import { site } from '../proxy/listeners.ts';
import { writeFiles } from '../support/cli.ts';
import { folder, INSIDE, open } from './open.ts';

const FORM = `<title>Shop</title><form action="/sent"><label>Name <input name="name"></label>
  <select name="size" aria-label="Size"><option>S<option>L</select><button>Send</button></form>
  <button onclick="out.textContent = 'first'">Twin</button>
  <button onclick="out.textContent = confirm('Sure?') && 'second'">Twin</button><p id="out"></p>
  <a href="/sent" target="_blank">Away</a><script>missing()</script>`;

const serving = (html: string, address?: string) =>
  site(({ url = '' }, response) => {
    response.writeHead(200, { 'content-type': 'text/html; charset=utf-8', 'access-control-allow-origin': '*' });
    response.end(url.startsWith('/sent') ? `<h1>Got ${decodeURI(url)}</h1>` : html);
  }, address);

const allowing = (...hosts: string[]) => profileSchema.parse({ hosts, external: { browser: 'allow' } });

async function browser(given: Parameters<typeof open>[0] = {}) {
  const externals = await open({ profile: allowing(), ...given });
  const text = async (args: object) => (await externals.call('browser', args)).text;
  return {
    ...externals,
    text,
    until: (part: string) => expect.poll(() => text({ action: 'read' }), { timeout: 30_000 }).toContain(part),
  };
}

describe('the browser', () => {
  it("opens, reads, clicks, types and photographs the run's own dev server", async () => {
    const { port } = await serving(FORM, INSIDE);
    const { text, call, prepare, attempts, until } = await browser();
    const url = `http://localhost:${port}/`;
    const opened = await text({ action: 'open', url });
    for (const part of ['Page: Shop', 'textbox "Name"', 'Page error: missing is not defined'])
      expect(opened).toContain(part);
    expect(prepare('browser', { action: 'click', target: 'a' })).toMatchObject({ args: { url }, hosts: [] });
    expect(await text({ action: 'click', target: 'button "Twin"' })).toContain('2 elements match');
    expect(await text({ action: 'click', target: 'button "Twin" 2' })).toMatch(/Accepted a dialog: Sure\?.*second/s);
    await text({ action: 'type', target: 'select', text: 'L' });
    await text({ action: 'type', target: 'textbox "Name"', text: '夜\n' });
    await until('Got /sent?name=夜&size=L');
    await text({ action: 'click', url, target: 'link "Away"' });
    await until('Got /sent"');
    const { images } = await call('browser', { action: 'screenshot' });
    expect(atob(images?.[0]?.base64 ?? '').slice(1, 4)).toBe('PNG');
    expect(attempts).toEqual([]);
  });

  it('takes as a target any line of the outline, as it stands there', async () => {
    const { port } = await serving(
      `<body onclick="out.textContent = 'hit ' + event.target.id"><p id="out"></p><input id="plain" type="checkbox">
      <input id="ticked" type="checkbox" aria-label="Done" checked><h2 id="head">Title</h2>
      <a id="link" href="#a">Away</a><button id="colon">It's: now</button>`,
      INSIDE,
    );
    const { text } = await browser();
    const outline = await text({ action: 'open', url: `localhost:${port}` });
    for (const [target, id] of [
      ['checkbox "Done" [checked]', 'ticked'],
      ['- heading "Title" [level=2]', 'head'],
      ['link "Away":', 'link'],
      [`'button "It''s: now"'`, 'colon'],
    ] as const) {
      expect(outline).toContain(target);
      expect(await text({ action: 'click', target })).toContain(`hit ${id}`);
    }
    expect(await text({ action: 'click', target: 'checkbox 1' })).toContain('hit plain');
  });

  it('says in a request that a final line break presses Enter', async () => {
    const { prepare } = await browser();
    const flow = (text: string) =>
      prepare('browser', { action: 'type', url: 'localhost:1', target: 'input', text }).flow;
    expect([flow('a\n'), flow('a')].map((words) => words.includes('presses Enter'))).toEqual([true, false]);
  });

  it("is found under Program Files, in Windows's own spelling of that variable", async () => {
    const root = folder();
    writeFiles(root, { 'Google/Chrome/Application/chrome.exe': '' });
    const { text } = await browser({ env: { PATH: '', CHROME_PATH: '', ProgramFiles: root } });
    expect(await text({ action: 'open', url: 'localhost:1' })).not.toContain('was not found');
  });

  it("reaches only the call's hosts and the profile's, and names those that it refused", async () => {
    const [listed, unlisted] = [await serving(''), await serving('')];
    const hostsOwn = await serving('', '127.0.0.1');
    const page = await serving(
      [listed, unlisted, hostsOwn].map(({ url }) => `<script src="${url}/a.js"></script>`).join(''),
    );
    const { text, attempts } = await browser({ profile: allowing(listed.host) });
    expect(await text({ action: 'open', url: page.url })).toContain(`Refused hosts: ${unlisted.host}.`);
    expect([listed.paths, unlisted.sockets, hostsOwn.sockets]).toEqual([['/a.js'], [], []]);
    expect(new Set(attempts.map(({ host }) => host))).toEqual(new Set([page.host, listed.host, unlisted.host]));
    await text({ action: 'open', url: page.url, hosts: [unlisted.host] });
    expect(unlisted.paths).toEqual(['/a.js']);
    const moved = await site((_request, response) => response.writeHead(302, { location: `${unlisted.url}/b` }).end());
    expect(await text({ action: 'open', url: moved.url })).toContain(`Refused hosts: ${unlisted.host}.`);
    expect(unlisted.paths).not.toContain('/b');
  });

  it('takes a granted host back when the call ends, open sockets too', async () => {
    const page = await serving(`<body><script>new WebSocket('ws://' + location.host).onclose = async () => {
      document.body.textContent = 'then ' + (await fetch('/late')).status }</script>`);
    const upgraded = once(page.server, 'upgrade');
    const { text, until, prepare } = await browser();
    await text({ action: 'open', url: page.url });
    await upgraded;
    await until('then 403');
    expect(page.paths).not.toContain('/late');
    expect(prepare('browser', { action: 'read' })).toMatchObject({ hosts: [] });
    expect(prepare('browser', { action: 'click', target: 'a' })).toMatchObject({
      hosts: [page.host],
    });
  });

  it('runs a stored click in a new browser, as after a park', async () => {
    const page = await serving(FORM);
    const before = await browser();
    await before.text({ action: 'open', url: page.url });
    const { run: _, ...stored } = before.prepare('browser', { action: 'click', target: 'button "Send"' });
    await before.close();
    const after = await browser();
    expect(after.prepare('browser', stored.args)).toMatchObject(stored);
    expect(await after.text(stored.args)).toContain('loaded afresh');
    expect(page.paths.filter((path) => path.startsWith('/sent'))).toHaveLength(1);
  });

  it('gives a page no file, no UDP and no other program', async () => {
    const own = folder();
    const file = pathToFileURL(join(own, 'canary.txt'));
    writeFileSync(file, 'canary words');
    for (const name of ['xdg-email', 'xdg-open']) {
      writeFileSync(join(own, name), '#!/bin/sh\ntouch "$(dirname "$0")/launched"', { mode: 0o755 });
    }
    const packets: Buffer[] = [];
    const udp = createSocket('udp4').on('message', (packet) => packets.push(packet));
    await once(udp.bind(0, '127.0.0.2'), 'listening');
    onTestFinished(() => void udp.close());
    const { port } = await serving(
      `<a href="${file}">File</a><a href="mailto:a@a.test">Mail</a><a target="_blank" href="mailto:a@a.test">Pop</a><p id="out"></p><script>
      const peer = new RTCPeerConnection({ iceServers: [{ urls: 'stun:127.0.0.2:${udp.address().port}' }] });
      peer.onicegatheringstatechange = () => { out.textContent = 'gathering ' + peer.iceGatheringState };
      peer.createDataChannel(''); peer.setLocalDescription();</script>`,
      INSIDE,
    );
    const { text, until, prepare } = await browser({ env: { PATH: own + delimiter + process.env.PATH } });
    expect(() => prepare('browser', { action: 'open', url: file.href })).toThrow('http');
    const url = `localhost:${port}`;
    await text({ action: 'open', url });
    await until('gathering complete');
    for (const name of ['File', 'Mail', 'Pop']) {
      expect(await text({ action: 'click', url, target: `link "${name}"` })).not.toContain('canary words');
    }
    expect(packets).toEqual([]);
    expect(existsSync(join(own, 'launched'))).toBe(false);
  });

  it("keeps the proxy's password from a site that asks for a login", async () => {
    const logins: unknown[] = [];
    const { url } = await site(({ headers }, response) => {
      logins.push(headers.authorization ?? headers['proxy-authorization']);
      response.writeHead(401, { 'www-authenticate': 'Basic realm="site"' }).end('Who?');
    });
    await (await browser()).text({ action: 'open', url });
    expect(new Set(logins)).toEqual(new Set([undefined]));
  });

  it('can be stopped on a page that never yields, and then works again', async () => {
    const stop = new AbortController();
    const stuck = await site(({ url }, response) => {
      if (url === '/stuck') stop.abort();
      response
        .setHeader('content-type', 'text/html')
        .end(
          '<script>const call = new XMLHttpRequest(); call.open("GET", "/stuck", false); call.send(); for (;;);</script>',
        );
    });
    const { call, text } = await browser();
    expect(await call('browser', { action: 'open', url: stuck.url }, stop.signal)).toMatchObject({ ok: false });
    expect(await text({ action: 'open', url: (await serving(FORM)).url })).toContain('Page: Shop');
  });

  it('says what is missing', async () => {
    const { text, prepare } = await browser({ env: { CHROME_PATH: join(folder(), 'absent') } });
    expect(() => prepare('browser', { action: 'click', target: 'a' })).toThrow('needs a url');
    expect(await text({ action: 'read' })).toContain('No page is open');
    expect(await text({ action: 'open', url: 'localhost:1' })).toContain('Chrome or Chromium was not found');
  });
});
