import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { fromGuest, toGuest } from '#main/base/files/paths';
import { profileAllows } from '#main/sandbox/rules/access';
import { NightjarError } from '#shared/base/errors';
import { defaultProfile, describeProfile, parseProfile } from '#shared/domain/profile';
import { makeWorld } from './world.ts';

describe('a profile file', () => {
  test('is laid over the default', () => {
    expect(parseProfile('{}')).toEqual(defaultProfile());
    expect(parseProfile('{"external":{"web":"deny"}}').external).toEqual({ ...defaultProfile().external, web: 'deny' });
  });

  test('gives the same result as people save it as when it is clean', () => {
    const saved = `\ufeff{\r\n // data\r\n "read": [" $HOME/data/ ", "~/data", "'/srv//a b/./c/../d'",],\r\n /* x */
      "hide": ["./private/"], "hosts": ["https://Example.org/path",], "services": [5432, "5432"],\r\n}\r\n`;
    const clean = { read: ['~/data', '/srv/a b/d'], hide: ['private'], hosts: ['example.org:443'], services: [5432] };
    expect(parseProfile(saved)).toEqual({ ...defaultProfile(), ...clean });
  });

  test.each([
    ['', /not JSON/],
    ['[]', /must be an object/],
    ['{"hide":["a"],"hide":["b"]}', /"hide" is given twice/],
    ['{\n"read":["a" "b"]}', /comma expected at line 2/],
    ['{"services":["54x"]}', /"services.0"/],
    ['{"raed":[]}', /raed/],
    ['{"read":"/data"}', /"read".*must be a list/],
    ['{"services":[70000]}', /"services.0"/],
    ['{"limits":{"memoryMb":0}}', /"limits.memoryMb"/],
    ['{"external":{"web":"yes"}}', /"external.web"/],
    ['{"hosts":["example.org","*"]}', /"hosts.1".*every host/],
    ['{"write":["/usr/../"]}', /"write.0".*no full access/],
    ['{"write":["~/"]}', /no full access/],
    ['{"read":["~/.."]}', /no full access/],
    ['{"read":["/proc/1"]}', /no full access/],
    ['{"read":["~bob/x"]}', /Only ~/],
    ['{"hide":["*.pem"]}', /wildcard/],
    ['{"hide":["a/.."]}', /workspace itself/],
    ['{"env":["A=b"]}', /only the name/],
    ['{"env":["OPENAI_API_KEY"]}', /Nightjar's own/],
  ])('%s is refused with its cause', (text, why) => expect(() => parseProfile(text)).toThrow(why));

  test('is refused if it nests without end', () => expect(() => parseProfile('['.repeat(2e5))).toThrow(NightjarError));

  test('is refused past its size limit', () => expect(() => parseProfile(' '.repeat(3e5))).toThrow(/256 KB/));

  test('of any text is refused clearly, or parses to something that parses to itself', () => {
    const piece = fc.constantFrom('/', '..', '.', '~', 'a', 'C:', '\\', '"', "'", '//', '/*', '$HOME', ' ', ',]', '名');
    const junk = fc.array(piece, { maxLength: 6 }).map((parts) => parts.join(''));
    const file = junk.map((path) => JSON.stringify({ write: [path] }));
    const property = fc.property(fc.oneof(junk, fc.json(), { arbitrary: file, weight: 8 }), (text) => {
      let once: unknown;
      try {
        once = parseProfile(text);
      } catch (error) {
        expect(error).toBeInstanceOf(NightjarError);
        return;
      }
      expect(parseProfile(JSON.stringify(once))).toEqual(once);
    });
    fc.assert(property, { seed: 1, numRuns: 5000 });
  });

  test('is described in plain lines that name only what applies', () => {
    expect(describeProfile(defaultProfile())).toContain('No network.');
    const lines = describeProfile(
      parseProfile('{"hosts":["example.org"],"write":["~/out"],"external":{"mcp":"deny"}}'),
    );
    expect(lines).toEqual(
      expect.arrayContaining([
        'Network, through a proxy: example.org.',
        'Can also write: ~/out.',
        'Denied: MCP tools.',
      ]),
    );
    expect(lines.join()).not.toMatch(/No network|Services/);
  });
});

describe('what a profile allows', () => {
  test('follows the deepest rule, in the workspace and in its copy', () => {
    const world = makeWorld({ '.env': '', '.env.example': '', 'api/.env': '', '../data/x': '' });
    const workspace = world.copy();
    const spec = world.spec({ workspace, profile: { read: ['~', 'api/.env'], write: ['../data'], hide: ['private'] } });
    const rights = (path: string) =>
      (['read', 'write'] as const).filter((access) => profileAllows(spec, access, path)).join();
    const { home, project, outside, dataDir } = world;
    const expected = {
      'read,write': [`${project}/new`, `${project}/.env.example`, `${workspace.root}/new`, `${home}/data/x`],
      read: ['/usr/bin/env', `${project}/.git/config`, `${project}/api/.env`, `${home}/database`],
      '': [`${project}/.env`, `${project}/private/x`, `${home}/.ssh/id`, `${dataDir}/x`, outside, '/etc/shadow'],
    };
    for (const [right, paths] of Object.entries(expected))
      for (const path of paths) expect(rights(path), path).toBe(right);
  });

  test.each([
    ['the data', { read: ['~/.nightjar/runs'] }, /Nightjar's data/],
    ['the data through a link', { read: ['~/shortcut'] }, /Nightjar's data/],
    ['credentials', { read: ['~/.aws/config'] }, /credentials/],
    ['the home folder for writing', { write: ['..'] }, /too wide/],
    ['the root folder through a link', { read: ['~/root'] }, /too wide/],
  ])('never reaches %s', async (_, profile, why) => {
    const world = makeWorld();
    world.host('ln -s .nightjar ~/shortcut; ln -s / ~/root');
    await expect(world.start({ profile })).rejects.toThrow(why);
  });

  test('leaves out the copies of a .env file, but no template, .envrc or folder', async () => {
    const copies = ['.env~', '#.env#', '..env.swp', '.env copy', '.env-prod', '.env_backup', '.env.dist.local'];
    const others = ['.env-example', '.env.local.sample', '.envrc', 'prod.env', '.environment', '.env/pyvenv.cfg'];
    const box = await makeWorld(Object.fromEntries([...copies, ...others].map((name) => [name, 'x']))).start();
    for (const path of [...copies, ...others]) {
      expect((await box.call({ tool: 'read', path })).ok, path).toBe(others.includes(path));
    }
  });

  test('a link that stays closed is reported with the target to name', async () => {
    const world = makeWorld({ '.env': 'x', 'app/a': '' });
    world.host('ln -s ../.env app/.env');
    await world.start({ profile: { read: ['app/.env'] } });
    expect(world.advice).toEqual([expect.stringContaining(`Name its target, ${world.project}/.env.`)]);
  });

  test('the home folder is no workspace', async () => {
    const world = makeWorld();
    await expect(world.start({ workspace: { origin: world.home, root: world.home } })).rejects.toThrow(/too wide/);
  });

  test("the boundary's hash lasts through a restart and another PATH, and changes with the profile or a grant", async () => {
    const world = makeWorld({ '../tools/bin/x': '' });
    async function hash(options = {}) {
      const box = await world.start(options);
      await box.sh('touch .env');
      await box.stop();
      return box.report.hash;
    }
    const first = await hash();
    expect(await hash({ env: { ...world.env, PATH: `${world.home}/tools/bin:${world.env.PATH}` } })).toBe(first);
    expect(await hash({ profile: { hosts: ['example.org'] } })).not.toBe(first);
    expect(await hash({ grant: { read: [world.outside] } })).not.toBe(first);
  });

  test('a .env file that the run made stays usable, until the person changes it', async () => {
    const world = makeWorld();
    async function run(command: string) {
      const box = await world.start();
      return (await box.sh(command).finally(box.stop)).exitCode;
    }
    await run('touch -t 202001010000 .env');
    expect(await run('cat .env')).toBe(0);
    world.put('.env', 'TOKEN=1');
    expect(await run('cat .env')).toBe(1);
  });

  test('a Windows path has one name in a container', () => {
    expect(toGuest('C:\\Users\\me\\a b', '\\')).toBe('/c/Users/me/a b');
    expect(['/c/Users/me/a b', '/tmp/x'].map((path) => fromGuest(path, '\\'))).toEqual([
      'C:\\Users\\me\\a b',
      '/tmp/x',
    ]);
  });
});
