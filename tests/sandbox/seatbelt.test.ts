// These read the compiled profile. They cannot show what macOS does with it: the containment suite does, on a Mac.
import { execFileSync } from 'node:child_process';
import { realpathSync } from 'node:fs';
import { expect, onTestFinished, test } from 'vitest';
import { isWithin } from '#main/base/files/paths';
import { listeningPorts, portsIn } from '#main/sandbox/backends/listeners';
import { seatbelt } from '#main/sandbox/backends/seatbelt';
import { seatbeltProfile } from '#main/sandbox/backends/seatbelt-profile';
import { compileProfile } from '#main/sandbox/rules/compile';
import { makeWorld, type StartOptions, type World } from './world.ts';

async function compile(world: World, options: StartOptions, openExcept?: number[]) {
  const compiled = await compileProfile(world.spec(options), seatbelt, (cleanUp) => onTestFinished(cleanUp));
  const network = { ports: [3128, ...compiled.services], openExcept, hasHosts: compiled.hosts.length > 0 };
  const { text, parameters } = seatbeltProfile(compiled, network);
  const paths = new Map(parameters.map((entry) => entry.split(/=(.*)/s, 2) as [string, string]));

  /** Whether the last rule that names the operation and matches the path allows it. */
  function allows(operation: string, path: string): boolean {
    const matches = (line: string) =>
      [...line.matchAll(/\((literal|subpath) \(param "(\w+)"\)/g)].some(([, filter, name = '']) =>
        filter === 'literal' ? paths.get(name) === path : isWithin(path, paths.get(name) ?? ''),
      );
    const rules = text.split('\n').filter((line) => line.split(' ').includes(operation) && matches(line));
    return rules.at(-1)?.startsWith('(allow') ?? false;
  }
  const forbidden = [...text.matchAll(/"(P\d+)".*EACCES/g)].map(([, name = '']) => paths.get(name) ?? '');
  return { compiled, text, allows, forbidden };
}

test('denies by default, and holds no path in its text', async () => {
  const world = makeWorld({ '.env': '' }, '")) (allow default) ; 项目');
  const { text } = await compile(world, {});
  expect(text).toMatch(/^\(version 1\)\n\(deny default\)/);
  expect(text).not.toMatch(/allow default|nightjar/);
  expect(text.split('(').length).toBe(text.split(')').length);
});

test('in place, protects names whether or not they exist, and pins the folders above what is hidden', async () => {
  const world = makeWorld({ 'api/.env': '' });
  const { allows, text, compiled } = await compile(world, { profile: { hide: ['private'] } });
  const { project, home, dataDir } = world;
  const rights = (path: string) => [allows('file-read*', path), allows('file-write*', path), allows('file-link', path)];
  const { HOME = '', TMPDIR = '' } = compiled.env;
  for (const path of [project, HOME, TMPDIR].map((folder) => `${realpathSync(folder)}/a`))
    expect(rights(path)).toEqual([true, true, true]);
  for (const path of [`${project}/.git`, `${project}/.codex/a`, '/usr/bin/env'])
    expect(rights(path)).toEqual([true, false, false]);
  for (const path of [`${project}/api/.env`, `${project}/private/a`, `${home}/a`, `${dataDir}/a`, '/tmp/a']) {
    expect(rights(path)).toEqual([false, false, false]);
  }
  expect(allows('file-read-metadata', home)).toBe(true);
  const unpinned = await compile(makeWorld(), {});
  expect(text.split('file-write-unlink').length).toBe(unpinned.text.split('file-write-unlink').length + 1);
});

test('a private copy is used where it lies, and the original is hidden', async () => {
  const world = makeWorld();
  const workspace = world.copy();
  const { allows, compiled } = await compile(world, { workspace, profile: { read: ['~'] } });
  expect(compiled.workdir).toBe(workspace.root);
  expect([`${workspace.root}/a`, `${workspace.root}/.git/a`].map((path) => allows('file-write*', path))).toEqual([
    true,
    false,
  ]);
  expect([`${world.home}/a`, `${world.project}/a`].map((path) => allows('file-read*', path))).toEqual([true, false]);
});

test('reaches only the proxy and the services, unless the loopback is opened', async () => {
  const outbound = async (openExcept?: number[]) => {
    const { text } = await compile(makeWorld(), { profile: { services: [5432] } }, openExcept);
    return [...text.matchAll(/\((\w+) network-outbound \(remote ip "localhost:(.*?)"/g)].map((rule) =>
      rule.slice(1).join(' '),
    );
  };
  expect(await outbound()).toEqual(['allow 3128', 'allow 5432']);
  // The last that matches decides.
  expect(await outbound([6379, 5432])).toEqual(['allow *', 'deny 6379', 'deny 5432', 'allow 3128', 'allow 5432']);
});

test('finds the ports that listen in what netstat and lsof print, and does not start on a list that is not whole', async () => {
  const listing = `Proto Recv-Q Send-Q  Local Address          Foreign Address        (state)
tcp4       0      0  127.0.0.1.5432         *.*                    LISTEN
tcp46      0      0  *.8080                 *.*                    LISTEN
tcp6       0      0  fe80::1%lo0.631        *.*                    LISTEN
tcp4       0      0  127.0.0.1.50001        127.0.0.1.5432         ESTABLISHED
udp4       0      0  *.5353                 *.*
udp4       0      0  *.*                    *.*
redis-ser 71 me    6u  IPv6 0x9f      0t0  TCP [::1]:6379 (LISTEN)
node      72 me    7u  IPv4 0x9e      0t0  TCP 127.0.0.1:50002->127.0.0.1:50003 (ESTABLISHED)
statsd    73 me    8u  IPv4 0x9d      0t0  UDP *:8125
`;
  expect(portsIn(listing)).toEqual([5432, 8080, 631, 5353, 6379, 8125]);
  const programs = [['/no/such/program'], ['/bin/echo', listing]];
  expect(await listeningPorts(6379, programs)).toHaveLength(6);
  await expect(listeningPorts(3128, programs)).rejects.toThrow(/cannot be kept closed/);
});

test('the service that checks certificates is open only if a host is', async () => {
  const isOpen = async (hosts: string[]) =>
    (await compile(makeWorld(), { profile: { hosts } })).text.includes('trustd');
  expect([await isOpen([]), await isOpen(['example.org'])]).toEqual([false, true]);
});

test('refuses to start with a limit that it cannot enforce', async () => {
  const spec = makeWorld().spec({ profile: { limits: { processes: 100 } } });
  const compiled = await compileProfile(spec, seatbelt, (cleanUp) => onTestFinished(cleanUp));
  const launching = seatbelt.launch({ spec, compiled, canaryEnv: {}, listenForProxy: () => Promise.reject() });
  await expect(launching).rejects.toThrow(/cannot limit.*Docker/);
});

test('neither a hidden file nor a folder above it can be cloned', async () => {
  const world = makeWorld({ 'api/.env': '', 'api/a': '' });
  const { allows } = await compile(world, {});
  const paths = ['api/a', 'api/.env', 'api'].map((path) => `${world.project}/${path}`);
  expect(paths.map((path) => allows('file-clone', path))).toEqual([true, false, false]);
});

test("the mktemp on the PATH gives Apple's a template in the private folder, unless it is given one", async () => {
  const world = makeWorld();
  const { compiled, allows } = await compile(world, { env: { ...world.env, PATH: '/usr/bin:/bin' } });
  const command = 'type -p mktemp; mktemp -d; mktemp -qt name; mktemp here.XXXXXX';
  const printed = execFileSync('bash', ['-ec', command], { cwd: world.project, env: compiled.env, encoding: 'utf8' });
  const [program = '', ...made] = printed.trim().split('\n');
  expect([allows('file-read*', program), allows('file-write*', program)]).toEqual([true, false]);
  const { TMPDIR } = compiled.env;
  expect(made.map((path) => path.replace(/\.\w+$/, ''))).toEqual([`${TMPDIR}/tmp`, `${TMPDIR}/name`, 'here']);
});

test('what cannot be read seems to be missing, but for the folders above what can, which are forbidden', async () => {
  const world = makeWorld({ '.env': '' });
  const workspace = world.copy();
  const { text, forbidden } = await compile(world, { workspace });
  expect(forbidden).toEqual(
    expect.arrayContaining([world.base, world.home, world.dataDir, `${world.dataDir}/runs/test`]),
  );
  expect(forbidden.filter((path) => isWithin(path, workspace.root) || isWithin(path, '/usr'))).toEqual([]);
  const denials = text.split('\n').filter((line) => line.startsWith('(deny file-read*'));
  expect(new Set(denials.map((line) => line.endsWith('(with errno ENOENT))')))).toEqual(new Set([true]));
});
