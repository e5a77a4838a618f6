import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { eventually, type Machine, machine } from '../support/cli.ts';
import { bash } from '../support/model-server.ts';

describe("the worker's boundary, after the baseline's", () => {
  const files = { 'package.json': '{}', '../.npm/_cacache/entry': 'theirs\n' };
  const outputOf = (m: Machine) => m.model.requests[1]?.last;

  test.each([
    ['changed', 'echo baseline >> ~/.npm/_cacache/entry', 'theirs\nbaseline\nworker\n'],
    ['left alone', 'true', 'theirs\nworker\n'],
  ])('shares a package cache that the baseline %s, and not its HOME', async (_, change, expected) => {
    const work = 'touch done; cd ~/.npm/_cacache; echo worker >> entry; cat entry ~/note /tmp/note 2>/dev/null';
    const m = await machine({ worker: [bash(work)] }, files);
    const check = `if [ -e done ]; then cat ~/.npm/_cacache/entry; else echo x | tee ~/note /tmp/note; ${change}; fi`;
    expect((await m.run('--check', check)).json.stop).toBe('complete');
    expect(outputOf(m)).toBe(`${expected}exit code: 1`);
    expect(m.events('check/result').findLast(({ delivery }) => !delivery)?.output).toBe(`${expected}exit code: 0`);
    expect(readFileSync(join(m.home, '.npm/_cacache/entry'), 'utf8')).toBe('theirs\n');
  });

  test('still guards a protected name after the baseline has made one', async () => {
    const m = await machine({ worker: [bash('mkdir .agents'), bash('ls -A')] });
    await m.run('--check', 'mkdir .agents');
    expect(m.model.requests[2]?.last).toBe('README.md\nexit code: 0');
  });

  test('writes to a folder of the profile that did not exist', async () => {
    const m = await machine();
    const folder = join(m.home, 'output');
    m.model.play({ worker: [bash(`echo kept > ${folder}/result`)] });
    await m.run('--check', 'true', ...m.profile({ write: [folder] }));
    expect(readFileSync(join(folder, 'result'), 'utf8')).toBe('kept\n');
  });

  const COMMIT = 'commit() { git add -A; git -c user.name=Test -c user.email=test@example.org commit -qm "$1"; }';
  const asPerson = (m: Machine, steps: string) =>
    execFileSync('bash', ['-ec', `${COMMIT}; ${steps}`], { cwd: m.project, env: m.env });
  const WITH_SECRET = 'git init -q; echo KEY=made-up > .env; commit first';

  test.each([
    ['is there in place', WITH_SECRET, ['--in-place'], 'second\nfirst'],
    [
      "is not in a linked worktree's copy, which lacks its files",
      `${WITH_SECRET}; mv "$PWD" ../main; git -C ../main worktree add -q ../project`,
      [],
      'first',
    ],
  ])('what the person committed during a long baseline %s', async (_, steps, flags, log) => {
    const m = await machine({ worker: [bash('git log --format=%s')] }, { 'a.txt': '', '../signs/none': '' });
    asPerson(m, steps);
    const signs = join(m.home, 'signs');
    const check = `touch ${signs}/began; until [ -e ${signs}/go ]; do sleep 0.05; done; sleep 1`;
    const running = m.run('--check', check, ...flags, ...m.profile({ write: [signs] }));
    await eventually(() => statSync(join(signs, 'began')));
    asPerson(m, `echo > b.txt; commit second; touch ${signs}/go`);
    await running;
    expect(outputOf(m)).toBe(`${log}\nexit code: 0`);
  });

  test('searches a copy that had to be made again', async () => {
    const m = await machine({ worker: [bash('git -C nested log -p')] });
    const git = `#!/bin/sh\ncase "$*" in *fast-import*) exit 1;; esac\nexec /usr/bin/git "$@"`;
    writeFileSync(join(m.root, 'git'), git, { mode: 0o755 });
    const { PATH } = m.env;
    m.env.PATH = `${m.root}:${PATH}`;
    const { runId, stop } = (await m.run()).json;
    expect(stop).toBe('setup-error');
    m.env.PATH = PATH;
    asPerson(m, `mkdir nested; cd nested; ${WITH_SECRET}`);
    await m.json('resume', runId);
    expect(outputOf(m)).toContain('+Nightjar hides this file.');
  });

  test('is not started when the baseline stops the run', async () => {
    const m = await machine();
    const { runId, stop } = (await m.run('--check', 'no-such-program')).json;
    expect([stop, m.events('boundary/report').map(({ use }) => use)]).toEqual(['setup-error', ['checks']]);
    expect(readdirSync(join(m.data, 'runs', runId, 'sandbox')).join()).not.toContain('boundary-');
  });
});
