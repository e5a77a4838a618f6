// What passes in the person's terminal passes in the sandbox.
import { readFileSync } from 'node:fs';
import { hostname, userInfo } from 'node:os';
import { expect, onTestFinished, test } from 'vitest';
import { hostsText } from '#main/sandbox/backends/system-files';
import { startBoundary } from '#main/sandbox/boundary/boundary';
import { PlainText } from '#main/sandbox/executor/plain-text';
import { loopbackAddressOf, parseHosts } from '#main/sandbox/proxy/loopback';
import { mavenSettings } from '#main/sandbox/rules/java';
import { site } from '../proxy/listeners.ts';
import { ownPathBackend } from './own-path.ts';
import { makeWorld, node, SECRET, tools, type World } from './world.ts';

const linux = process.platform === 'linux';

async function variablesIn(world: World): Promise<Record<string, string>> {
  const box = await world.start();
  const { text } = await box.sh(node('console.log(JSON.stringify(process.env))')).finally(box.stop);
  return JSON.parse(text.split('\n')[0] ?? '');
}

test("commands get the person's terminal, locale and toolchain settings, and nothing that says CI", async () => {
  const world = makeWorld({ 'src/a.py': '' });
  const theirs = {
    ...{
      TERM: 'screen-256color',
      COLORTERM: 'truecolor',
      LANG: 'C',
      LC_TIME: 'POSIX',
      TZ: 'Asia/Tokyo',
      SHELL: '/bin/sh',
    },
    ...{ NODE_OPTIONS: '--max-old-space-size=3000', GOFLAGS: '-tags=slow', PYTHONPATH: `${world.project}/src:lib` },
  };
  const bare = await variablesIn(world);
  expect(bare).toMatchObject({ TERM: 'xterm-256color', USER: userInfo().username, LOGNAME: userInfo().username });
  expect([bare.CI, bare.NO_COLOR]).toEqual([undefined, undefined]);
  Object.assign(world.env, theirs);
  expect(await variablesIn(world)).toMatchObject(theirs);
});

test('no secret comes in with a setting, and no setting that leads to something hidden', async () => {
  const world = makeWorld({ '../hook.js': '', '../lib/a.py': '' });
  Object.assign(world.env, {
    NODE_AUTH_TOKEN: SECRET,
    LC_TOKEN: SECRET,
    NODE_OPTIONS: `--require ${world.home}/hook.js`,
    PYTHONPATH: `${world.home}/lib:src`,
    PYTEST_ADDOPTS: `--api-token=${SECRET}`,
    GOPROXY: `https://me:${SECRET}@example.org/go,direct`,
    JAVA_OPTS: `-Xmx1g -Ddb.pw="a ${SECRET}" -Dfile.encoding=UTF-8 -Dhttps.proxyHost=theirs -javaagent:${world.home}/hook.js`,
  });
  const seen = await variablesIn(world);
  expect(JSON.stringify(seen)).not.toContain(SECRET);
  expect(seen.NODE_OPTIONS).toBeUndefined();
  expect(seen).toMatchObject({
    PYTHONPATH: 'src',
    GOPROXY: 'https://example.org/go,direct',
    JAVA_OPTS: '-Xmx1g -Dfile.encoding=UTF-8',
  });
});

test('an option that is called a secret stays out, however short or plain its value', async () => {
  const world = makeWorld({});
  Object.assign(world.env, {
    PYTEST_ADDOPTS: '-q --api-key hunter',
    MAKEFLAGS: 'TOKEN=hunter',
    JAVA_OPTS: '-Xmx1g -Duser.token=hunter -javaagent:a.jar=apikey=hunter -Djava.naming.security.credentials=hunter',
  });
  const seen = await variablesIn(world);
  expect([JSON.stringify(seen).includes('hunter'), seen.JAVA_OPTS]).toEqual([false, '-Xmx1g']);
});

test.each([
  ['true', { 'package.json': '{ "dependencies": { "react-scripts": "5.0.1" } }' }],
  ['true', { 'node_modules/vitest/package.json': '{ "version": "3.0.9" }' }],
  ['true', { 'node_modules/.pnpm/vitest@2.1.9_jsdom@25.0.0/x': '' }],
  [
    undefined,
    { 'package.json': '{ "vitest": "^3.0.0" }', 'node_modules/vitest/package.json': '{ "version": "3.2.4" }' },
  ],
])('CI is %s with %j: it is set only for a runner that would watch without it', async (value, files) => {
  expect((await variablesIn(makeWorld(files))).CI).toBe(value);
});

test('terminal codes are taken out of output, wherever it is cut', async () => {
  const drawn = '\x1b[1;31mréd\x1b(B\x1b[m \x1b]8;;file:///a\x1b\\link\x1b]8;;\x07\x1b[?25h [0m\n';
  const bytes = Buffer.from(drawn);
  for (let cut = 0; cut < bytes.length; cut++) {
    const plain = new PlainText();
    const parts = [plain.add(bytes.subarray(0, cut)), plain.add(bytes.subarray(cut)), plain.end()];
    expect(Buffer.concat(parts).toString()).toBe('réd link [0m\n');
  }
  const box = await makeWorld({ drawn }).start();
  expect((await box.sh('cat drawn; wc -c < drawn | xargs')).text).toBe(`réd link [0m\n${bytes.length}\nexit code: 0`);
});

