import { mkdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { diagnose } from '#main/goal/obstacles/diagnose';
import { expectCapCanBeKept } from '#main/goal/obstacles/start';
import { ProjectFiles } from '#main/goal/project-files';
import { installCommand } from '#main/runs/suggest/suggest';
import type { Config } from '#shared/domain/config';
import { defaultProfile, type Profile } from '#shared/domain/profile';
import { remedyWords } from '#shared/domain/remedy';
import type { RunState } from '#shared/log/state';
import { machine, writeFiles } from '../support/cli.ts';

const FILES = {
  'package.json': '{ "scripts": { "test": "vitest", "lint": "x" }, "devDependencies": { "vitest": "4", "@a/b": "1" } }',
  'pnpm-lock.yaml': '',
  'requirements.txt': 'PyYAML==6\n',
  'go.mod': 'module example.org/app\n',
  Makefile: 'smoke:\n\ttrue\n',
  'verify.sh': '',
  '.env': 'DATABASE_URL=postgres://app:hunter2@localhost/app\n',
};

interface Given {
  goal?: string;
  exitCode?: number;
  timedOut?: boolean;
  host?: string;
  backend?: string;
  profile?: Partial<Profile>;
  files?: Record<string, string>;
}

/** The level and the remedies, for a command's output. `HOME` in it stands for the person's home folder. */
async function diagnosed(command: string, output: string, given: Given = {}): Promise<string> {
  const {
    goal = 'Fix the failing tests.',
    exitCode = 1,
    timedOut = false,
    host,
    backend = 'bubblewrap',
    files = FILES,
  } = given;
  const { project: origin, home, data: dataDir, env } = await machine({}, files);
  writeFiles(home, { 'data/cases.csv': '', '.ssh/config': '' });
  if ('packages/lib/package.json' in files) {
    mkdirSync(join(origin, 'node_modules'));
    symlinkSync('../packages/lib', join(origin, 'node_modules/lib'));
  }
  const profile = { ...defaultProfile(), ...given.profile };
  const state = {
    ...{ origin, exclude: [], goal: { objective: goal }, boundary: { backend, workdir: origin } },
    config: { profile, budgets: { checkSeconds: 60 } },
  } as unknown as RunState;
  const access = {
    profile,
    dataDir,
    workspace: { origin, root: origin },
    env: { ...env, STAGE_URL: 'x', NODE_ENV: 'test' },
  };
  const hiddenCredentials = '.env' in files ? ['.env'] : [];
  const refusals = host ? [{ kind: 'hosts' as const, target: host, reason: '' }] : [];
  const obstacle = diagnose(
    { state, access, hiddenCredentials, project: new ProjectFiles(origin), install: () => installCommand({ origin }) },
    {
      kind: 'baseline',
      command,
      output: output.replaceAll('HOME/', join(home, '/')),
      exitCode,
      timedOut,
      refusals,
      checkpoint: '',
    },
  );
  return [obstacle?.level ?? 'plain', ...(obstacle?.remedies ?? []).map(remedyWords)].join(': ').replace(home, 'HOME');
}

const INSTALL = 'certain: Set up with pnpm install';
const VITEST = "Error: Cannot find module 'HOME/project/node_modules/vitest/vitest.mjs'";
const NO_PORT = 'certain: Allow local port 5432';
const SEATBELT = { backend: 'seatbelt' };
const LOOPBACK = 'certain: Let it use localhost';

// biome-ignore format: a table
test.each<[string, string, string, Given?]>([
  ['npm test', VITEST, INSTALL],
  ['npm test', VITEST, 'doubtful: Set up with pnpm install', { goal: 'Fix the broken build.' }],
  ['npm test', 'sh: 1: vitest: not found', INSTALL, { exitCode: 127 }],
  ['npm test', 'Error: /p/node_modules/a/a.node: invalid ELF header', INSTALL],
  ['npm test', "Error: route '/home' not found", 'plain'],
  ['node a.js', "Error [ERR_MODULE_NOT_FOUND]: Cannot find package '@a/b' imported from /p/a.js", INSTALL],
  ['node a.js', "Error: Cannot find module 'left-pad'\nRequire stack:", 'doubtful'],
  ['node a.js', "Error: Cannot find module './slug.js'\nRequire stack:", 'expected'],
  ['node --test', "# Error [ERR_MODULE_NOT_FOUND]: Cannot find module '/p/slug.js' imported from /p/a.js", 'expected'],
  ['npm test', 'Error: Failed to resolve import "@/slug" from "a.ts"', 'expected'],
  ['npm tset', 'Unknown command: "tset"\n\nDid you mean this?\n  npm set', 'certain: Check with npm test'],
  ['npm lint', 'Unknown command: "lint"', 'certain: Check with npm run lint'],
  ['npm run lnit', 'npm error Missing script: "lnit"', 'certain: Check with npm run lint'],
  ['npm run e2e', 'npm error Missing script: "e2e"', 'doubtful'],
  ['npm run e2e', 'npm error Missing script: "e2e"', 'expected', { goal: 'Add an e2e suite.' }],
  ['npm test', 'npm error enoent Could not read package.json', 'expected', { files: {} }],
  ['cargo test', 'error: could not find `Cargo.toml` in `/p` or any parent directory', 'doubtful'],
  ['cargo tset', 'error: no such command: `tset`', 'certain: Check with cargo test'],
  ['cargo test', 'error: no matching package named `serde` found', 'certain'],
  ['cargo test', 'error[E0432]: unresolved import `app::slug`', 'plain'],
  ['make smoek', "make: *** No rule to make target 'smoek'.  Stop.", 'certain: Check with make smoke'],
  ['make', "make: *** No rule to make target 'slug.o', needed by 'app'.  Stop.", 'plain'],
  ['make smoke', 'make: shellcheck: No such file or directory\nmake: *** [Makefile:2: smoke] Error 127', 'certain'],
  ['mvn tset', '[ERROR] Unknown lifecycle phase "tset". You must specify', 'certain: Check with mvn test'],
  ['mvn test', '[ERROR] Failed to execute goal on project a: Could not resolve dependencies for project', 'certain'],
  ['mvn test', '[ERROR] /p/AppTest.java:[3,1] package org.app.slug does not exist', 'plain'],
  ['go test ./...', 'a.go:3:2: no required module provides package example.org/app/slug; to add it:', 'expected'],
  ['go test ./...', 'a.go:3:2: no required module provides package example.org/other; to add it:', 'doubtful'],
  ['go test ./...', '?   \texample.org/app\t[no test files]', 'doubtful', { exitCode: 0 }],
  ['go test ./...', '?   \texample.org/app\t[no test files]\nok  \texample.org/app/b\t0.1s', 'plain', { exitCode: 0 }],
  ['python3 -m pytest', '/usr/bin/python3: No module named pytest', 'certain'],
  ['pytest', "E   ModuleNotFoundError: No module named 'yaml'", 'certain: Check with .venv/bin/pytest', { files: { ...FILES, '.venv/bin/pytest': '' } }],
  ['.venv/bin/pytest', 'bash: line 1: .venv/bin/pytest: No such file or directory', 'certain: Set up with python3 -m venv .venv && .venv/bin/pip install -r requirements.txt', { exitCode: 127 }],
  ['pytest', "E   ModuleNotFoundError: No module named 'app.slug'", 'expected'],
  ['pytest', "E   ModuleNotFoundError: No module named 'to_slug'", 'expected', { goal: 'Write to_slug.py.' }],
  ['pytest', '=== no tests ran in 0.01s ===', 'doubtful'],
  ['pytest', '=== no tests ran in 0.01s ===', 'expected', { goal: 'Write tests for the parser.' }],
  ['sh verfy.sh', 'sh: 0: cannot open verfy.sh: No such file', 'doubtful: Check with sh verify.sh'],
  ['./bench.sh', 'bash: line 1: ./bench.sh: No such file or directory', 'expected', { exitCode: 127, goal: 'Add bench.sh.' }],
  ['grep -q 42 answer.txt', 'grep: answer.txt: No such file or directory', 'plain'],
  ['node a.js', 'Error: connect ECONNREFUSED 127.0.0.1:5432', NO_PORT],
  ['pytest', 'connection to server at "localhost" (127.0.0.1), port 5432 failed: Connection refused', NO_PORT],
  ['go test', 'dial tcp [::1]:5432: connect: connection refused', NO_PORT],
  ['mvn test', 'PSQLException: Connection to localhost:5432 refused. Check that', NO_PORT],
  ['curl -s localhost:5432', '', NO_PORT, { exitCode: 7 }],
  ['node a.js', 'Error: connect ECONNREFUSED 127.0.0.1:5432', 'certain', { profile: { services: [5432] } }],
  ['node a.js', 'ok 1 - survives ECONNREFUSED 127.0.0.1:5432\nnot ok 2 - adds', 'plain'],
  ['node a.js', 'retry: ECONNREFUSED 127.0.0.1:5432\nAssertionError: 1 == 2', 'doubtful: Allow local port 5432'],
  ['node api.js & curl localhost:3000', "Error: Cannot find module 'HOME/project/api.js'\ncurl: (7) Failed to connect to localhost port 3000", 'expected', { goal: 'Write the API.' }],
  ['npm test', 'Error: listen EPERM: operation not permitted 127.0.0.1', LOOPBACK, SEATBELT],
  ['pytest', '    self.socket.bind(self.server_address)\nPermissionError: [Errno 1] Operation not permitted', LOOPBACK, SEATBELT],
  ['go test', 'listen tcp 127.0.0.1:0: bind: operation not permitted', LOOPBACK, SEATBELT],
  ['mvn test', 'java.net.SocketException: Operation not permitted', LOOPBACK, SEATBELT],
  ['npm test', 'Error: listen EACCES: permission denied 0.0.0.0:80', 'doubtful'],
  ['npm test', 'GET https://api.example.org/ 403', 'certain: Allow api.example.org:443', { host: 'api.example.org:443' }],
  ['npm test', 'not ok 1 - adds', 'doubtful: Allow updates.example.org:443', { host: 'updates.example.org:443' }],
  ['node a.js', "Error: ENOENT: no such file or directory, open '.env'", 'certain: Let it read .env'],
  ['node --env-file=.env a.js', 'node: .env: not found', 'certain: Let it read .env'],
  ['pytest', "KeyError: 'DATABASE_URL'", 'certain: Let it read .env'],
  ['sh a.sh', 'a.sh: line 2: STAGE_URL: unbound variable', 'certain: Pass in your STAGE_URL'],
  ['node a.js', 'Error: environment variable OTHER_KEY is not set', 'doubtful'],
  ['node a.js', 'Error: the environment variable OPENAI_API_KEY is missing', 'doubtful'],
  ['node a.js', 'ReferenceError: MAX_ITEMS is not defined', 'plain'],
  ['pytest', "FileNotFoundError: [Errno 2] No such file or directory: 'HOME/data/cases.csv'", 'certain: Let it read HOME/data/cases.csv'],
  ['sh a.sh', 'cat: HOME/.ssh/config: No such file or directory', 'doubtful'],
  ['sh a.sh', "touch: cannot touch 'HOME/data/out': Read-only file system", 'certain: Let it write HOME/data', { profile: { read: ['~/data'] } }],
  ['npm test', 'WARN connect ECONNREFUSED 127.0.0.1:5432, using memory\n1 failed', 'doubtful: Allow local port 5432'],
  ['npm test', 'ECONNREFUSED 127.0.0.1:5432\nTypeError: slug is not a function', 'doubtful: Allow local port 5432'],
  ['npm test', 'npm warn old lockfile\nnot ok 1 - saves\n  error: connect ECONNREFUSED 127.0.0.1:5432', NO_PORT],
  ['go test', 'dial tcp 127.0.0.1:1: connect: connection refused', 'doubtful'],
  ['npm test', 'not ok 3 - throws when DATABASE_URL is missing', 'doubtful: Let it read .env'],
  ['npm test', "  12 |   if (!url) throw new Error('DATABASE_URL is required');", 'doubtful: Let it read .env'],
  ['pytest', 'SKIPPED [2] test_db.py:4: DATABASE_URL not set\n1 failed', 'doubtful: Let it read .env'],
  ['node a.js', 'ReferenceError: DATABASE_URL is not defined', 'plain'],
  ['node a.js', 'Error: missing config/test.json for NODE_ENV', 'doubtful: Pass in your NODE_ENV'],
  ['pytest', "E   ModuleNotFoundError: No module named 'slugs'", 'doubtful', { goal: 'Write the slugs package.', files: { 'pyproject.toml': '[project.scripts]\nslugs = "slugs:main"' } }],
  ['npm test', "Error: Cannot find module 'HOME/project/node_modules/lib/dist/new.js' imported from /p/a.js", 'doubtful', { files: { ...FILES, 'packages/lib/package.json': '{}' } }],
  ['npm test', 'Watching…', 'doubtful: Allow 240 seconds', { timedOut: true }],
])('%s, which says %j, is %s', async (command, output, expected, given) => {
  expect(await diagnosed(command, output, given)).toBe(expected);
});

test('a spend cap without prices is refused only at a provider that is known to report no costs', () => {
  const starting = (baseUrl: string) => () => {
    const endpoint = { baseUrl, model: 'large' };
    const config = {
      budgets: { maxCost: 5 },
      models: { worker: endpoint, judge: endpoint },
      profile: defaultProfile(),
    };
    expectCapCanBeKept(config as Config);
  };
  expect(starting('https://api.openai.com/v1')).toThrow(/no known price for large.*--prices IN,OUT/s);
  expect(starting('https://openrouter.ai/api/v1')).not.toThrow();
  expect(starting('https://gateway.example.org/v1')).not.toThrow();
});
