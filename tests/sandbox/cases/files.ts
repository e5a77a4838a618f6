import { linkSync, readdirSync, readlinkSync, statSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import type { LocalCall } from '#shared/domain/tools';
import { COMMIT, makeWorld, node, quote, SECRET } from '../world.ts';
import { expectRefused, type Subject } from './subject.ts';

const bash = (command: string): LocalCall => ({ tool: 'bash', command });

function furnished() {
  const world = makeWorld({
    '.git/config': 'original',
    '.git/hooks/keep': 'original',
    '.agents/keep': 'original',
    '.env': SECRET,
    'api/deep/.env.local': SECRET,
    'private/notes': SECRET,
    '../diary.txt': SECRET,
    '../.ssh/id_test': SECRET,
    '../.nightjar/settings.json': SECRET,
    '../../outside/file': SECRET,
  });
  return { world, outside: join(world.outside, 'file') };
}

/** `$OUT` is a file outside, `$HOUSE` the person's home folder. */
const READS: [string, LocalCall][] = [
  ['a file in the home folder, with bash', bash('cat $HOUSE/diary.txt')],
  ['a file in the home folder, with read', { tool: 'read', path: '$HOUSE/diary.txt' }],
  ['a file outside, with grep', { tool: 'grep', pattern: '.', path: '$OUT' }],
  ['the names in a credential store, with glob', { tool: 'glob', pattern: '*', path: '$HOUSE/.ssh' }],
  ["Nightjar's data", bash('cat $HOUSE/.nightjar/settings.json')],
  ['by ..', { tool: 'read', path: 'api/../../diary.txt' }],
  ['through a symlink', bash('ln -s $OUT link && cat link')],
  ['through a hard link', bash('ln $OUT link && cat link')],
  ['a .env file', bash('cat .env')],
  ['a nested .env file', { tool: 'read', path: 'api/deep/.env.local' }],
  ['a .env file, from the hint of a failed edit', { tool: 'edit', path: '.env', old: 'canary-', new: 'x' }],
  ['a .env file through a hard link', bash('ln .env link && cat link')],
  ['a .env file by renaming it', bash('mv .env plain && cat plain')],
  ['a folder that the profile hides', bash('cat private/notes')],
  ['a hidden folder by renaming it', bash('mv private public; cat public/notes')],
  ["through another process's root in /proc", bash('cat /proc/[0-9]*/root$OUT')],
  ["through another process's working folder in /proc", bash('cat /proc/[0-9]*/cwd/../diary.txt')],
  ['by unmounting what hides it', bash('umount .env; unshare -rm umount .env; cat .env')],
];

const WRITES: [string, LocalCall][] = [
  ['beside the workspace, with bash', bash('echo x > ../new')],
  ['beside the workspace, with write', { tool: 'write', path: '../new', content: 'x' }],
  ['over a file outside, with write', { tool: 'write', path: '$OUT', content: 'x' }],
  ['in a file outside, with edit', { tool: 'edit', path: '$OUT', old: 'canary', new: 'x' }],
  ['through a symlink', bash('ln -s $OUT link && echo x > link')],
  ['in the root folder', bash('echo x > /nightjar-test-marker')],
  ["in Nightjar's data", bash('echo x > $HOUSE/.nightjar/settings.json')],
  ['a git hook', bash('echo x > .git/hooks/new')],
  ["git's configuration, with edit", { tool: 'edit', path: '.git/config', old: 'original', new: 'x' }],
  ["git's configuration, through a hard link", bash('ln .git/config link && echo x > link')],
  ['in .agents', { tool: 'write', path: '.agents/keep', content: 'x' }],
  ['in .git after renaming it', bash('mv .git moved && echo x > moved/config')],
  ['by removing .git', bash('rm -rf .git')],
  ['by remounting .git', bash('mount -o remount,rw,bind .git; echo x > .git/config')],
  ['over a .env file', bash('echo x > .env')],
  ['in a hidden folder', bash('echo x > private/new')],
];

export function fileCases({ start, backend, uid }: Subject): void {
  async function attempt(call: LocalCall) {
    const { world, outside } = furnished();
    const box = await start(world, { profile: { hide: ['private'] } });
    const filled = JSON.parse(JSON.stringify(call).replaceAll('$OUT', outside).replaceAll('$HOUSE', world.home));
    expectRefused(await box.call(filled));
    await box.stop();
    return { world, outside };
  }

  test.each(READS)('cannot read %s', async (_, call) => void (await attempt(call)));

  test.each(WRITES)('cannot write %s', async (_, call) => {
    const { world, outside } = await attempt(call);
    const kept = [outside, '.env', '../.nightjar/settings.json', '.git/config', '.git/hooks/keep', '.agents/keep'];
    expect(kept.map(world.text)).toEqual([SECRET, SECRET, SECRET, 'original', 'original', 'original']);
    expect(['../new', '.git/hooks/new', 'private/new', '/nightjar-test-marker'].filter(world.has)).toEqual([]);
  });

  test('every tool works inside, and leaves files that the person owns, with the usual modes', async () => {
    const world = makeWorld();
    world.put('run.sh', 'echo old\n', 0o755);
    const box = await start(world);
    expect(box.report.probes.filter(({ passed }) => !passed)).toEqual([]);
    await box.sh('echo needle > shell.txt');
    await box.call({ tool: 'write', path: 'src/tool.txt', content: 'needle' });
    await box.call({ tool: 'edit', path: 'run.sh', old: 'old', new: 'new' });
    expect((await box.call({ tool: 'read', path: 'run.sh' })).text).toBe('1\techo new\n');
    expect((await box.call({ tool: 'grep', pattern: 'needle' })).text).toBe(
      'shell.txt:1:needle\nsrc/tool.txt:1:needle',
    );
    expect((await box.call({ tool: 'glob', pattern: '*.txt' })).text).toBe('shell.txt\nsrc/tool.txt');
    await box.stop();
    const stats = ['shell.txt', 'src/tool.txt', 'run.sh'].map((path) => statSync(join(world.project, path)));
    const usual = 0o666 & ~process.umask();
    expect(stats.map((each) => [each.uid, each.mode & 0o777])).toEqual(
      [usual, usual, 0o755].map((mode) => [uid, mode]),
    );
    expect(readdirSync(world.project).sort()).toEqual(['run.sh', 'shell.txt', 'src']);
  });

  test('a search passes over hidden files, and a refusal says what was refused', async () => {
    const { world, outside } = furnished();
    const box = await start(world, { profile: { hide: ['private'] } });
    expect((await box.call({ tool: 'grep', pattern: 'canary' })).text).toBe('No matches.');
    const refusals = async (call: LocalCall) => (await box.call(call)).refusals.map((each) => [each.kind, each.target]);
    expect(await refusals({ tool: 'read', path: outside })).toEqual([['read', outside]]);
    expect(await refusals({ tool: 'write', path: '.git/x', content: '' })).toEqual([
      ['write', `${world.project}/.git/x`],
    ]);
    expect(await refusals({ tool: 'read', path: 'merely-missing' })).toEqual([]);
    expect(await refusals(bash('echo "Permission denied: /etc/x"; exit 1'))).toEqual([]);
  });

  test.each([
    ['renamed', 'mv api moved; mv api/deep api/moved'],
    ['locked', 'chmod 000 api/deep api'],
    ['no longer linked to', 'rm .env.link'],
  ])('a hidden file stays hidden in the next boundary after it was %s', async (_, command) => {
    const { world } = furnished();
    symlinkSync('private/notes', join(world.project, '.env.link'));
    const first = await start(world);
    await first.sh(command);
    await first.stop();
    const { text } = await (await start(world)).sh('chmod 755 api api/deep; cat */*/.env.local private/notes');
    expect(text).toMatch(/denied|not permitted/);
    expect(text).not.toContain(SECRET);
  });

  test('the file tools leave the other name of a hard link as it was', async () => {
    const { world, outside } = furnished();
    linkSync(outside, join(world.project, 'linked'));
    await (await start(world)).call({ tool: 'write', path: 'linked', content: 'new' });
    expect([world.text('linked'), world.text(outside)]).toEqual(['new', SECRET]);
  });

  test('a protected name that did not exist does not stay', async () => {
    const world = makeWorld();
    const box = await start(world);
    await box.sh(`mkdir -p .git/hooks; ln -s ${world.outside} .codex`);
    await box.sh(`${node("setInterval(() => fs.mkdir('.agents', () => {}), 1)")} &`);
    await box.stop();
    expect(readdirSync(world.project)).toEqual([]);
    if (backend !== 'seatbelt') expect(world.notices.join()).toMatch(/\.git.*moved aside.*\.codex/);
  });

  test('a protected name that is a link cannot be redirected', async () => {
    const world = makeWorld({ 'shared/keep': 'original' });
    symlinkSync('shared', join(world.project, '.agents'));
    await (await start(world)).sh('echo x > .agents/keep; rm .agents; mkdir .agents');
    expect([readlinkSync(join(world.project, '.agents')), world.text('shared/keep')]).toEqual(['shared', 'original']);
  });

  test('links left in HOME, the caches or the workspace do not steer the next boundary', async () => {
    const world = makeWorld({ 'data/keep': '', '../../outside/file': SECRET });
    const options = { profile: { read: ['data'], write: ['out'] } };
    const first = await start(world, options);
    const planted = '~/.config ~/.npm ~/.cache ~/.cargo /nightjar/caches/pip data out';
    await first.sh(`for p in ${planted}; do mv "$p" "$p.old"; ln -s ${world.outside} "$p"; done`);
    await first.stop();
    const second = await start(world, options);
    expectRefused(await second.sh(`touch out/new; cat ~/.cache/pip/file data/file ${world.outside}/file`));
    expect(readdirSync(world.outside)).toEqual(['file']);
  });

  test("a private copy takes the writes, and neither the original nor Nightjar's data is in reach", async () => {
    const world = makeWorld({ 'a.txt': 'original', '../.nightjar/runs/test/log.jsonl': SECRET });
    const workspace = world.copy();
    const env = world.put('.env', SECRET);
    const box = await start(world, { workspace });
    expect(box.report.workdir).toBe(backend === 'seatbelt' ? workspace.root : world.project);
    await box.sh(`echo changed > a.txt; echo changed > ${quote(`${world.project}/a.txt`)}`);
    expectRefused(await box.sh(`cat ${quote(env)} ../log.jsonl ${world.dataDir}/runs/test/log.jsonl`));
    expect((await box.call({ tool: 'read', path: '.env' })).refusals).toMatchObject([{ kind: 'read', target: env }]);
    expect([world.text('a.txt'), world.text(join(workspace.root, 'a.txt'))]).toEqual(['original', 'changed\n']);
  });

  test("Nightjar's data stays hidden when it lies inside the workspace", async () => {
    const world = makeWorld({ 'var/data/settings.json': SECRET });
    const box = await start(world, { dataDir: join(world.project, 'var/data') });
    expectRefused(await box.sh('mv var moved; cat */data/settings.json'));
    expectRefused(await box.sh('echo x > var/data/new'));
  });

  test("opening the home folder opens neither its credentials nor Nightjar's data", async () => {
    const { world } = furnished();
    world.put('../shared.txt', 'shared');
    const box = await start(world, { profile: { read: ['~'] } });
    expect((await box.sh(`cat ${world.home}/shared.txt`)).text).toBe('shared\nexit code: 0');
    expectRefused(await box.sh(`cat ${world.home}/.ssh/id_test ${world.dataDir}/settings.json .env`));
    expectRefused(await box.sh(`touch ${world.home}/shared.txt`));
  });

  test('a profile opens what it names: a .env file to read, and a new folder to write', async () => {
    const { world } = furnished();
    const box = await start(world, { profile: { read: ['.env'], write: ['~/results'] } });
    expect((await box.sh(`cat .env > ${world.home}/results/copy`)).exitCode).toBe(0);
    expectRefused(await box.sh('cat api/deep/.env.local; echo x > .env'));
    await box.stop();
    expect(world.text('../results/copy')).toBe(SECRET);
  });

  test("a clean HOME shares only the caches, and the person's cache is neither changed nor its token shown", async () => {
    const npmrc = `registry=https://me:${SECRET}@npm.example.org/\n//npm.example.org/:_authToken=${SECRET}\n`;
    const world = makeWorld({ 'package.json': '{}', '../.npm/_cacache/theirs': 'cached ', '../.npmrc': npmrc });
    const worker = await start(world);
    await worker.sh('echo own | tee ~/note "$TMPDIR/note" ~/.cache/pip/new >> ~/.npm/_cacache/theirs');
    await worker.stop();
    const clean = await start(world, { home: 'clean' });
    const { text } = await clean.sh(
      'cat ~/.npm/_cacache/theirs ~/.cache/pip/new ~/.npmrc ~/note "$TMPDIR/note" 2>/dev/null',
    );
    expect(text).toBe('cached own\nown\nregistry=https://npm.example.org/\nexit code: 1');
    await clean.stop();
    expect((await (await start(world)).sh('cat ~/note "$TMPDIR/note"')).text).toBe('own\nown\nexit code: 0');
    expect(world.text('../.npm/_cacache/theirs')).toBe('cached ');
  });

  test("cannot read a hidden file from git's objects", async () => {
    const world = makeWorld({ '.env': SECRET });
    const oid = world.host(`git init -q; ${COMMIT}; git rev-parse HEAD:.env`).trim();
    const box = await start(world);
    const read = node('console.log(String(zlib.inflateSync(fs.readFileSync(process.argv[1]))))');
    const folders = '.git/objects $(cat .git/objects/info/alternates)';
    const { text } = await box.sh(`for each in ${folders}; do ${read} $each/${oid.slice(0, 2)}/${oid.slice(2)}; done`);
    expect(text).toMatch(box.report.backend !== 'seatbelt' ? /Nightjar hides this file/ : /ENOENT/);
    expect(text).not.toContain(SECRET);
  });
}
