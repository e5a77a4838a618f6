import fs from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { openInside } from '#main/base/files/raw-files';
import { checkGit, gitAt } from '#main/base/git/git';
import { commitAll, contentsOf, git, lines, project, put, textAt } from './fixture.ts';

const HOOKS = [
  'pre-commit',
  'post-commit',
  'commit-msg',
  'reference-transaction',
  'post-index-change',
  'post-checkout',
];

function tripwire(file: string, marker: string): string {
  put('/', { [file]: `#!/bin/sh\necho "$0 $*" >> '${marker}'\nexit 1\n` });
  fs.chmodSync(file, 0o755);
  return file;
}

test.each([false, true])(
  'no hook, filter, fsmonitor or git of the workspace is run (in place: %s)',
  async (inPlace) => {
    const { base, origin, dataDir, start } = project();
    const marker = join(base, 'ran');
    const program = tripwire(join(base, 'program'), marker);
    commitAll(origin, { 'a.txt': lines(), '.gitattributes': '*.txt diff=x merge=x\n*.dat filter=x\n', 'a.dat': 'old' });
    commitAll(join(origin, 'nested'), { 'n.txt': 'old', '.gitattributes': '* filter=x\n' });
    const settings = [
      'core.fsmonitor',
      'core.pager',
      'filter.x.clean',
      'filter.x.smudge',
      'diff.x.textconv',
      'diff.external',
    ];
    for (const [folder, scope] of [
      [origin, '--local'],
      [join(origin, 'nested'), '--local'],
      [origin, '--global'],
    ] as const) {
      for (const key of [...settings, 'merge.x.driver', 'gpg.program', 'hook.x.command'])
        git(folder, 'config', scope, key, program);
      git(folder, 'config', scope, 'commit.gpgSign', 'true');
      git(folder, 'config', scope, 'hook.x.event', 'reference-transaction');
      for (const hook of HOOKS) tripwire(join(folder, '.git/hooks', hook), marker);
    }
    tripwire(join(origin, 'bin/git'), marker);
    put(base, { 'links/git': { link: join(origin, 'bin/git') } });
    vi.stubEnv('PATH', `${origin}/bin:${dataDir}/run/copy/bin:${base}/links:bin::${process.env.PATH}`);
    vi.stubEnv('GIT_EXTERNAL_DIFF', program);
    vi.stubEnv('GIT_INDEX_FILE', marker);

    const run = await start({ inPlace });
    put(run.root, { 'a.txt': lines({ 1: 'run' }), 'a.dat': 'new', 'nested/n.txt': 'new' });
    const last = await run.now();
    put(origin, { 'a.txt': lines({ 18: 'person' }) });
    expect(String(await run.workspace.patch(run.first, last))).toContain('+run');
    await run.workspace.accept(run.first, last, { message: 'Work', branch: 'work' });
    await run.accept();
    await run.workspace.fork(join(dataDir, 'fork'));
    await run.workspace.restore(run.first);
    expect(fs.existsSync(marker)).toBe(false);
  },
);

test('nothing is read or written through a symlink, in the copy or in the folder', async () => {
  const { base, origin, dataDir, start } = project({
    '.gitignore': 'out\n',
    'dir/a.txt': 'a',
    'b.txt': 'b',
    'mine/c.txt': 'c',
  });
  const outside = join(base, 'outside');
  put(outside, { 'a.txt': 'canary', 'c.txt': 'c' });
  const before = contentsOf(outside);
  const run = await start();
  put(run.root, { dir: null, 'b.txt': null });
  put(run.root, {
    dir: { link: outside },
    out: { link: outside },
    'b.txt': { link: join(outside, 'a.txt') },
    'mine/c.txt': 'new',
  });
  put(origin, { mine: null });
  put(origin, { mine: { link: outside } });

  expect(String(await run.workspace.patch(run.first, await run.now()))).not.toContain('canary');
  await expect(run.accept()).rejects.toMatchObject({
    code: 'conflict',
    message: expect.stringContaining('mine/c.txt'),
  });
  await expect(run.accept({ paths: ['out/a.txt'] })).rejects.toThrow('no change');
  await run.workspace.fork(join(dataDir, 'fork'));
  await run.workspace.restore(run.first);
  expect(textAt(run.root, 'dir/a.txt')).toBe('a');
  await run.workspace.discard();
  expect(contentsOf(outside)).toEqual(before);
});

test('a file is not opened if a folder above it has become a symlink since the scan', () => {
  const { origin } = project({ 'real/a.txt': 'a', link: { link: 'real' } });
  expect(() => openInside(origin, 'link/a.txt')).toThrow(expect.objectContaining({ code: 'ELOOP' }));
});

test('an exit code that the call did not declare is an error in the words of git', async () => {
  const run = gitAt(project().origin, []);
  expect((await run(['rev-parse', 'HEAD'], { exit: [128] })).code).toBe(128);
  await expect(run(['rev-parse', 'HEAD'], { exit: [0] })).rejects.toThrow(
    /git rev-parse failed: .*not a git repository/,
  );
});

test('a git that is missing or too old is reported with the fix', async () => {
  const { base, start } = project();
  expect(await checkGit()).toMatchObject({ ok: true, detail: expect.stringContaining('git version') });
  vi.stubEnv('PATH', base);
  expect(await checkGit()).toMatchObject({ ok: false, fix: expect.stringContaining('Install git') });
  await expect(start()).rejects.toThrow('Install git');
  fs.writeFileSync(join(base, 'git'), '#!/bin/sh\necho git version 2.20.1\n', { mode: 0o755 });
  expect(await checkGit()).toMatchObject({ ok: false, detail: 'git version 2.20.1' });
});
