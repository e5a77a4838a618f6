import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { build } from 'esbuild';
import { machine, writeFiles } from '../tests/support/cli.ts';
import { benchmark, grouped, isChosen, medians, report, scaled, timed } from './measure.ts';
import { sourceText } from './steps.ts';

benchmark('copy checkpoint', async () => {
  const files = Array.from({ length: scaled(50_000) }, (_, index) => [
    `p${Math.floor(index / 1000)}/m${Math.floor(index / 20)}/f${index}.js`,
    sourceText(22, `file${index}line`),
  ]);
  const { root, project, data, env } = await machine({}, { ...Object.fromEntries(files), '.gitignore': 'dist/\n' });
  const run = (program: string, ...args: string[]) => execFileSync(program, args, { cwd: project, env }).toString();
  const git = (...args: string[]) =>
    run('git', '-c', 'gc.auto=0', '-c', 'user.name=bench', '-c', 'user.email=bench@example.org', ...args);
  git('init', '-qb', 'main');
  git('-c', 'core.bigFileThreshold=1', 'add', '-A');
  git('commit', '-qm', 'All');
  git('gc', '-q');

  const outfile = join(root, 'workspace.mjs');
  const entryPoints = [join(import.meta.dirname, 'workspace-process.ts')];
  await build({ entryPoints, outfile, bundle: true, platform: 'node', format: 'esm' });
  const inNewProcess = (action: string, turn: number) =>
    JSON.parse(run(process.execPath, outfile, action, project, join(data, `${turn}`)));

  const { cp, copy, ready } = await medians<'cp' | 'copy' | 'ready'>(isChosen('copy') ? 5 : 1, async (turn) => {
    run('sync');
    const cp = await timed(() => run('cp', '-a', project, join(root, `cp-${turn}`)));
    run('sync');
    return { cp, ...inNewProcess('prepare', turn) };
  });
  if (isChosen('copy')) {
    const baseline: [string, number] = ['`cp -a`', cp];
    report('copy', `The private copy of ${grouped(files.length)} files`, {
      value: copy,
      baseline,
      target: { ratio: 1.2 },
    });
    report('copy', 'The same, with every file stored in the first checkpoint', { value: ready, baseline });
  }
  if (!isChosen('checkpoint')) return;

  run('sync');
  const { status, first, later } = await medians<'status' | 'first' | 'later'>(11, async (turn) => {
    writeFiles(project, { 'p0/m0/f0.js': `${turn}\n` });
    return { status: await timed(() => git('status')), ...inNewProcess('checkpoint', 0) };
  });
  const against = { baseline: ['`git status`', status] as [string, number], target: { ratio: 2 } };
  report('checkpoint', `A checkpoint of ${grouped(files.length)} files after one edit`, { value: later, ...against });
  report('checkpoint', 'The same, as the first of a new process', { value: first, ...against });
});
