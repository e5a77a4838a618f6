import { once } from 'node:events';
import { existsSync, readdirSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { suggest } from '#main/runs/suggest/suggest';
import type { Rehearsal } from '#shared/api/view';
import { machine } from '../support/cli.ts';
import { capable } from '../support/model-server.ts';

const rehearsalOf = ({ stdout }: { stdout: string }): Rehearsal => JSON.parse(stdout);

test('a rehearsal tries the boundary, the checks and all three models, and leaves nothing', async () => {
  const m = await machine({ ...capable });
  const { code, stdout } = await m.cli(
    'rehearse',
    ...m.flags('--in-place', '--setup', 'touch made', '--check', 'test -e made'),
  );
  expect(stdout).toMatch(/ok +Boundary.*Warning: The checks already pass.*Safe to leave\.\n$/s);
  expect(code).toBe(0);
  expect(new Set(m.model.requests.map(({ role }) => role))).toEqual(new Set(['worker', 'judge', 'reviewer']));
  expect([existsSync(join(m.project, 'made')), existsSync(join(m.data, 'runs'))]).toEqual([false, false]);
  expect(readdirSync(join(m.data, 'rehearsals/runs'))).toEqual([]);
});

test('a rehearsal names refused hosts, missing tools and a model that does not work', async () => {
  const m = await machine({
    ...capable,
    reviewer: { status: 404, error: { code: 'model_not_found', message: 'No such model' } },
  });
  const listener = createServer((_, response) => response.end()).listen(0, '127.0.0.2');
  onTestFinished(() => void listener.close());
  await once(listener, 'listening');
  const host = `127.0.0.2:${(listener.address() as AddressInfo).port}`;
  const checks = [`curl -sf http://${host}/`, 'no-such-runner', 'false'].flatMap((check) => ['--check', check]);
  const result = await m.json('rehearse', ...m.flags(...checks));
  const { safeToLeave, refusedHosts, missingTools, steps } = rehearsalOf(result);
  expect([result.code, safeToLeave, refusedHosts, missingTools]).toEqual([1, false, [host], ['no-such-runner']]);
  expect(steps.map(({ ok }) => ok)).toEqual([true, false, false, true, true, true, false]);
});

test("suggestions come from a project's own files, and hold no secret", async () => {
  const { project } = await machine(
    {},
    {
      'package.json': '\uFEFF{ "scripts": { "test": "vitest", "lint": "biome check" } }\r\n',
      'pnpm-lock.yaml': '  resolution: {tarball: https://packages.example.org/a/-/a-1.0.0.tgz}\n',
      'package-lock.json':
        '{ "resolved": "https://mirror.example.org:8443/b.tgz", "funding": { "url": "https://tips.example.org/b" } }',
      '.npmrc': '@team:registry=https://user:hunter2@team.example.org/\r\nregistry = http://127.0.0.1:4873/\r\n',
      '.env': 'DATABASE_URL=postgres://app:hunter2@localhost/app\nREDIS_PORT=6380\n',
      '.env.example': '',
      'compose.yaml': 'services:\n  queue:\n    ports:\n      - "5673:5672"\n',
      'pyproject.toml': '[tool.pytest.ini_options]\n',
      '.venv/pyvenv.cfg': '',
    },
  );
  const found = suggest({ origin: project });
  expect(found).toMatchObject({
    checks: ['pnpm test', 'pnpm run lint', '.venv/bin/python -m pytest'],
    setup: 'pnpm install',
  });
  expect(found.hosts.map(({ host }) => host)).toEqual([
    'team.example.org',
    'mirror.example.org:8443',
    'packages.example.org',
  ]);
  expect(found.services.map(({ port }) => port).sort()).toEqual([4873, 5432, 5673, 6380]);
  expect(JSON.stringify(found)).not.toContain('hunter2');
});
