import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { COMMIT } from '../sandbox/world.ts';
import { atHome, machine, writeFiles } from '../support/cli.ts';
import { bash } from '../support/model-server.ts';

test("what is wrong with an input or a settings file is not said in zod's words", async () => {
  const m = await machine();
  const said = async (...flags: string[]) => (await m.run(...flags)).stderr;
  expect(await said('--model', ' ')).toBe("nightjar: The model's name must not be empty.\n");
  expect(await said(...m.profile({ hosts: 'a.test' }))).toContain('"hosts" is not usable. It must be a list.');
  writeFiles(m.data, { 'settings.json': '{ "concurrency": 0, "theme": "pink" }' });
  expect(await said()).toContain('"concurrency" must be above 0. "theme" must be one of "system", "light", "dark".');
});

test("the file system's failures name the path and the cause", async () => {
  const m = await machine();
  expect((await m.run('--goal-file', 'none.txt')).stderr).toMatch(/: \S*none\.txt does not exist\.\n$/);
  rmSync(m.data, { recursive: true });
  writeFileSync(m.data, '');
  expect((await m.json('list')).json).toEqual({ error: { code: 'failed', message: `${m.data} already exists.` } });
  rmSync(m.data);
  mkdirSync(join(m.data, 'settings.json'), { recursive: true });
  expect((await m.run()).stderr).toContain('The file is a folder, where a file is needed');
});

test("git's failures say what to do", async () => {
  const m = await machine({ worker: [bash('touch new')] });
  atHome(m, `git init -q; ${COMMIT}`);
  const { runId } = (await m.run()).json;
  const lock = join(m.project, '.git/refs/heads/night.lock');
  writeFileSync(lock, '');
  expect((await m.cli('accept', runId, '--branch', 'night')).stderr).toBe(
    `nightjar: Another git command is using the repository. Try again, or if none is running, delete ${lock}.\n`,
  );
  atHome(m, 'echo "[broken" > .git/config');
  expect((await m.run()).json.detail).toMatch(/settings cannot be read\. Mend line 1 of .*config/);
});
