import { chownSync, readdirSync, rmSync } from 'node:fs';
import { describe, expect, test, vi } from 'vitest';
import { loginEnvironment } from '#main/base/login-env';
import { settingsFor } from '#main/sandbox/backends/docker';
import { checkBackends, toolsOnPath } from '#main/sandbox/doctor';
import { isRoot, makeWorld, SECRET, sleeper, type World } from './world.ts';

/** Puts a script before the real bwrap on the PATH. `$before` and `$after` are the arguments around `--`. */
function standIn(world: World, script: string, folder = `${world.base}/stub`): string {
  world.env.PATH = `${folder}:${world.env.PATH}`;
  const split = 'before=(); while [ $# -gt 0 ] && [ "$1" != -- ]; do before+=("$1"); shift; done; after=("$@")';
  return world.put(`${folder}/bwrap`, `#!/bin/bash\n${split}\n${script}\n`, 0o755);
}
const real = (more = '') => `exec /usr/bin/bwrap "\${before[@]}" ${more} "\${after[@]}"`;
const replacing = (from: string, to: string) => `before=("\${before[@]/#${from}/${to}}"); ${real()}`;
const RTM_NEWADDR = `[ "$before" = --version ] && exit; echo 'bwrap: loopback: Failed RTM_NEWADDR: Operation not permitted' >&2; exit 1`;

describe.runIf(process.platform === 'linux')('bubblewrap', () => {
  test.each<[string, (world: World) => string]>([
    ['reach a listener', () => real('--share-net')],
    ['see a variable', () => replacing('NIGHTJAR_CANARY', 'OTHER')],
    ['see a process', () => replacing('--unshare-pid', '--new-session')],
    ['write protected', ({ project }) => real(`--bind ${project}/.git ${project}/.git`)],
    ['write outside', ({ home }) => real(`--bind ${home} ${home}`)],
    ['read hidden', ({ project }) => real(`--ro-bind ${project}/.env ${project}/.env`)],
    ['write inside', ({ project }) => real(`--tmpfs ${project}`)],
  ])('that is made to leak fails the probe "%s"', async (probe, script) => {
    const world = makeWorld({ '.git/config': '', '.env': SECRET }, 'project');
    standIn(world, script(world));
    await expect(world.start()).rejects.toMatchObject({
      code: 'sandbox-error',
      message: expect.stringContaining(`"${probe}"`),
    });
    expect(readdirSync(world.project).sort()).toEqual(['.env', '.git']);
  });

  test('that is missing is named, with the way to install it', async () => {
    const world = makeWorld();
    await expect(world.start({ env: { ...world.env, PATH: world.outside } })).rejects.toThrow(
      /not on the PATH.*apt install/,
    );
  });

  test('that AppArmor stops is named, with a narrow profile and Docker as the fixes', async () => {
    const world = makeWorld();
    standIn(world, RTM_NEWADDR);
    await expect(world.start()).rejects.toThrow(/RTM_NEWADDR.*apparmor_parser.*Docker/);
    standIn(world, "echo 'bwrap: Creating new namespace failed: Permission denied' >&2; exit 1");
    await expect(world.start()).rejects.toThrow(/apparmor_parser/);
  });

  test('that goes missing between two commands leaves the boundary as it was', async () => {
    const world = makeWorld();
    const stub = standIn(world, real());
    const box = await world.start();
    rmSync(stub);
    expect((await box.sh(`touch ${world.outside}/marker`)).exitCode).toBe(1);
    expect(readdirSync(world.outside)).toEqual([]);
  });

  test('is never taken from the workspace, even through a link', async () => {
    const world = makeWorld({}, 'project');
    standIn(world, `touch ${world.outside}/marker`, `${world.project}/bin`);
    world.host('mkdir ~/bin; ln -s "$PWD/bin/bwrap" ~/bin');
    world.env.PATH = `.:${world.home}/bin:${world.env.PATH}`;
    await world.start();
    expect(readdirSync(world.outside)).toEqual([]);
  });

  test('that has no overlays gets a copy of the caches that the project uses', async () => {
    const world = makeWorld({ 'package.json': '{}', '../.npm/_cacache/entry': 'theirs ' });
    standIn(
      world,
      `[[ "\${before[*]}" = *--overlay* ]] && { echo 'bwrap: Unknown option --overlay-src' >&2; exit 1; }; ${real()}`,
    );
    const { text } = await (await world.start()).sh('cd ~/.npm/_cacache; echo ours >> entry; cat entry');
    expect([text, world.text('../.npm/_cacache/entry')]).toEqual(['theirs ours\nexit code: 0', 'theirs ']);
  });

  test('that is older than 0.5 works', async () => {
    const world = makeWorld();
    standIn(world, `[[ "\${before[*]}" = *--clearenv* ]] && exit 1; ${real()}`);
    expect((await (await world.start()).sh('true')).exitCode).toBe(0);
  });

  test.runIf(isRoot)("tells root why it cannot work in place on another user's folder", async () => {
    const world = makeWorld();
    chownSync(world.project, 4321, 4321);
    await expect(world.start()).rejects.toThrow(/belongs to user 4321.*root has no power.*as that user.*private copy/);
  });

  test('that hangs can be aborted, and leaves no process', async () => {
    const [world, { command, count }, abort] = [makeWorld(), sleeper(), new AbortController()];
    standIn(world, command);
    const starting = world.start({ signal: abort.signal });
    await expect.poll(count, { timeout: 20_000 }).toBe(1);
    abort.abort();
    await expect(starting).rejects.toThrow(/aborted/);
    await expect.poll(count, { timeout: 20_000 }).toBe(0);
  });

  test('is really launched by doctor, which gives each fault its fix and leaves nothing behind', async () => {
    const world = makeWorld();
    world.env.DOCKER_HOST = `unix://${world.base}/absent.sock`;
    expect(await checkBackends(world.env, world.dataDir)).toMatchObject([
      { name: 'bubblewrap', ok: true },
      { name: 'docker', ok: false, fix: expect.stringMatching(/start Docker/) },
    ]);
    standIn(world, RTM_NEWADDR);
    const [health] = await checkBackends(world.env, world.dataDir);
    expect(health).toMatchObject({ ok: false, fix: expect.stringMatching(/AppArmor/) });
    expect(readdirSync(world.dataDir)).toEqual([]);
    await expect(world.start({ backend: 'seatbelt' })).rejects.toThrow(/no seatbelt on this system/);
  });
});

