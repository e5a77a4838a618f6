import { existsSync, mkdirSync, readlinkSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { startBoundary } from '#main/sandbox/boundary/boundary';
import { openWorkspace } from '#main/workspace/workspace';
import { defaultProfile } from '#shared/domain/profile';
import { ownPathBackend } from './own-path.ts';
import { COMMIT, makeWorld, node, quote, type StartOptions, tools, type World } from './world.ts';

const signal = new AbortController().signal;

async function runOf(world: World) {
  const dataDir = join(world.home, 'Library/Application Support/Nightjar');
  const runs = join(dataDir, 'runs/20270101-000000-0123456789abcdef');
  const open = (name: string) =>
    openWorkspace({
      ...{ origin: world.project, dataDir, stateDir: join(runs, name), inPlace: false, isSeenAtOwnPath: true },
      ...{ exclude: [], profile: defaultProfile() },
    });
  const workspace = open('first');
  const first = (await workspace.prepare({})).id;

  async function passes(root: string, command: string, options: StartOptions = {}): Promise<string> {
    const places = { dataDir, stateDir: `${root}-sandbox`, workspace: { origin: world.project, root } };
    const box = await startBoundary(world.spec({ ...places, home: 'clean', ...options }), ownPathBackend(world.base));
    onTestFinished(box.stop);
    const result = await tools(box).sh(`set -e; ${command}`).finally(box.stop);
    expect(result, result.text).toMatchObject({ exitCode: 0 });
    return result.text.replace(/\n?exit code: 0$/, '');
  }
  return { runs, open, workspace, first, passes };
}

test('a venv tests the copy, the delivery and a fork, and nothing that was rewritten is a change', async () => {
  const manifest = (name: string, rest: string) =>
    `[build-system]\nbuild-backend = "setuptools.build_meta"\nrequires = []\n[project]\nname = "${name}"\nversion = "1"\n${rest}`;
  const world = makeWorld(
    {
      '.gitignore': '*.egg-info\n__pycache__\n',
      'pyproject.toml': manifest('fixture', '[project.scripts]\nanswer = "fixture:main"\n'),
      'src/fixture/__init__.py': 'import flat\ndef main(): print(flat.answer)\n',
      // This layout is installed through a finder, and not by a path.
      'lib/pyproject.toml': manifest('flat', '[tool.setuptools]\npy-modules = ["flat"]\n'),
      'lib/flat.py': 'answer = "original"\n',
    },
    'project',
  );
  world.host(`python3 -m venv --system-site-packages --without-pip .venv; ln -s "$PWD/lib" latest
    .venv/bin/python -m pip install -q --no-index --no-build-isolation -e . -e lib; .venv/bin/answer`);
  const { runs, open, workspace, first, passes } = await runOf(world);
  const use = `.venv/bin/answer; . .venv/bin/activate; answer; cut -d'"' -f2 latest/flat.py`;
  const answer = (text: string) => `echo 'answer = "${text}"' > lib/flat.py; `;
  expect(await workspace.newIgnored()).toEqual([]);
  expect(await passes(workspace.root, answer('copy') + use)).toBe('copy\ncopy\ncopy');
  expect(await workspace.editedDependencies([])).toEqual([]);

  mkdirSync(join(runs, 'delivery'));
  const delivery = await workspace.deliver(join(runs, 'delivery'), first, signal);
  expect(await delivery.differences()).toEqual({ missing: [], extra: [], different: [] });
  expect(await passes(delivery.root, use)).toBe('copy\ncopy\ncopy');

  await workspace.fork(join(runs, 'other'), first);
  const fork = open('other');
  expect(await passes(fork.root, answer('forked') + use)).toBe('forked\nforked\nforked');
  expect(await fork.changes(first, (await fork.checkpoint()).id)).toMatchObject([{ path: 'lib/flat.py' }]);
  expect((await fork.newIgnored()).filter((path) => !path.includes('__pycache__'))).toEqual([]);
  expect(world.host('.venv/bin/answer')).toBe('original\n');
});

test('what git tracks is never rewritten', async () => {
  const world = makeWorld({ 'env/pyvenv.cfg': '' }, 'project');
  world.put('env/bin/tool', `#!${world.project}/env/bin/python\n`);
  world.host(`ln -s "$PWD/env" link; git init -q; ${COMMIT}`);
  const { workspace } = await runOf(world);
  expect(readlinkSync(join(workspace.root, 'link'))).toBe(`${world.project}/env`);
  expect(world.text(join(workspace.root, 'env/bin/tool'))).toBe(world.text('env/bin/tool'));
});

test("esbuild resolves, and pnpm's shims and store work", async () => {
  const world = makeWorld(
    {
      'package.json': '{ "name": "app", "dependencies": { "tool": "file:tool.tgz" } }',
      'main.ts': "import { two } from './two'; console.log(two as number);",
      'two.ts': 'export const two = 2;',
      '../package/package.json': '{ "name": "tool", "version": "1.0.0", "bin": "tool.js" }',
      '../package/tool.js':
        '#!/usr/bin/env node\nconsole.log(process.env.NODE_PATH.split(":").some(require("fs").existsSync))',
    },
    'project',
  );
  const esbuild = quote(resolve(`node_modules/@esbuild/${process.platform}-${process.arch}/bin/esbuild`));
  world.env.PATH = `${world.home}/bin:${world.env.PATH}`;
  world.host(`mkdir ~/bin; ln -s ${quote(resolve('node_modules/pnpm/bin/pnpm.cjs'))} ~/bin/pnpm; cp ${esbuild} ~/bin
    tar -C ~ -czf tool.tgz package; pnpm install --offline`);
  const { workspace, passes } = await runOf(world);
  const text = await passes(
    workspace.root,
    'esbuild --bundle main.ts | node; node_modules/.bin/tool; pnpm remove tool',
  );
  expect(text).toMatch(/^2\ntrue\n/);
});

test('a check can make a socket in TMPDIR, Java and Maven find HOME, and the short names go with the boundary', async () => {
  const world = makeWorld(
    {
      'pom.xml': `<project><modelVersion>4.0.0</modelVersion><artifactId>app</artifactId><packaging>pom</packaging>
        <parent><groupId>t</groupId><artifactId>base</artifactId><version>1</version><relativePath/></parent></project>`,
      '../.m2/repository/t/base/1/base-1.pom': `<project><modelVersion>4.0.0</modelVersion><groupId>t</groupId>
        <artifactId>base</artifactId><version>1</version><packaging>pom</packaging></project>`,
    },
    'project',
  );
  Object.assign(world.env, { PATH: process.env.PATH, JAVA_HOME: process.env.JAVA_HOME });
  const { workspace, passes } = await runOf(world);
  // As tsx does. A path that is too long is cut short without an error.
  const listen = `const path = os.tmpdir() + '/tsx-501/12345.pipe'; fs.mkdirSync(path.slice(0, -11));
    net.createServer().listen(path, () => process.exit(fs.statSync(path).isSocket() ? 0 : 1))`;
  const text = await passes(workspace.root, `${node(listen)}; mvn -B -q -o validate >&2; echo; echo "$HOME"`);
  expect(existsSync(text.split('\n').at(-1) ?? '')).toBe(false);
});
