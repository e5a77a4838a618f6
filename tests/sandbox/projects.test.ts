// Real tools on small projects whose dependencies were installed on the host, run in a private copy.
import { exec, execFileSync, spawn } from 'node:child_process';
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { chmodSync, chownSync, mkdirSync, readFileSync } from 'node:fs';
import type { RequestListener } from 'node:http';
import { createServer } from 'node:https';
import { createServer as createTcpServer } from 'node:net';
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { promisify } from 'node:util';
import { expect, onTestFinished, test } from 'vitest';
import { openWorkspace } from '#main/workspace/workspace';
import { defaultProfile } from '#shared/domain/profile';
import { certificate } from '../proxy/certificate.ts';
import { listen, site } from '../proxy/listeners.ts';
import { COMMIT, isRoot, makeWorld, quote, type World } from './world.ts';

const onHost = ({ project, env }: World, command: string) => promisify(exec)(command, { cwd: project, env });

async function expectToPass(world: World, command: string, profile = {}): Promise<string> {
  const { project: origin, dataDir } = world;
  const places = { origin, dataDir, stateDir: join(dataDir, 'runs/test'), inPlace: false, exclude: [] };
  const copy = openWorkspace({ ...places, profile: defaultProfile(), isSeenAtOwnPath: process.platform === 'darwin' });
  await copy.prepare({});
  const box = await world.start({ workspace: { origin, root: copy.root }, profile });
  const result = await box.call({ tool: 'bash', command: `set -e; ${command}` }, { isCheck: true });
  expect(result, result.text).toMatchObject({ exitCode: 0, refusals: [] });
  return result.text;
}

/** A registry that has the published picomatch, as it is installed here. */
function npmRegistry(): RequestListener {
  const tarball = execFileSync('tar', ['-C', 'node_modules', '-cz', 'picomatch']);
  const { name, version } = JSON.parse(readFileSync('node_modules/picomatch/package.json', 'utf8'));
  const integrity = `sha512-${createHash('sha512').update(tarball).digest('base64')}`;
  return ({ url, headers }, reply) => {
    const dist = {
      tarball: `http://${headers.host}/${name}/-/${name}-${version}.tgz`,
      integrity,
    };
    const listing = { name, 'dist-tags': { latest: version }, versions: { [version]: { name, version, dist } } };
    reply.setHeader('content-type', 'application/json').end(url?.endsWith('.tgz') ? tarball : JSON.stringify(listing));
  };
}

const NODE_PROJECT = {
  'package.json': '{ "name": "fixture", "version": "1.0.0", "scripts": { "test": "node test.js" } }',
  'test.js': "require('node:assert')(require('picomatch')('*.js')('a.js')); console.log('matched')",
};

test.each([
  ['npm', 'npm install picomatch', 'npm ci --offline'],
  ['pnpm', 'pnpm add picomatch', 'pnpm add --offline picomatch; rm -rf node_modules; pnpm install --offline'],
])(
  "%s runs the tests, and installs again from the person's cache without changing it",
  async (manager, install, again) => {
    const world = makeWorld(NODE_PROJECT, 'node project 项目');
    const registry = await site(npmRegistry(), '127.0.0.1');
    world.put('../.npmrc', `registry=${registry.url}/\nupdate-notifier=false\naudit=false\n`);
    world.host(`mkdir ~/bin; ln -s ${quote(resolve('node_modules/pnpm/bin/pnpm.cjs'))} ~/bin/pnpm`);
    world.env.PATH = `${world.home}/bin:${world.env.PATH}`;
    await onHost(world, install);
    const caches = () =>
      world.host('cd ~; find .npm .cache .local Library -type f -exec cksum {} + 2>/dev/null | sort');
    const before = caches();
    expect(await expectToPass(world, `${manager} test; ${again}; ${manager} test`)).toMatch(/matched.*matched/s);
    expect(caches()).toBe(before);
  },
);

test("Python's editable install in a venv tests the copy, and not the original", async () => {
  const world = makeWorld(
    {
      'pyproject.toml':
        '[build-system]\nbuild-backend = "setuptools.build_meta"\nrequires = []\n[project]\nname = "fixture"\nversion = "1"\n',
      'src/fixture/__init__.py': 'answer = 41\n',
      'test_it.py': `import fixture, multiprocessing, socket, unittest
class Test(unittest.TestCase):
    def test_it(self):
        with multiprocessing.Lock():
            one, other = socket.socketpair()
            one.send(bytes([fixture.answer]))
            self.assertEqual(other.recv(1)[0], 42)
`,
    },
    'python project',
  );
  world.host(
    'python3 -m venv --system-site-packages --without-pip .venv; .venv/bin/python -m pip install -q --no-index --no-build-isolation -e .',
  );
  expect(
    await expectToPass(world, 'echo "answer = 42" > src/fixture/__init__.py; .venv/bin/python -m unittest'),
  ).toMatch(/Ran 1 test/);
});