test.runIf(linux)('a test reaches its own server however it spells the address, through the proxy or not', async () => {
  const listed = parseHosts(readFileSync('/etc/hosts', 'utf8')).filter(({ address }) => address.startsWith('127.'));
  const names = ['0.0.0.0', '127.1', '127.0.0.2', 'foo.localhost', 'LOCALHOST.', hostname()];
  const ipv6 = readFileSync('/proc/net/if_inet6', 'utf8').includes(' lo')
    ? ['[::]', '[::1]', '[::ffff:127.0.0.1]']
    : [];
  const hosts = [...names, ...ipv6, ...listed.flatMap((entry) => entry.names)];
  const world = makeWorld({
    'reach.py': `import socket, sys, urllib.request
for host in sys.argv[1:]:
    socket.create_connection((host.strip('[]'), 8123)).close()
    urllib.request.urlopen(f'http://{host}:8123').read()
print(socket.gethostbyname('a.b.localhost'), socket.gethostbyaddr('127.0.0.1')[0])`,
  });
  const box = await world.start();
  await box.call({
    tool: 'bash',
    command: node("http.createServer((_, r) => r.end('own')).listen(8123)"),
    background: true,
  });
  const result = await box.sh(`set -ef; until curl -s localhost:8123 -o /dev/null; do sleep 0.02; done
    for host in ${hosts.join(' ')}; do for way in '' --proxytunnel '--noproxy *'; do
      [ "$(curl -gsS $way "http://$host:8123")" = own ] || echo "$host $way"; done; done
    python3 reach.py ${hosts.join(' ')}; curl -s http://${hostname()}:8124 || echo down`);
  expect(result).toMatchObject({ text: '127.0.0.1 localhost\ndown\nexit code: 0', refusals: [] });
  expect(world.attempts).toEqual([]);
});

test("this computer's name leads to the loopback, and no other name comes to", () => {
  const theirs =
    '\uFEFF127.0.0.1 localhost app.test # mine\r\n192.0.2.7 Desk\r\n192.0.2.8 other\r\n0.0.0.0 ads.example\r\n';
  const hosts = parseHosts(hostsText(theirs, 'desk'));
  expect(
    ['app.test', 'desk', 'other', 'ads.example', 'mine'].map((name) => loopbackAddressOf(name, () => hosts)),
  ).toEqual(['127.0.0.1', '127.0.0.1', undefined, undefined, undefined]);
});

const settings = (url: string) => `<?xml version="1.0"?>
<settings xmlns="http://maven.apache.org/SETTINGS/1.0.0">
  <servers><server><id>company</id><password>${SECRET}</password></server></servers>
  <mirrors>
    <!-- <mirror><id>old</id></mirror> -->
    <mirror><id>company</id><mirrorOf>*</mirrorOf><url>${url.replace('//', `//me:${SECRET}@`)}</url></mirror>
  </mirrors>
  <profiles><profile><id>p</id><properties><key>${SECRET}</key></properties></profile></profiles>
</settings>`;

test("Maven's settings are read in any encoding, and only where packages come from is kept", () => {
  const text = settings('https://example.org/m');
  const utf16 = Buffer.from(`\uFEFF${text}`, 'utf16le');
  for (const bytes of [text, `\uFEFF${text.replaceAll('\n', '\r\n')}`, utf16, Buffer.from(utf16).swap16()]) {
    expect(mavenSettings(makeWorld({ '../.m2/settings.xml': bytes }).env)).toBe(
      '<settings><mirrors><mirror><id>company</id><mirrorOf>*</mirrorOf><url>https://example.org/m</url></mirror></mirrors>' +
        '<profiles><profile><id>p</id></profile></profiles></settings>\n',
    );
  }
});

test.each(['usual', 'own path'])("Maven reaches the person's mirror through the proxy: %s", async (shape) => {
  const base = '<groupId>t</groupId><artifactId>base</artifactId><version>1</version>';
  const pom = (body: string) =>
    `<project><modelVersion>4.0.0</modelVersion>${body}<packaging>pom</packaging></project>`;
  const mirror = await site(({ url }, reply) =>
    url?.endsWith('.pom') ? reply.end(pom(base)) : reply.writeHead(404).end(),
  );
  const world = makeWorld(
    {
      '../.m2/settings.xml': settings(mirror.url),
      'pom.xml': pom(`<parent>${base}<relativePath/></parent><artifactId>app</artifactId>`),
    },
    'project',
  );
  Object.assign(world.env, { PATH: process.env.PATH, JAVA_HOME: process.env.JAVA_HOME });
  const backend = shape === 'usual' ? undefined : ownPathBackend(world.base);
  const box = tools(await startBoundary(world.spec({ profile: { hosts: [mirror.host] } }), backend));
  onTestFinished(box.stop);
  // Java keeps 127.* from the proxy unless this is empty, and here that stands for an outside host.
  const result = await box.sh('mvn -B -q -Dhttp.nonProxyHosts= validate');
  expect(result, result.text).toMatchObject({ exitCode: 0 });
});

test.runIf(linux)('plain Java has the proxy and the private HOME, and prints nothing about it', async () => {
  const world = makeWorld(
    {
      'Main.java': `class Main { public static void main(String[] none) {
        System.out.println(java.net.ProxySelector.getDefault().select(java.net.URI.create("https://example.org")).get(0).type());
        System.out.println(System.getProperty("user.home").equals(System.getenv("HOME"))); } }`,
    },
    'project',
  );
  expect((await (await world.start()).sh('java Main.java')).text).toBe('HTTP\ntrue\nexit code: 0');
});
