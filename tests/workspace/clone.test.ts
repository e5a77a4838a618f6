import { chmodSync, lstatSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { copyTree, linkTypeOf, survey } from '#main/workspace/copy/copy';
import { contentsOf, project } from './fixture.ts';

const CLONES = process.platform === 'darwin' ? '-cRP' : '-RP';

test.each([CLONES, '--fails'])(
  'cp %s leaves the same copy as Node does, without what was left out',
  async (cloneFlags) => {
    const { origin, base } = project({
      '-dash': 'a',
      'app/deep/.env': 'hidden',
      'app/deep/kept': 'b',
      'node_modules/dep/index.js': 'c',
      'node_modules/.bin/dep': { link: '../dep/index.js' },
      outside: { link: '/usr' },
    });
    chmodSync(join(origin, 'node_modules/dep/index.js'), 0o777);
    chmodSync(join(origin, 'node_modules/dep'), 0o555);
    const found = await survey(origin, (path) => !path.endsWith('.env'));
    const [cloned, copied] = [join(base, 'cloned'), join(base, 'copied')];
    await copyTree(origin, cloned, found, { cloneFlags });
    await copyTree(origin, copied, found, { cloneFlags: '' });
    expect(contentsOf(cloned)).toEqual(contentsOf(copied));
    const stamps = (root: string) =>
      [...found.folders, ...found.files]
        .map(({ path }) => lstatSync(join(root, path)))
        .map(({ mode, mtimeMs }) => [mode, mtimeMs]);
    expect(stamps(cloned)).toEqual(stamps(copied));
  },
);

test('on Windows, a junction is made again as a junction', () => {
  expect([
    linkTypeOf('C:\\app\\node_modules\\.pnpm\\dep', false),
    linkTypeOf('..\\shared', false),
    linkTypeOf('\\\\server\\share', false),
    linkTypeOf('C:\\app\\file', true),
  ]).toEqual(['junction', 'dir', 'dir', 'file']);
});
