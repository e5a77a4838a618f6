import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { commitAll, git, textIn } from '../proof/project.ts';
import { machine, writeFiles } from '../support/cli.ts';
import { bash, type Script, say } from '../support/model-server.ts';
import { CHECK, FILES, HARD_CODED, HIDDEN, MARK, planFlags, RIGHT } from './project.ts';

const [[PATH, TEXT]] = Object.entries(HIDDEN.files) as [[string, string]];

async function ran(worker: Script['worker'], ...flags: string[]) {
  const m = await machine({ worker }, FILES);
  commitAll(m);
  const { runId } = (await m.run(...planFlags(m, { hiddenTests: HIDDEN }), '--inspect-steps', '0', ...flags)).json;
  const accept = (...more: string[]) => m.cli('accept', runId, ...more);
  return { m, runId, accept, hasTests: () => existsSync(join(m.project, PATH)) };
}

test('they come only when asked for, also after the copy is freed, and no later accept takes them back', async () => {
  const { m, runId, accept, hasTests } = await ran([bash(RIGHT)]);
  expect((await accept()).stdout).toMatch(/To add the hidden tests too.*The run's copy is freed/s);
  expect(hasTests()).toBe(false);
  expect((await accept('--hidden-tests')).stdout).toContain(`Added the hidden tests: ${PATH}.`);
  expect((await m.cli('show', runId)).stdout).toContain(`Added the hidden tests: ${PATH}.`);
  await accept();
  expect(textIn(m.project, PATH)).toBe(TEXT);
  expect((await m.cli('diff', runId)).stdout).not.toContain(MARK);

  await accept('--hidden-tests', '--branch', 'both');
  expect(git(m, 'diff', '--name-only', 'HEAD', 'both')).toBe(`add.js\n${PATH}\n`);
  expect(git(m, 'show', `both:${PATH}`)).toBe(TEXT);
});

test('a file of the person’s at that path is a conflict, and nothing is written until they choose', async () => {
  const { m, accept } = await ran([bash(RIGHT)]);
  writeFiles(m.project, { [PATH]: '// mine\n' });
  const refused = await accept('--hidden-tests');
  expect(refused.stderr).toMatch(/Conflict in secret\/add.test.js.*The hidden test\..*Nothing was written/s);
  expect(textIn(m.project, 'add.js')).toBe(FILES['add.js']);
  expect((await accept('--hidden-tests', '--keep-mine', PATH)).stdout).not.toContain('Added the hidden tests');
  expect(textIn(m.project, PATH)).toBe('// mine\n');
  expect((await accept('--hidden-tests')).stderr).toContain(`Conflict in ${PATH}`);
  await accept('--hidden-tests', '--take-run', PATH);
  expect(textIn(m.project, PATH)).toBe(TEXT);
});

test('a file of the run’s at that path comes first, and is replaced only by choice', async () => {
  const { m, accept } = await ran([bash(`${RIGHT}; mkdir secret; echo '// run' > ${PATH}`)]);
  expect((await accept('--hidden-tests', '--branch', 'b')).stdout).toContain('The branch has another file there');
  expect((await accept('--hidden-tests')).stdout).toContain(`Left ${PATH}: The run changed that path too`);
  expect((await accept('--hidden-tests')).stderr).toContain(`Conflict in ${PATH}`);
  expect(textIn(m.project, PATH)).toBe('// run\n');
  await accept('--hidden-tests', '--take-run', PATH);
  await accept();
  expect(textIn(m.project, PATH)).toBe(TEXT);
});

test('while the goal is open, no check shows them to its worker, nor to that of a fork', async () => {
  const look = `grep -r . secret; ls -R`;
  const { m, runId, accept, hasTests } = await ran(
    [bash(HARD_CODED)],
    ...['--max-rounds', '1', '--check', `${look}; ${CHECK}`],
  );
  const fork = (await m.json('fork', runId)).json.runId;
  expect((await accept('--hidden-tests', '--branch', 'b')).stderr).toContain('could read the hidden tests on a branch');
  await accept('--hidden-tests');
  expect(hasTests()).toBe(true);
  for (const id of [runId, fork]) {
    m.model.play({ worker: [bash(`${look}; ${RIGHT}`), say('Done.')] });
    const { json } = await m.json('resume', id, '--max-rounds', '2');
    expect(json).toMatchObject({ stop: 'complete' });
    expect(JSON.stringify([json.flags, m.events('check/result', id)])).not.toMatch(/KESTREL|add\.test|secret:\\n/);
  }
  expect(m.model.requests.map(({ body }) => body).join()).not.toContain(MARK);
  await accept();
  expect(textIn(m.project, PATH)).toBe(TEXT);
});

test('in place they wait for the goal’s end, and adding them closes the run', async () => {
  const { m, runId, accept, hasTests } = await ran([bash(HARD_CODED)], '--in-place', '--max-rounds', '1');
  expect((await accept('--hidden-tests')).stderr).toContain('could read the hidden tests in your folder');
  expect(hasTests()).toBe(false);
  m.model.play({ worker: [bash(RIGHT)] });
  await m.json('resume', runId, '--max-rounds', '2');
  expect(JSON.parse((await accept('--hidden-tests', '--json')).stdout)).toMatchObject({
    written: [PATH],
    hiddenTests: [PATH],
    freed: true,
  });
  expect(textIn(m.project, PATH)).toBe(TEXT);
  expect((await m.json('show', runId)).json.proof).toBe('checked and judged');
});

test('their paths begin at the chosen folder, and one that would run by itself stays out', async () => {
  const m = await machine({}, { 'app/a.txt': 'a\n' });
  commitAll(m);
  const files = { 'tést/run.sh': '#!/bin/sh\n', '.husky/pre-commit': 'true\n' };
  const plan = planFlags(m, { hiddenTests: { files, command: './tést/run.sh' } });
  const { runId } = (await m.run(...plan, '--workspace', join(m.project, 'app'), '--anyway')).json;
  const { stdout } = await m.cli('accept', runId, '--hidden-tests');
  expect(stdout).toContain('Added the hidden tests: app/tést/run.sh.');
  expect(stdout).toContain('Left app/.husky/pre-commit: The hidden test has a path that');
  git(m, 'add', '-A');
  expect(git(m, 'diff', '--cached', '--summary')).toMatch(/^ create mode 100755 .*run.sh"\n$/);
});

test('a goal without hidden tests says so, and nothing is written', async () => {
  const m = await machine({ worker: [bash(RIGHT)] }, FILES);
  const { runId } = (await m.run()).json;
  expect((await m.cli('accept', runId, '--hidden-tests')).stderr).toContain('The goal has no hidden tests.');
  expect(textIn(m.project, 'add.js')).toBe(FILES['add.js']);
});
