import { expect, test } from 'vitest';
import { suggest } from '#main/runs/suggest/suggest';
import { type Files, project } from '../workspace/fixture.ts';

const APP = { 'packages/app/package.json': '{ "scripts": { "test": "vitest" } }' };
const TOP = { 'package.json': '{ "scripts": { "lint": "biome check" } }' };
const inApp = (files: Files, isForeign = false) =>
  suggest({ origin: project(files).origin, folder: 'packages/app' }, isForeign);

test.each<[string, Files, string, string | undefined]>([
  ['pnpm', { ...APP, ...TOP, 'pnpm-lock.yaml': '' }, 'pnpm test', 'cd ../.. && pnpm install'],
  ['hoisted npm', { ...APP, ...TOP, 'package-lock.json': '', 'node_modules/a': '' }, 'npm test', undefined],
  ['a lock file of its own', { ...APP, 'yarn.lock': '', 'packages/app/package-lock.json': '' }, 'npm test', 'npm ci'],
  [
    'Python',
    { 'packages/app/pyproject.toml': '', 'pytest.ini': '', '.venv/pyvenv.cfg': '' },
    '../../.venv/bin/python -m pytest',
    undefined,
  ],
  [
    'Maven',
    { 'packages/app/pom.xml': '', 'pom.xml': '<module>packages/app</module>', mvnw: '' },
    '../../mvnw -f ../../pom.xml -pl packages/app -am test',
    undefined,
  ],
  ['Gradle', { 'packages/app/build.gradle.kts': '', gradlew: '' }, '../../gradlew test', undefined],
])("a package gets its own check, with the top's tools: %s", (_, files, check, setup) => {
  expect(inApp(files)).toMatchObject({ checks: [check], setup });
});

test("a package is offered the top's hosts and services", () => {
  const files = {
    ...APP,
    '.git/HEAD': '',
    '.npmrc': 'registry=https://example.org/',
    'compose.yaml': ' - "5433:5432"',
  };
  expect(inApp(files)).toMatchObject({
    hosts: [{ host: 'example.org', from: '../../.npmrc' }],
    services: [{ port: 5433, from: '../../compose.yaml' }],
    isGit: true,
  });
});

test('for a Linux container on another system, setup replaces what is installed', () => {
  const installed = { ...APP, 'node_modules/a': '' };
  expect(inApp({ ...installed, 'package-lock.json': '' }, true).setup).toBe('cd ../.. && npm ci');
  expect(inApp({ ...installed, 'pnpm-lock.yaml': '' }, true)).toMatchObject({
    checks: ['npx --yes pnpm test'],
    setup: 'cd ../.. && find . -name node_modules -prune -exec rm -rf {} + && npx --yes pnpm install',
  });
  expect(inApp({ 'packages/app/requirements.txt': '', 'packages/app/.venv/Scripts/python.exe': '' }, true).setup).toBe(
    'python3 -m venv --clear .venv && .venv/bin/python -m pip install -r requirements.txt',
  );
});