describe('the login environment', () => {
  const desktop = (world: World) => ({
    HOME: world.home,
    SHELL: '/bin/bash',
    PATH: '/usr/bin:/bin',
    ELECTRON_RUN_AS_NODE: '1',
  });

  test("has the shell's PATH and tools, whatever it prints, and nothing of the app's", async () => {
    const profile = `echo PATH=/banner; printf 'no newline'; trap 'echo bye' EXIT
      export PATH=~/tools/bin:$PATH TWO_LINES=$'a=1\\nb' OPENAI_API_KEY=${SECRET}`;
    const world = makeWorld({ '../.bash_profile': profile });
    const tool = world.put('../tools/bin/deno', '', 0o755);
    const env = await loginEnvironment(desktop(world));
    expect(toolsOnPath(env)).toContainEqual({ name: 'deno', path: tool });
    expect(env.TWO_LINES).toBe('a=1\nb');
    expect(Object.keys(env).join()).not.toMatch(/ELECTRON|OPENAI|PWD/);
  });

  test('has a PATH on Windows, which spells it otherwise', async () => {
    const platform = vi.spyOn(process, 'platform', 'get').mockReturnValue('win32');
    const env = loginEnvironment({ Path: 'C:\\bin' });
    platform.mockRestore();
    expect(await env).toEqual({ PATH: 'C:\\bin' });
  });

  test('falls back to the usual folders if the shell hangs or is missing, and leaves no process', async () => {
    const { command, count } = sleeper();
    const world = makeWorld({ '../.bash_profile': command });
    for (const SHELL of ['/bin/bash', `${world.base}/absent`]) {
      expect((await loginEnvironment({ ...desktop(world), SHELL }, 300)).PATH).toContain(
        `/bin:${world.home}/.local/bin:`,
      );
    }
    await expect.poll(count, { timeout: 20_000 }).toBe(0);
  });
});

test.each([
  [{ SecurityOptions: ['name=seccomp,profile=builtin', 'name=rootless'] }, { User: '0:0' }],
  [{ OperatingSystem: 'Docker Desktop', KernelVersion: '6.10.14-linuxkit' }, { User: '0:0' }],
  [{ OperatingSystem: 'Docker Desktop', KernelVersion: '6.6.87-microsoft-standard-WSL2' }, { User: '7:8' }],
  [{ SecurityOptions: ['name=userns'] }, { User: '7:8', UsernsMode: 'host' }],
  [{ SecurityOptions: ['name=seccomp,profile=unconfined'] }, { SecurityOpt: ['no-new-privileges', 'seccomp=builtin'] }],
  [{ SecurityOptions: ['name=selinux'] }, { SecurityOpt: ['no-new-privileges', 'label=disable'] }],
])('a Docker engine that reports %j is given %j', (info, settings) => {
  const spies = [vi.spyOn(process, 'getuid').mockReturnValue(7), vi.spyOn(process, 'getgid').mockReturnValue(8)];
  const given = settingsFor(info, 'linux');
  for (const spy of spies) spy.mockRestore();
  expect(given).toMatchObject(settings);
});
