import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { atHome, machine, writeFiles } from '../support/cli.ts';
import { goalOf, INIT, obedient } from './support.ts';

const LIST = `# Tonight

- [x] already done
- [ ] echo one > one.txt; sed -i 1s/a/A/ lines.txt
  - check: \`grep -q one one.txt\`
- [ ] ask echo half > half.txt; mkfifo pipe; mkdir out; touch out/x node_modules/junk; rm node_modules/dep/index.js then sed -i 9s/i/I/ lines.txt
  - check: grep -q I lines.txt
- [ ] ls -R out node_modules half.txt pipe > seen.txt; sed -i 1s/A/AA/ lines.txt
- [ ] rm one.txt
- [ ] cat one.txt > five.txt
  - check: grep -q one five.txt
`;

test('of five items one parks and one cannot be met: three are proven, and the parked one joins their branch later', async () => {
  const m = await machine(
    { worker: obedient },
    { 'lines.txt': `${[...'abcdefghi'].join('\n')}\n`, '.gitignore': 'out\n', 'node_modules/dep/index.js': '1' },
  );
  atHome(m, `echo node_modules >> .gitignore; ${INIT}`);
  writeFiles(m.home, { 'list.md': LIST });
  const flags = ['--workspace', m.project, '--model', 'worker', '--judge-model', 'judge', '--inspect-steps', '0'];
  const check = 'test -f node_modules/dep/index.js';
  const night = await m.json('run', ...flags, '--list', 'list.md', '--check', check, '--max-rounds', '1');
  const { listId, runs, usage } = JSON.parse(night.stdout);
  const ids: string[] = runs.map(({ runId }: { runId: string }) => runId);

  expect(runs.map(({ stop }: { stop: string }) => stop)).toEqual([
    'complete',
    'parked',
    'complete',
    'round-cap',
    'complete',
  ]);
  expect(night.code).toBe(3);
  expect(usage.tokens).toBe(runs.reduce((sum: number, run: { usage: typeof usage }) => sum + run.usage.tokens, 0));
  expect(runs[4].goal.checks).toEqual([check, 'grep -q one one.txt', 'grep -q one five.txt']);
  const copies = () => ids.filter((id) => existsSync(join(m.data, 'runs', id, 'workspace/copy')));
  expect(copies()).toEqual([ids[4]]);
  const told = m.model.of('worker').find((seen) => goalOf(seen).startsWith('cat'))?.last;
  expect(told).toMatch(
    /a model's words.*Done, and in your files: echo one.*said: "I did: echo one.*Not in your files: ask/s,
  );
  expect(m.model.of('judge').some(({ body }) => body.includes('<earlier>'))).toBe(false);
  expect((await m.cli('diff', ids[4] ?? '')).stdout.match(/^\+\+\+.*/gm)).toEqual(['+++ b/five.txt']);
  expect((await m.cli('show', listId)).stdout).toContain('3 of 5 done, 1 needs you');

  const alone = await m.cli('accept', listId, '--item', '5');
  expect(alone.stderr).toMatch(/leaves out items 1, 3, which item 5 builds on.*--run-checks/);
  expect((await m.cli('accept', listId, '--branch', 'night')).code).toBe(0);
  expect(atHome(m, 'git log --reverse --format=%b main..night').match(/(?<=^The goal was: )\w+/gm)).toEqual([
    'echo',
    'ls',
    'cat',
  ]);
  expect(atHome(m, 'git show night:seen.txt')).toBe('node_modules:\ndep\n\nnode_modules/dep:\nindex.js\n');
  expect(atHome(m, 'for n in 2 1 0; do git show night~$n:one.txt; done; git show night:five.txt')).toBe(
    'one\n'.repeat(4),
  );

  // Its copy lacks the dependency that it removed only until it is given one again.
  const approved = await m.json('approve', ids[1] ?? '', '--resume');
  expect(approved.json.stop, approved.stderr).toBe('complete');
  expect(copies()).toEqual([ids[1]]);
  const tip = atHome(m, 'git rev-parse night');
  expect((await m.cli('accept', listId, '--branch', 'night')).stdout).toContain('no check has run on their merge');
  expect(atHome(m, 'git rev-parse night~')).toBe(tip);
  expect(atHome(m, 'git show night:lines.txt night:half.txt').replaceAll('\n', '')).toBe('AAbcdefghIhalf');
  expect(atHome(m, 'git status --porcelain')).toBe('');

  expect((await m.cli('accept', listId)).code).toBe(0);
  expect(atHome(m, 'git add -A; git diff --cached night')).toBe('');
  expect((await m.cli('remove', listId)).code).toBe(0);
  expect([m.runIds(), readdirSync(join(m.data, 'lists'))]).toEqual([[], []]);
});
