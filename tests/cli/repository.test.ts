import { existsSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { COMMIT, SECRET } from '../sandbox/world.ts';
import { atHome, type Machine, machine } from '../support/cli.ts';
import { bash, packetOf, type Script, type Seen } from '../support/model-server.ts';

const firstResult = (m: Machine) => m.events('tool/result')[0]?.text;
const FIX = 'echo "module.exports = 2;" > a.js';

async function monorepo(script: Script) {
  const m = await machine(script, {
    'AGENTS.md': 'RULE-AT-THE-TOP',
    '.gitignore': 'node_modules\n.env\n',
    '.env': SECRET,
    'node_modules/dep/index.js': 'module.exports = 2;\n',
    'packages/lib/a.js': 'first\n',
    'packages/app/a.js': 'module.exports = 1;\n',
    'packages/app/private/x': SECRET,
    'packages/app/check.sh': `node -e 'assert.equal(require("./a.js"), require("dep"))'`,
  });
  atHome(m, `git init -q; ${COMMIT}`);
  const app = join(m.project, 'packages/app');
  return {
    m,
    app,
    run: (...more: string[]) => m.run('--workspace', app, '--check', 'sh check.sh', '--max-rounds', '1', ...more),
  };
}

test('a package has the dependencies, git and rules of its repository, and its patch applies from the top', async () => {
  const { m, app, run } = await monorepo({ worker: [bash(`${FIX}; pwd; git status -s; cat ../../.env private/x`)] });
  const { json, stderr } = await run(...m.profile({ hide: ['private'] }));
  expect(json).toMatchObject({ stop: 'complete', workspace: app, repository: m.project, flags: [] });
  expect(stderr).toMatch(/with a copy of the repository .*Hidden from the run.*: \.\.\/\.\.\/\.env\./s);
  expect(firstResult(m)).toMatch(/app\n M a.js\n/);
  expect(m.model.of('worker')[0]?.body).toContain('RULE-AT-THE-TOP');
  expect(m.model.requests.map(({ body }) => body).join()).not.toContain(SECRET);
  expect(packetOf(m.model.of('judge')[0] as Seen).goal).toMatchObject({ folder: 'packages/app' });
  writeFileSync(join(m.root, 'patch'), (await m.cli('diff', json.runId)).stdout);
  atHome(m, `git apply ${m.root}/patch; cd packages/app; sh check.sh`);
});

test("a change to the package's check is flagged", async () => {
  const { run } = await monorepo({ worker: [bash('echo true > check.sh')] });
  expect((await run()).json.flags).toContainEqual(
    expect.objectContaining({ kind: 'check-changed', path: 'packages/app/check.sh' }),
  );
});

test('accept takes paths from the package or as the diff shows them, also after the repository has moved', async () => {
  const { m, run } = await monorepo({ worker: [bash(`${FIX}; echo second > ../lib/a.js`)] });
  const { runId } = (await run()).json;
  const moved = join(m.home, 'moved');
  renameSync(m.project, moved);
  const accept = async (path: string) =>
    (await m.json('accept', runId, '--into', join(moved, 'packages/app'), '--path', path)).json;
  expect(await accept('a.js')).toMatchObject({ written: ['packages/app/a.js'] });
  expect(await accept('packages/lib/a.js')).toMatchObject({ written: ['packages/lib/a.js'] });
});

test("in place, the rest of the repository is read-only, and the person's edits there are not the run's", async () => {
  const work = () => {
    writeFileSync(join(m.project, 'packages/lib/a.js'), 'mine\n');
    return bash(`${FIX}; echo x > ../lib/a.js; cat ../../.env; git commit -qm done a.js && echo committed`);
  };
  const { m, run } = await monorepo({ worker: [work] });
  const { runId, stop } = (await run('--in-place')).json;
  expect([stop, firstResult(m)]).toEqual([
    'complete',
    expect.stringMatching(/a.js: (Read-only|Operation not).*committed/s),
  ]);
  expect(m.model.of('worker')[0]?.body).toContain('RULE-AT-THE-TOP');
  expect(firstResult(m)).not.toContain(SECRET);
  await m.cli('rewind', runId, '0');
  expect(atHome(m, 'git status -s')).toBe(' M packages/lib/a.js\n');
});

test.each([
  ['with --narrow', 'true', ['--narrow']],
  ['if the repository ignores it', 'git rm -rq --cached packages/app; echo app >> .gitignore', []],
  ['if the repository is the home folder', 'mv .git ..', []],
])('the folder is taken alone %s', async (_, steps, flags) => {
  const { m, app } = await monorepo({ worker: [bash('cat ../lib/a.js')] });
  atHome(m, steps);
  await m.run('--workspace', app, ...flags);
  expect(m.events('run/created')[0]).toMatchObject({ origin: app });
  expect(firstResult(m)).not.toContain('first');
});

test.each([[[]], [['--in-place']]])(
  "a worktree uses the main checkout's node_modules, and cannot change it (%j)",
  async (flags) => {
    const m = await machine(
      { worker: [bash('echo > node_modules/.cache; echo > new')] },
      { '.gitignore': 'node_modules/\n', 'node_modules/dep/index.js': '' },
    );
    atHome(m, `git init -q; ${COMMIT}; git worktree add -q ../tree; ln -s ../project/node_modules ../tree`);
    const { json } = await m.run('--workspace', join(m.home, 'tree'), '--check', `node -e 'require("dep")'`, ...flags);
    expect(json.stop).toBe('complete');
    expect(existsSync(join(m.project, 'node_modules/.cache'))).toBe(false);
  },
);

test('a link to packages opens neither a project around them nor one that they link to, and names both', async () => {
  const m = await machine(
    { worker: [bash('cat .venv/.env node_modules/lib/x node_modules/dep/x')] },
    { '../app/pyvenv.cfg': '', '../app/.env': 'a', '../main/lib/x': 'b', '../main/node_modules/.pnpm/dep/x': 'c' },
  );
  atHome(m, 'ln -s ../app .venv; ln -s ../main/node_modules; ln -s ../lib .pnpm/dep node_modules/');
  const { stderr } = await m.run();
  expect(firstResult(m)).toMatch(/cat: .venv.*\ncat: node_modules\/lib.*\nc\n/);
  const profile = JSON.parse(/add to the profile: (.*)/.exec(stderr)?.[1] ?? '');
  expect(profile.read.sort()).toEqual(['app', 'main/lib'].map((name) => join(m.home, name)));
});

test('any other link out stays closed and is named, with the profile that opens it', async () => {
  const read = bash('cat data/x node_modules/@me/lib/x tracked/node_modules/x');
  const m = await machine(
    { worker: [read] },
    { '.gitignore': '/node_modules\n', '../data/x': '1', '../lib/x': '2', '../node_modules/x': '3', '../.ssh/x': '' },
  );
  atHome(
    m,
    `mkdir -p node_modules/@me tracked; ln -s ~/data ~/.ssh .; ln -s ~/lib node_modules/@me; ln -s ~/node_modules tracked; git init -q; ${COMMIT}`,
  );
  const { stderr } = await m.run();
  expect(firstResult(m)?.match(/No such file|Permission denied|not permitted/g)).toHaveLength(3);
  const profile = JSON.parse(/add to the profile: (.*)/.exec(stderr)?.[1] ?? '');
  expect(profile.read.sort()).toEqual(['data', 'lib', 'node_modules'].map((name) => join(m.home, name)));
  const opened = await m.run(
    '--check',
    'test $(cat data/x node_modules/@me/lib/x tracked/node_modules/x) = 123',
    ...m.profile(profile),
  );
  expect(opened.json.stop).toBe('complete');
});