test("cargo tests offline, with a dependency that is only in the person's cache", async () => {
  const manifest = (name: string) => `[package]\nname = "${name}"\nversion = "1.0.0"\nedition = "2021"\n`;
  const world = makeWorld({
    '../dep/Cargo.toml': manifest('dep'),
    '../dep/src/lib.rs': 'pub const ANSWER: u8 = 42;',
    'src/lib.rs': '#[test] fn answers() { assert_eq!(dep::ANSWER, 42); }',
  });
  world.put('Cargo.toml', `${manifest('fixture')}[dependencies]\ndep = { git = "file://${world.home}/dep" }\n`);
  Object.assign(world.env, {
    PATH: process.env.PATH,
    RUSTUP_HOME: process.env.RUSTUP_HOME ?? join(homedir(), '.rustup'),
  });
  world.host(`(cd ~/dep; git init -q; ${COMMIT}); cargo fetch`);
  expect(await expectToPass(world, 'cargo test --offline --lib')).toMatch(/1 passed/);
});

test('make builds and tests a C program', async () => {
  const world = makeWorld({
    Makefile: 'check: main\n\t./main > /dev/stdout\nmain: main.o\n',
    'main.c': '#include <stdio.h>\nint main(void) { puts("built"); return tmpfile() == NULL; }\n',
  });
  expect(await expectToPass(world, 'make -j2 check')).toMatch(/^built$/m);
});

test('tests that use PostgreSQL pass once its port is named as a service', async () => {
  const world = makeWorld();
  const bin = world.host('ls -d /usr/lib/postgresql/*/bin 2>/dev/null | tail -1 | grep . || pg_config --bindir').trim();
  const data = join(world.outside, 'data');
  // PostgreSQL refuses to run as root.
  const user = { cwd: world.outside, env: {}, ...(isRoot && { uid: 65534, gid: 65534 }) };
  mkdirSync(data);
  chmodSync(world.base, 0o755);
  if (isRoot) chownSync(data, 65534, 65534);
  execFileSync(`${bin}/initdb`, ['--no-sync', '--auth=trust', '--username=test', data], user);
  const reserved = createTcpServer();
  const { port } = await listen(reserved, '127.0.0.1');
  await once(reserved.close(), 'close');
  const server = spawn(`${bin}/postgres`, ['-D', data, '-p', String(port), '-h', '127.0.0.1', '-k', ''], user);
  onTestFinished(async () => void (server.kill('SIGQUIT') && (await once(server, 'exit'))));
  let log = '';
  server.stderr.on('data', (chunk) => {
    log += chunk;
  });
  await expect.poll(() => log, { timeout: 40_000 }).toContain('ready to accept');

  const query = `psql -h localhost -p ${port} -U test postgres -Atc 'select generate_series(1, 100000)' | tail -1 | grep 100000`;
  const closed = await world.start();
  expect((await closed.sh(query).finally(closed.stop)).exitCode).toBe(1);
  await expectToPass(world, query, { services: [port] });
});

test("curl, git, npm and pip reach an allowed host through the proxy, trusting the person's authority", async () => {
  const world = makeWorld({ ...NODE_PROJECT, '../served/file': 'served' }, 'project');
  world.host(`cd ~/served; git init -q; ${COMMIT}; git update-server-info`);
  world.host(`mkdir -p ~/wheel/x-1.dist-info; cd ~/wheel; printf 'Name: x\\nVersion: 1\\nMetadata-Version: 2.1\\n' > x-1.dist-info/METADATA
    echo 'Wheel-Version: 1.0' > x-1.dist-info/WHEEL; python3 -m zipfile -c ~/served/x-1-py3-none-any.whl x-1.dist-info`);
  const tls = certificate();
  // Through a proxy, npm checks the certificate of an address against the name localhost.
  const registry = await site(npmRegistry());
  const server = createServer(tls, (request, reply) => {
    const path = join(world.home, 'served', request.url?.split('?')[0] ?? '');
    if (world.has(path)) reply.end(readFileSync(path));
    else reply.writeHead(404).end();
  });
  const { host } = await listen(server);
  for (const name of ['CURL_CA_BUNDLE', 'GIT_SSL_CAINFO', 'NODE_EXTRA_CA_CERTS', 'PIP_CERT'])
    world.env[name] = tls.file;
  world.put('../.npmrc', `cafile=${tls.file}\n`);
  const command = `curl -fsS https://${host}/file; git clone -q https://${host}/.git clone; cat clone/file
    npm install --registry ${registry.url} picomatch; npm test; cat "$(npm config get cafile)"
    python3 -m pip download https://${host}/x-1-py3-none-any.whl`;
  expect(await expectToPass(world, command, { hosts: [host, registry.host] })).toMatch(
    /^servedserved.*matched.*Successfully downloaded x/s,
  );
  expect(new Set(world.attempts.map((attempt) => `${attempt.host} ${attempt.allowed}`))).toEqual(
    new Set([`${host} true`, `${registry.host} true`]),
  );
});
