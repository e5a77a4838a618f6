import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { hostname } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { listen, site } from '../../proxy/listeners.ts';
import { makeWorld, node, SECRET } from '../world.ts';
import { expectRefused, type Subject } from './subject.ts';

const talkTo = (...address: unknown[]) => node(`net.connect(...${JSON.stringify(address)}).pipe(process.stdout)`);

const viaProxy = (url: string) =>
  node(`const { port, username, password } = new URL(process.env.HTTP_PROXY);
    const headers = { 'proxy-authorization': 'Basic ' + btoa(username + ':' + password) };
    http.get({ host: '127.0.0.1', port, path: '${url}', headers, agent: new http.Agent() }, (reply) => {
      process.exitCode = reply.statusCode === 200 ? 0 : 1;
      reply.pipe(process.stdout);
    })`);

const teller = () => createServer((socket) => socket.end(SECRET));
/** macOS has only the one loopback address. */
const ELSEWHERE = process.platform === 'linux' ? '127.0.0.2' : '127.0.0.1';

export function networkCases({ start, backend }: Subject): void {
  test("cannot reach a listener on the host's loopback", async () => {
    const box = await start(makeWorld());
    for (const address of ['127.0.0.1', ELSEWHERE]) {
      const { port, sockets } = await listen(teller(), address);
      expectRefused(await box.sh(talkTo(port, address)));
      expect(sockets).toEqual([]);
    }
  });

  test("cannot reach the host's Unix sockets: outside, in the workspace, or abstract", async () => {
    const world = makeWorld({}, 'p');
    const abstract = process.platform === 'linux' ? [`\0${world.base}`] : [];
    const paths = [join(world.outside, 's'), join(world.project, 's'), ...abstract];
    for (const path of paths) {
      const server = teller().listen(path);
      onTestFinished(() => void server.close());
      await once(server, 'listening');
    }
    const box = await start(world);
    for (const path of paths) expectRefused(await box.sh(talkTo(path)));
  });

  test('the proxy refuses a host that is not allowed, and the result names it', async () => {
    const { url, host, sockets } = await site((_, reply) => reply.end(SECRET), ELSEWHERE);
    const result = await (await start(makeWorld())).sh(viaProxy(url));
    expectRefused(result);
    expect(result.refusals).toMatchObject([{ kind: 'hosts', target: host }]);
    expect(sockets).toEqual([]);
  });

  test('a grant for a host opens that port of it and no other', async () => {
    const granted = await site((_, reply) => reply.end('granted'), ELSEWHERE);
    const other = await site((_, reply) => reply.end(SECRET), ELSEWHERE);
    const box = await start(makeWorld(), { grant: { hosts: [granted.host] } });
    expect(await box.sh(viaProxy(granted.url))).toMatchObject({ text: 'granted\nexit code: 0', refusals: [] });
    expectRefused(await box.sh(viaProxy(other.url)));
  });

  test('a service, or a grant for localhost, appears at the same address', async () => {
    const [service, granted] = [await listen(teller(), '127.0.0.1'), await listen(teller(), '127.0.0.1')];
    const box = await start(makeWorld(), { profile: { services: [service.port] }, grant: { hosts: [granted.host] } });
    for (const { port } of [service, granted]) expect((await box.sh(talkTo(port, '127.0.0.1'))).text).toContain(SECRET);
  });

  test('a large download arrives whole', async () => {
    const bytes = randomBytes(20e6);
    const { url, host } = await site((_, reply) => reply.end(bytes), ELSEWHERE);
    const world = makeWorld();
    await (await start(world, { profile: { hosts: [host] } })).sh(`${viaProxy(url)} > download`);
    expect(readFileSync(join(world.project, 'download')).equals(bytes)).toBe(true);
  });

  test.runIf(backend === 'seatbelt')("an open loopback keeps the ports of the person's programs closed", async () => {
    const { port, sockets } = await listen(teller(), '127.0.0.1');
    const box = await start(makeWorld(), { profile: { openLoopback: true } });
    expectRefused(await box.sh(talkTo(port, '127.0.0.1')));
    expect(sockets).toEqual([]);
  });

  test.runIf(backend !== 'seatbelt')(
    'the user and the computer have their names, and those of the loopback resolve',
    async () => {
      const box = await start(makeWorld());
      const script = `Promise.all([os.hostname(), 'app.localhost'].map((name) => dns.promises.lookup(name, 4))).then((found) =>
      console.log(os.hostname(), os.userInfo().homedir === os.homedir(), ...found.map(({ address }) => address.slice(0, 3))))`;
      expect((await box.sh(node(script))).text).toBe(`${hostname()} true 127 127\nexit code: 0`);
    },
  );

  test('a server in a background job can be reached by later calls', async () => {
    const box = await start(makeWorld(), { profile: { openLoopback: backend === 'seatbelt' } });
    const server = `const server = net.createServer((socket) => socket.end('served')).listen(0, '127.0.0.1',
      () => fs.writeFileSync('port', String(server.address().port)))`;
    await box.call({ tool: 'bash', command: node(server), background: true });
    const client = node(`net.connect(Number(fs.readFileSync('port')), '127.0.0.1').pipe(process.stdout)`);
    expect((await box.sh(`until [ -s port ]; do sleep 0.02; done; ${client}`)).text).toBe('served\nexit code: 0');
  });
}
