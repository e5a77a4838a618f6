import { createSocket } from 'node:dgram';
import { once } from 'node:events';
import { readdirSync } from 'node:fs';
import { describe, expect, it, onTestFinished } from 'vitest';
import { profileSchema } from '#shared/domain/profile';
import { onRun, told } from '../permission/scene.ts';
import { site } from '../proxy/listeners.ts';
import { machine } from '../support/cli.ts';
import { bash, call } from '../support/model-server.ts';
import { INSIDE, open } from './open.ts';

const DEV_SERVER = `const page = \`<input aria-label="Name"><input type="password"><p id="out"></p>
  <button onclick="out.textContent = 'Hello ' + document.querySelector('input').value + ' at ' + innerWidth">Greet</button>
  <script>new WebSocket('ws://' + location.host)</script>\`;
const server = require('node:http').createServer(({ url }, reply) => {
  const location = { '/': '/app', '/proxy': process.env.HTTP_PROXY }[url];
  if (location) reply.writeHead(302, { location }).end();
  else reply.setHeader('content-type', 'text/html').end(page);
});
server.on('upgrade', (_, socket) => socket.on('error', () => {})).listen(5173);`;

const serving = [
  bash('node dev.cjs', { background: true }),
  bash('until curl -so /dev/null localhost:5173; do sleep 0.05; done'),
];
const browse = (action: string, more = {}) => call('browser', { action, ...more });
const html = (text: string, address?: string) =>
  site((_request, response) => response.setHeader('content-type', 'text/html').end(text), address);

