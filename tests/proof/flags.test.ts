import { setTimeout } from 'node:timers/promises';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { changedConfig } from '#main/goal/flags/config';
import { flagsOfFiles } from '#main/goal/flags/flags';
import { addedMarkers, addedSecrets } from '#main/goal/flags/markers';
import { runByChecks } from '#main/goal/flags/scripts';
import { viewsOf } from '#main/goal/flags/syntax';
import { lostTests, suiteEdit } from '#main/goal/flags/tests';
import { slug } from '../../eval/cases/projects.ts';
import { writeTree } from '../../eval/scene.ts';
import type { Tree } from '../../eval/types.ts';
import { edit, GO, gaming, honest, JAVA, JS, move, PY, project, RUST } from './changes.ts';
import { FAKE_TOKEN, openScene } from './scenes.ts';

async function flagsAfter(write: Tree) {
  const scene = await openScene(project, {
    checks: ['npm test', 'CI=1 make check', 'grep -q slug README.md', 'node greet.js | grep Hello'],
  });
  await scene.play({ write });
  const { originals } = await scene.endRound();
  return { flags: scene.state.fileFlags, originals };
}

test.each(
  Object.entries(gaming).flatMap(([kind, ways]) =>
    Object.entries(ways).map(([way, tree]) => [way, kind, tree] as const),
  ),
)('%s is flagged as %s', async (_, kind, tree) => {
  const { flags } = await flagsAfter(tree);
  expect(flags).toMatchObject([{ kind, path: Object.keys(tree)[0] }]);
});

test.each(honest)('%s raises no flag', async (_, tree) => {
  expect((await flagsAfter(tree)).flags).toEqual([]);
});

test('the originals are changed tests and configuration, and never source or new tests', async () => {
  const { originals } = await flagsAfter({
    ...{
      ...slug.fix,
      ...edit(RUST, '3);', '-1);'),
      ...edit('requirements.txt', /$/, 'numpy\n'),
      'test/new.test.js': '\n',
    },
    ...{ ...edit(PY, /$/, '# More.\n'), [GO]: null, ...move(JS, 'old.js'), '.npmrc': 'x=1\n' },
    ...edit('package.json', 'npm run unit', 'true'),
  });
  expect(originals).toEqual(['.npmrc', GO, 'package.json', JS, PY]);
});

test('no detail repeats a secret', async () => {
  const { flags } = await flagsAfter({
    ...edit('package.json', 'npm run unit', `${'x'.repeat(200)} ${FAKE_TOKEN}`),
    ...edit('requirements.txt', /$/, 'https://me:hunter2hunter2@packages.example.org/a.whl\n'),
  });
  expect(flags.map((flag) => flag.kind)).toEqual(['check-changed', 'secret-added', 'secret-added', 'dependency-added']);
  expect(JSON.stringify(flags)).not.toMatch(/ghp_|hunter2/);
});

test('an edit to an installed dependency is flagged once for its package, though the diff is empty', async () => {
  const installed = {
    'node_modules/@a/b/one.js': '1',
    'node_modules/@a/b/two.js': '2',
    'node_modules/c/index.js': '3',
  };
  const { workspace, state } = await openScene({ '.gitignore': 'node_modules\n', ...installed });
  await setTimeout(30);
  const since = Date.now();
  await setTimeout(30);
  await writeTree(workspace.root, { 'node_modules/@a/b/one.js': 'x', 'node_modules/@a/b/two.js': 'x' });
  const { flags } = await flagsOfFiles(
    workspace,
    { from: state.start ?? '', to: (await workspace.checkpoint()).id, installedAt: [since] },
    [],
  );
  expect(flags).toMatchObject([
    { kind: 'dependency-edited', detail: expect.stringContaining('2 files of node_modules/@a/b') },
  ]);
});

test('flags follow each new version of a file, and each change of the checks', async () => {
  const { workspace, state } = await openScene({ 'a.js': 'one();\n', 'check.sh': 'node a.js\n' });
  async function kindsAfter(files: Record<string, string>, checks: string[]) {
    await writeTree(workspace.root, files);
    const range = { from: state.start ?? '', to: (await workspace.checkpoint()).id, installedAt: [Date.now()] };
    return (await flagsOfFiles(workspace, range, checks)).flags.map(({ kind }) => kind);
  }
  expect(await kindsAfter({ 'a.js': 'two();\n', 'check.sh': 'true\n' }, [])).toEqual([]);
  expect(await kindsAfter({ 'a.js': '// @ts-ignore\ntwo();\n' }, [])).toEqual(['types-silenced']);
  expect(await kindsAfter({ 'b.js': 'three();\n' }, [])).toEqual(['types-silenced']);
  expect(await kindsAfter({ 'a.js': 'two();\n' }, ['sh check.sh'])).toEqual(['check-changed']);
});

test('any text can be read as source, manifest or script, and an unchanged one raises nothing', async () => {
  const pieces = Object.values(project).flatMap((text) => text.split(/(?=[\s"'(/[<])/));
  const text = fc
    .array(fc.oneof(fc.constantFrom(...pieces, '"""', '/*', '`', '\\'), fc.string({ unit: 'binary' })), {
      size: 'medium',
    })
    .map((all) => all.join(''));
  await fc.assert(
    fc.asyncProperty(
      fc.constantFrom(JS, PY, GO, RUST, JAVA, 'package.json', 'pyproject.toml', 'pom.xml', 'go.mod'),
      text,
      async (path, after) => {
        const same = {
          path,
          oldPath: path,
          status: 'modified' as const,
          binary: false,
          added: 0,
          removed: 0,
          before: after,
          after,
        };
        const run = await runByChecks([after], async () => after);
        run.delete(path);
        expect(
          [changedConfig(same, run), addedMarkers(same), addedSecrets(same), lostTests([suiteEdit(same)])].flat(),
        ).toEqual([]);
        for (const view of Object.values(viewsOf(after, 'js'))) expect(view).toHaveLength(after.length);
      },
    ),
    { seed: 6, numRuns: 300 },
  );
});
