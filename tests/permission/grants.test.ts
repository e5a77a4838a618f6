import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it, onTestFinished } from 'vitest';
import { configure } from '#main/runs/commands/set-going';
import { humanStamp } from '#main/runs/human';
import { openRun } from '#main/runs/store/open-run';
import { runPaths } from '#main/runs/store/paths';
import { systemClock } from '#shared/base/clock';
import { site } from '../proxy/listeners.ts';
import { IMAGE, startEngine } from '../sandbox/docker-engine.ts';
import { isRoot } from '../sandbox/world.ts';
import { eventually, machine, writeFiles } from '../support/cli.ts';
import { bash, call, decision } from '../support/model-server.ts';
import { asking, onRun, outside, told } from './scene.ts';

const linux = process.platform === 'linux';
const appends = bash('echo x >> ../out.txt', { needs: { write: ['../out.txt'] } });

async function approved() {
  const scene = await asking();
  await scene.m.run();
  expect((await onRun(scene.m, 'approve')).code).toBe(0);
  expect(scene.host.paths).toEqual([]);
  return scene;
}

describe('a grant', () => {
  it('lasts until the resume, and covers neither other arguments nor a later call', async () => {
    const { m, host } = await approved();
    m.model.play({ worker: [host.tries(), host.asks('/b')] });
    expect([(await onRun(m, 'resume')).json.stop, host.paths]).toEqual(['parked', ['/a']]);
  });

  it('is void after a change of profile', async () => {
    const { m, host } = await approved();
    await onRun(m, 'resume', ...m.profile({ hosts: ['other.test'] }));
    expect([m.events('grant/spent'), host.paths]).toEqual([[], []]);
  });

  it('is void on a boundary other than the one that was approved', async () => {
    const { m, host } = await asking();
    writeFiles(m.home, { 'a/file': '', 'b/file': '' });
    symlinkSync('a', join(m.home, 'current'));
    await m.run(...m.profile({ read: ['~/current'] }));
    rmSync(join(m.home, 'current'));
    symlinkSync('b', join(m.home, 'current'));
    await onRun(m, 'approve', '--resume');
    expect([m.events('grant/spent'), host.paths]).toEqual([[], []]);
    expect(told(m)).toContain('the grant is void');
  });

  it('does not pass to a fork, and still works in its own run', async () => {
    const { m, host } = await approved();
    const [runId = ''] = m.runIds();
    await m.json('resume', (await m.json('fork', runId)).json.runId);
    expect(host.paths).toEqual([]);
    await m.json('resume', runId);
    expect(host.paths).toEqual(['/a']);
  });

  it.runIf(linux && isRoot)('is void under a backend other than the one that it was approved under', async () => {
    const docker = await startEngine();
    onTestFinished(docker.stop);
    const m = await machine({ worker: [appends, appends] });
    m.env.DOCKER_HOST = docker.host;
    const { runId, pending } = (await m.run('--backend', 'bubblewrap')).json;
    await m.cli('approve', runId);
    // No command changes a run's backend. It changes when the data of a run on `auto` moves to another system.
    const run = await openRun(runPaths(m.data, runId), systemClock, () => {});
    configure(run, humanStamp(), { backend: 'docker', image: IMAGE });
    run.close();

    const { json } = await m.json('resume', runId);
    expect([json.stop, json.boundary?.backend]).toEqual(['parked', 'docker']);
    expect([m.events('grant/spent'), readdirSync(m.home)]).toEqual([[], ['project']]);
    expect(told(m)).toContain('the grant is void');
    expect(json.pending[0]).toMatchObject({ args: pending[0]?.args, needs: pending[0]?.needs });
    await m.json('approve', runId, '--resume');
    expect(readFileSync(join(m.home, 'out.txt'), 'utf8')).toBe('x\n');
  });

  it.runIf(linux)('is gone if Nightjar is killed after spending it and before running the call', async () => {
    const m = await machine({ worker: [appends] });
    writeFiles(m.home, { 'out.txt': '' });
    const { runId } = (await m.run()).json;
    // The first thing to happen after the spending is the start of the second boundary, which waits here for the kill.
    const waiting = join(m.root, 'waiting');
    const wait = `tail -n 1 '${m.logFile()}' | grep -q grant/spent && touch '${waiting}' && exec cat >/dev/null`;
    mkdirSync(join(m.root, 'bin'));
    writeFileSync(join(m.root, 'bin/bwrap'), `#!/bin/sh\n${wait}\nexec /usr/bin/bwrap "$@"\n`, { mode: 0o755 });
    m.env.PATH = `${m.root}/bin:${m.env.PATH}`;
    const { child, done } = m.start('approve', runId, '--resume');
    await eventually(() => expect(existsSync(waiting)).toBe(true));
    child.kill('SIGKILL');
    await done;
    expect(m.log().at(-1)?.type).toBe('grant/spent');

    expect((await m.json('approve', runId)).code).toBe(1);
    expect((await m.json('resume', runId)).json.stop).toBe('complete');
    expect([m.events('grant/spent').length, readFileSync(join(m.home, 'out.txt'), 'utf8')]).toEqual([1, '']);
    expect(told(m)).toContain('Outcome unknown');
  });

  it('does not run again if Nightjar is killed during the call', async () => {
    const silent = await site(() => {});
    const m = await machine({ worker: [bash(`curl ${silent.url}`, { needs: { hosts: [silent.host] } })] });
    const { child, done } = m.start('approve', (await m.run()).json.runId, '--resume');
    await eventually(() => expect(silent.paths).toHaveLength(1));
    child.kill('SIGKILL');
    await done;
    await onRun(m, 'resume');
    expect([m.events('grant/spent').length, silent.paths.length]).toEqual([1, 1]);
    expect(told(m)).toContain('Outcome unknown');
  });

  it('is of no use to a background job, be it started before or by the granted call', async () => {
    const m = await machine({ reviewer: decision('approve') });
    const loop = 'while :; do echo job >> ../out/log; sleep 0.01; done >/dev/null 2>&1';
    const needs = { write: ['../out'] };
    const worker = [
      bash(loop, { background: true }),
      bash('sleep 0.3; echo call >> ../out/log', { needs }),
      bash(loop, { needs, background: true }),
      bash('(while [ ! -e go ]; do sleep 0.01; done; echo late >> ../out/log) >/dev/null 2>&1 &', { needs }),
      bash('touch go; sleep 0.3'),
    ];
    mkdirSync(join(m.home, 'out'));
    m.model.play({ worker });
    expect((await m.run('--approvals', 'auto')).json.stop).toBe('complete');
    expect(readFileSync(join(m.home, 'out/log'), 'utf8')).toBe('call\n');
  });

  it('is void if its path has become a symlink since', async () => {
    const m = await machine({ worker: [call('write', { path: '../a/x', content: 'x', needs: { write: ['../a'] } })] });
    for (const name of ['a', 'b']) mkdirSync(join(m.home, name));
    await m.run();
    rmSync(join(m.home, 'a'), { recursive: true });
    symlinkSync('b', join(m.home, 'a'));
    await onRun(m, 'approve', '--resume');
    expect([m.events('grant/spent'), readdirSync(join(m.home, 'b'))]).toEqual([[], []]);
  });

  it('opens only the hosts that it names', async () => {
    const [named, other] = [await outside(), await outside()];
    const m = await machine({ worker: [bash(`curl ${named.url} ${other.url}`, { needs: { hosts: [named.host] } })] });
    await m.run();
    await onRun(m, 'approve', '--resume');
    expect([named.paths, other.paths]).toEqual([['/'], []]);
  });

  it("can open a port on the host's own loopback", async () => {
    const { url, port, paths } = await site((_request, response) => response.end(), '127.0.0.1');
    const m = await machine({
      worker: [bash(`curl ${url}`), bash(`curl ${url}`, { needs: { hosts: [`localhost:${port}`] } })],
    });
    await m.run();
    expect(paths).toEqual([]);
    await onRun(m, 'approve', '--resume');
    expect(paths).toEqual(['/']);
  });

  it('can show a hidden .env to one call', async () => {
    const worker = [call('read', { path: '.env', needs: { read: ['.env'] } }), bash('cat .env')];
    const m = await machine({ worker }, { '.env': 'DUMMY=value' });
    await m.run();
    await onRun(m, 'approve', '--resume');
    expect(m.events('tool/result').map(({ text }) => text.includes('DUMMY=value'))).toEqual([false, true, false]);
  });
});
