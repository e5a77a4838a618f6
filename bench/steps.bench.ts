// The targets in ms, MiB and KB stand for fractions of other harnesses' figures on two cores. See docs/performance.md.
import { execFileSync, spawnSync } from 'node:child_process';
import { rgPath } from '@vscode/ripgrep';
import { onTestFinished } from 'vitest';
import { IMAGE, startEngine } from '../tests/sandbox/docker-engine.ts';
import { machine } from '../tests/support/cli.ts';
import { call } from '../tests/support/model-server.ts';
import { benchmark, grouped, median, medians, report, reportAbsent, scaled } from './measure.ts';
import { peakMemory } from './processes.ts';
import { sourceText, stepsOfCli, TRUE, timeSteps, UNLIMITED } from './steps.ts';

const computerWith = (files?: Record<string, string>) => machine({}, files, { keep: false });

/** A small process starts the program, because a fork costs more the larger the process that makes it. */
function bare(times: number, cwd: string, ...command: string[]): number {
  const script = `for _ in $(seq ${times}); do from=$EPOCHREALTIME; "$@" >/dev/null || exit; echo $from $EPOCHREALTIME; done`;
  // With a socket for its input, bash would read ~/.bashrc.
  const env = { PATH: process.env.PATH };
  const lines = execFileSync('bash', ['-c', script, 'bash', ...command], {
    cwd,
    env,
    stdio: ['ignore', 'pipe', 'inherit'],
  })
    .toString()
    .trim();
  return median(lines.split('\n').map((line) => line.split(' ').reduce((ms, time) => Number(time) * 1000 - ms, 0)));
}

benchmark('A', async () => {
  const computer = await computerWith();
  const { step, shell } = await medians(5, async () => ({
    step: (await stepsOfCli(computer, TRUE)).step,
    shell: bare(200, computer.project, 'bash', '-c', 'true'),
  }));
  report('A', 'A step with `true`', { value: step, baseline: ['`bash -c true`', shell], target: { value: 6.5 } });
});

benchmark('B', async () => {
  const computer = await computerWith({ 'sample.js': sourceText(32) });
  const work = { call: call('read', { path: 'sample.js' }), result: 'value31', count: 200 };
  const { step, cat } = await medians(5, async () => ({
    step: (await stepsOfCli(computer, work, '--context-tokens', '10000000')).step,
    cat: bare(200, computer.project, 'cat', 'sample.js'),
  }));
  report('B', 'A step that reads 2 KB', { value: step, baseline: ['`cat`', cat], target: { value: 3.6 } });
});

benchmark('C', async () => {
  const files = Array.from({ length: scaled(5000) }, (_, index) => [
    `tree/p${index % 50}/m${index % 250}/f${index}.js`,
    sourceText(16, index % scaled(500) ? 'value' : 'needle'),
  ]);
  const computer = await computerWith(Object.fromEntries(files));
  const work = {
    call: call('grep', { pattern: 'needle15', path: 'tree' }),
    result: `f${9 * scaled(500)}.js`,
    count: 50,
  };
  const { step, ripgrep } = await medians(5, async () => ({
    step: (await stepsOfCli(computer, work, '--in-place')).step,
    ripgrep: bare(50, computer.project, rgPath, '-n', 'needle15', 'tree'),
  }));
  const baseline: [string, number] = ['ripgrep', ripgrep];
  report('C', `A step that searches ${grouped(files.length)} files`, {
    value: step,
    baseline,
    target: { ratio: 1.15 },
  });
});

benchmark('D', async () => {
  const computer = await computerWith({ 'sample.js': sourceText(16) });
  const work = { call: call('bash', { command: 'cat sample.js' }), result: 'value15', count: 2000 };
  const { first, last, memory } = await medians(3, async () => {
    let memory = 0;
    const { steps } = await timeSteps(computer, work, async () => {
      const { child, done } = computer.start('run', ...computer.flags(...UNLIMITED, '--context-tokens', '10000000'));
      memory = await peakMemory(Number(child.pid), done);
    });
    return { first: median(steps.slice(0, 100)), last: median(steps.slice(-100)), memory };
  });
  report('D', 'The last 100 of 2,000 steps that each add 1 KB, never compacted', {
    value: last,
    baseline: ['the first 100', first],
    target: { value: 21 },
  });
  report('D', 'Peak memory of all its processes', { value: memory, unit: 'MiB', target: { value: 225 } });
});

benchmark('E F', async () => {
  const computer = await computerWith();
  const { startMs, firstBytes, node } = await medians(11, async () => {
    const { startMs, firstBytes } = await stepsOfCli(computer, { ...TRUE, count: 0 }, '--check', 'true');
    return { startMs, firstBytes, node: bare(3, computer.project, process.execPath, '-e', '0') };
  });
  report('E', 'Start to the first request, with the copy, the probes and one check', {
    value: startMs,
    baseline: ['`node -e 0`', node],
    target: { value: 570 },
  });
  report('F', 'The first request', { value: firstBytes / 1000, unit: 'KB', target: { value: 8 } });
});

benchmark('docker', async () => {
  const work = 'A step on Docker';
  if (process.getuid?.() !== 0 || spawnSync('dockerd', ['--version']).error)
    return reportAbsent('docker', work, 'an engine of its own needs dockerd and root');
  const engine = await startEngine();
  onTestFinished(engine.stop);
  const computer = await computerWith();
  computer.env.DOCKER_HOST = engine.host;
  const { docker, bubblewrap } = await medians(5, async () => ({
    docker: (await stepsOfCli(computer, TRUE, '--backend', 'docker', '--image', IMAGE)).step,
    bubblewrap: (await stepsOfCli(computer, TRUE, '--backend', 'bubblewrap')).step,
  }));
  report('docker', work, { value: docker, baseline: ['bubblewrap', bubblewrap], target: { ratio: 2 } });
});