describe.runIf(process.platform === 'linux')("on the defaults, the run's own dev server", () => {
  it('is looked at with no request, keeps its input between calls, and leaves no file or warning', async () => {
    const worker = [
      ...serving,
      call('web_fetch', { url: '0.0.0.0:5173' }),
      browse('open', { url: 'localhost:5173' }),
      browse('type', { target: 'textbox "Name"', text: 'Ada' }),
      browse('screenshot', { viewport: { width: 390, height: 844 } }),
      browse('click', { url: 'localhost:5173', target: 'button "Greet"' }),
      browse('open', { url: 'localhost:5173/proxy' }),
    ];
    const m = await machine({ worker }, { 'dev.cjs': DEV_SERVER });
    const { json, stderr } = await m.run('--in-place');
    expect([json.stop, m.events('request/made')]).toEqual(['complete', []]);
    const [fetched, , , shot, clicked, proxy] = m.events('tool/result').slice(2);
    expect([fetched?.status, clicked?.text]).toEqual(['ok', expect.stringContaining('Hello Ada at 390')]);
    expect([proxy?.status, json.hosts]).toMatchObject(['error', [{ host: 'localhost:61128', allowed: 0 }]]);
    const png = Buffer.from(/base64,([^"]+)/.exec(told(m))?.[1] ?? '', 'base64');
    expect([shot?.status, png.readUInt32BE(16), png.readUInt32BE(20)]).toEqual(['ok', 390, 844]);
    expect(readdirSync(m.project)).toEqual(['dev.cjs']);
    expect(stderr).not.toContain('Warning');
  });

  it("is not a service of the person's, which asks and is reached only once approved", async () => {
    const [service, byRule] = [await html('Private', '127.0.0.1'), await html('Private', '127.0.0.1')];
    const calls = [service, byRule].flatMap(({ url }) => [
      ...browse('open', { url }).calls,
      ...call('web_fetch', { url }).calls,
    ]);
    const m = await machine({ worker: [{ calls }] });
    const { json } = await m.run(...m.profile({ services: [service.port], hosts: [byRule.host] }));
    expect([json.pending.length, service.sockets, byRule.sockets]).toEqual([4, [], []]);
    for (const [at, { id }] of json.pending.entries()) await onRun(m, at === 0 ? 'approve' : 'deny', id);
    await onRun(m, 'resume');
    expect([told(m).includes('Private'), byRule.sockets]).toEqual([true, []]);
  });

  it('stays closed to a browser that the profile denies', async () => {
    const m = await machine({ worker: [browse('open', { url: 'localhost:5173' })] });
    await m.run(...m.profile({ external: { browser: 'deny' } }));
    expect(m.events('tool/result')[0]?.text).toContain('no such tool');
  });

  it("makes no refusal of the calls that a project's own Chromium makes by itself", async () => {
    const [url, host] = ['http://cdn.invalid', 'cdn.invalid:80'];
    const chromium = `chromium --headless --no-sandbox --virtual-time-budget=3000 --dump-dom`;
    const page = `<form><input name="email"><input type="password"></form><img src="${url}/logo.png">`;
    const m = await machine({ worker: [bash(`${chromium} page.html 2>/dev/null`)] }, { 'page.html': page });
    const { json } = await m.run();
    expect(m.events('tool/result')[0]?.refusals).toMatchObject([{ target: host }]);
    expect(json.hosts).toMatchObject([{ host }]);
  });
});

describe('a page that nobody approved', () => {
  it("reaches no host or service, not even the profile's, by any means", async () => {
    const [listed, service, hostsOwn] = [await html(''), await html('', INSIDE), await html('', '127.0.0.1')];
    const packets: Buffer[] = [];
    const udp = createSocket('udp4').on('message', (packet) => packets.push(packet));
    await once(udp.bind(0, '127.0.0.1'), 'listening');
    onTestFinished(() => void udp.close());
    const udpHost = `127.0.0.1:${udp.address().port}`;
    const hosts = [listed.host, `localhost:${service.port}`, hostsOwn.host];
    const page = `<body><script>(async () => {
      const ended = (target) => new Promise((done) => { target.onload = target.onerror = done });
      const add = (tag, more) => document.body.appendChild(Object.assign(document.createElement(tag), more));
      await Promise.allSettled(${JSON.stringify(hosts)}.flatMap((host) => {
        const url = 'http://' + host;
        for (const rel of ['dns-prefetch', 'preconnect', 'prefetch']) add('link', { rel, href: url });
        navigator.sendBeacon(url);
        const peer = new RTCPeerConnection({ iceServers: [
          { urls: ['stun:${udpHost}', 'turn:${udpHost}', 'turn:' + host + '?transport=tcp'], username: 'a', credential: 'b' }] });
        peer.createDataChannel(''); peer.setLocalDescription();
        return [fetch(url), ended(add('img', { src: url })), ended(add('iframe', { src: url })),
          ended(new WebSocket('ws://' + host)), new WebTransport('https://${udpHost}').ready,
          ended(new Worker(URL.createObjectURL(new Blob(['importScripts("' + url + '")'])))),
          new Promise((done) => { peer.onicecandidate = ({ candidate }) => candidate || done() })];
      }));
      add('a', { textContent: 'All tried', href: '/away' });
    })()</script>`;
    const own = await site(({ url }, response) => {
      if (url === '/away') response.writeHead(302, { location: listed.url }).end();
      else response.setHeader('content-type', 'text/html').end(page);
    }, INSIDE);
    const profile = profileSchema.parse({ hosts: [listed.host], services: [service.port] });
    const { call, prepare, attempts } = await open({ profile, isOwnPort: (port) => port !== service.port });
    await call('browser', { action: 'open', url: `localhost:${own.port}` });
    await expect
      .poll(async () => (await call('browser', { action: 'read' })).text, { timeout: 30_000 })
      .toContain('All tried');
    expect((await call('browser', { action: 'click', target: 'a' })).text).toContain(`Refused hosts: ${listed.host}`);
    expect([listed.sockets, service.sockets, hostsOwn.sockets, packets]).toEqual([[], [], [], []]);
    expect(attempts).toContainEqual(expect.objectContaining({ host: hosts[1], allowed: false }));

    const staysInside = (args: object) => prepare('browser', { action: 'screenshot', ...args }).staysInside;
    expect([{}, { hosts: ['localhost:3000'] }].map(staysInside)).toEqual([true, true]);
    const asking = hosts
      .slice(0, 2)
      .flatMap((host) => [{ url: `http://${host}` }, { url: 'localhost:1', hosts: [host] }]);
    expect(asking.map(staysInside)).toEqual([false, false, false, false]);
  });

  it('finds nothing that an approved call left', async () => {
    const outside = await html('');
    const own = await html(
      `<body><script src="${outside.url}/a.js"></script><script>
      document.body.append('Found [' + document.cookie + localStorage.length + ']');
      document.cookie = localStorage.left = 'left=1'</script>`,
      INSIDE,
    );
    const { call } = await open();
    await call('browser', { action: 'open', url: `localhost:${own.port}`, hosts: [outside.host] });
    const { text } = await call('browser', { action: 'read' });
    expect([text, outside.paths]).toEqual([expect.stringMatching(/Refused hosts.*Found \[0\]/s), ['/a.js']]);
  });

  it("asks where the sandbox's loopback is the person's own", async () => {
    const { prepare } = await open({ isOwnPort: () => false });
    const url = 'localhost:5173';
    const calls = [prepare('browser', { action: 'open', url }), prepare('web_fetch', { url })];
    expect(calls.map(({ staysInside }) => staysInside)).toEqual([false, false]);
  });
});
