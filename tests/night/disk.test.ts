import { execFileSync, spawnSync } from 'node:child_process';
import { existsSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { broken, CHECK, FIXED, fix, textIn } from '../proof/project.ts';
import { eventually, type Machine, machine } from '../support/cli.ts';
import { bash, call, hang } from '../support/model-server.ts';

function smallDisk(m: Machine, size: string): void {
  mkdirSync(m.data);
  execFileSync('mount', ['-t', 'tmpfs', '-o', `size=${size}`, 'tmpfs', m.data]);
  onTestFinished(() => void execFileSync('umount', ['-l', m.data]));
}
const fill = (m: Machine) => spawnSync('sh', ['-c', 'cat /dev/zero >> filler'], { cwd: m.data });
const kinds = ({ flags }: { flags: { kind: string }[] }) => flags.map(({ kind }) => kind);

// Only root can make a small disk.
describe.runIf(process.getuid?.() === 0)('on a small disk', () => {
  test.each([
    ['a temporary file', 'yes > /tmp/out.log', '$TMPDIR/out.log'],
    ['many small files at home', 'mkdir ~/junk; yes | split -b 1M - ~/junk/', '~/junk'],
    ['many temporary files', 'yes | split -b 2M - /tmp/part-', '$TMPDIR/part-aa'],
    ['a log that was there', 'yes >> old.log', 'old.log'],
    ['a file in the workspace', 'yes > debug.log', 'debug.log'],
  ])('%s that fills it costs one command, and the worker is told', async (_, command, name) => {
    const m = await machine(
      { worker: [bash(`touch /tmp/kept; ${command}; sleep 600`), bash('ls /tmp/kept'), fix] },
      { ...broken, 'old.log': '' },
    );
    smallDisk(m, '260m');
    expect((await m.run(...CHECK)).json).toMatchObject({ stop: 'complete', rounds: 1, flags: [] });
    const [stopped, next] = m.events('tool/result');
    expect(stopped?.text).toContain(`Removed to make room: ${name} (`);
    expect(next?.exitCode).toBe(0);
  });

  test('a check that fills it fails, and the night goes on', async () => {
    const m = await machine({ worker: [bash('touch ok')] });
    smallDisk(m, '260m');
    expect((await m.run('--check', 'test -f ok || (yes > /tmp/out; sleep 600)')).json.stop).toBe('complete');
    expect(m.events('check/result')[0]?.output).toContain('The disk was nearly full');
  });

  test('the run pauses if something else fills it, and diff, accept and discard work with no byte free', async () => {
    const m = await machine({ worker: [fix, hang] }, broken);
    smallDisk(m, '260m');
    const { done } = m.start('run', ...m.flags(...CHECK), '--json');
    await eventually(() => expect(m.model.requests).toHaveLength(2));
    fill(m);
    const { code, json } = await done;
    expect([code, json.stop, json.phase]).toEqual([6, 'low-disk', 'paused']);
    expect((await m.cli('verify', json.runId)).code).toBe(0);
    fill(m);
    expect((await m.cli('diff', json.runId)).stdout).toContain(FIXED);
    expect((await m.cli('accept', json.runId)).stderr).toBe('');
    expect(textIn(m.project, 'sum.sh')).toBe(FIXED);
    fill(m);
    expect((await m.cli('discard', json.runId)).stderr).toBe('');
    fill(m);
    expect((await m.cli('remove', json.runId)).stderr).toBe('');
  });

  test('a run that paused for it resumes once there is room', async () => {
    const m = await machine();
    smallDisk(m, '100m');
    const { runId, stop } = (await m.run('--check', 'true')).json;
    execFileSync('mount', ['-o', 'remount,size=900m', m.data]);
    expect([stop, (await m.json('resume', runId)).json.stop]).toEqual(['low-disk', 'complete']);
  });

  test('room for one copy is enough to prove the delivery and run the original tests', async () => {
    const files = { ...broken, '.gitignore': '*.bin\n*.local\n', 'data.bin': Buffer.alloc(100e6) };
    const m = await machine({ worker: [fix, bash('echo "# More" >> tests/sum.sh')] }, files);
    smallDisk(m, '340m');
    const { json } = await m.run(...CHECK, '--check', 'test -s data.bin');
    expect([json.stop, kinds(json)]).toEqual(['complete', ['check-changed']]);
    expect(m.events('check/result').filter(({ kind }) => kind === 'originals')).toHaveLength(2);
    await m.cli('remove', json.runId);

    m.model.play({ worker: [call('after_accept', { command: 'echo more >> sum.sh' })] });
    const { runId } = (await m.run('--check', 'true', '--max-rounds', '1')).json;
    expect((await m.cli('diff', runId)).stdout).toBe('');
    await m.cli('remove', runId);

    m.model.play({ worker: [bash('touch a.local')] });
    expect((await m.run('--check', 'test -f a.local', '--max-rounds', '1')).json.stop).toBe('round-cap');
  });

  test('with no room for a delivery at all, the verdict comes with a flag', async () => {
    const m = await machine({ worker: [fix] }, broken);
    smallDisk(m, '330m');
    const { json } = await m.run(
      ...CHECK,
      '--setup',
      'mkdir -p node_modules; head -c 100M /dev/zero > node_modules/a; sleep 1',
    );
    expect([json.stop, kinds(json)]).toEqual(['complete', ['not-proven']]);
    expect(existsSync(join(m.data, 'runs', json.runId, 'scratch'))).toBe(false);
  });
});
