import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { CLI, eventually, machine, writeFiles } from '../support/cli.ts';
import { bash, call, capable, decision, met, type Seen, say } from '../support/model-server.ts';

const outage = (status: number) => Array(4).fill({ status });

test('an outage at the first request of each role is waited out', async () => {
  const asking = bash('true', { needs: { hosts: ['example.org:443'] } });
  const m = await machine({
    worker: [...outage(503), asking],
    reviewer: [...outage(429), decision('deny')],
    judge: [...outage(502), met],
  });
  expect((await m.run('--approvals', 'auto')).json.stop).toBe('complete');
});

test('under nohup a hang-up stops nothing, and the computer is kept awake until the run ends', async () => {
  const m = await machine();
  const [asked, awake] = [join(m.root, 'asked'), join(m.root, 'awake')];
  writeFiles(m.root, { 'bin/systemd-inhibit': `#!/bin/sh\necho "$1" > ${awake}; cat; mv ${awake} ${asked}\n` });
  writeFiles(m.project, { 'bin/systemd-inhibit': '#!/bin/sh\n' });
  const bins = [m.project, m.root].map((folder) => join(folder, 'bin'));
  for (const bin of bins) fs.chmodSync(join(bin, 'systemd-inhibit'), 0o755);
  const env = { ...m.env, PATH: [...bins, m.env.PATH].join(':') };
  const child = spawn('nohup', [process.execPath, CLI, 'run', ...m.flags()], { env, stdio: 'ignore', detached: true });
  onTestFinished(() => void child.kill('SIGKILL'));
  async function hangUp() {
    await eventually(() => expect(fs.existsSync(awake)).toBe(true));
    process.kill(-(child.pid as number), 'SIGHUP');
    return bash('true');
  }
  m.model.play({ worker: [hangUp, hangUp] });
  expect(await once(child, 'exit')).toEqual([0, null]);
  await eventually(() => expect(fs.readFileSync(asked, 'utf8')).toBe('--what=sleep:idle\n'));
});

test.each([
  ['a failing command, whatever it prints', 'od -N8 /dev/urandom; false'],
  ['one that writes a log into the project', 'od -N8 /dev/urandom > test.log; false'],
  ['a passing one that differs only in timings', 'echo "ok in 0.$RANDOM s at 10:1$((RANDOM % 10)):00, $(mktemp)"'],
])('running %s again is no progress', async (_, command) => {
  const worker = ({ messages }: Seen) => (messages.at(-1)?.role === 'tool' ? say('Done.') : bash(command));
  const m = await machine({ worker });
  expect((await m.run('--check', 'false')).json).toMatchObject({ stop: 'stalled', rounds: 4 });
});

test('an unknown argument is refused by name, and nothing runs', async () => {
  const worker = [
    bash('rm README.md', { env: { A: 'b' } }),
    bash('rm README.md', { needs: { network: ['example.org'] } }),
    call('grep', { pattern: 'a', multiline: true }),
    call('web_fetch', { url: 'https://example.org', method: 'POST' }),
    bash('ls', { cwd: null }),
  ];
  const m = await machine({ worker });
  await m.run();
  const told = [/no argument "env". Use only: command/, /"network"/, /"multiline"/, /"method"/, /^README.md/];
  expect(m.events('tool/result').map(({ text }) => text)).toEqual(told.map((text) => expect.stringMatching(text)));
});

test('a killed rehearsal, a demo and paths of any depth leave nothing behind', async () => {
  const deep = 'for i in $(seq 60); do mkdir $(printf "%0200d" 0); cd 0*; done; touch end; chmod 0 .';
  const m = await machine(capable);
  const rehearsal = m.start('rehearse', ...m.flags('--check', 'touch begun; sleep 600'));
  const stored = () => fs.readdirSync(m.data, { recursive: true, encoding: 'utf8' });
  await eventually(() => expect(stored().join()).toContain('begun'));
  rehearsal.child.kill('SIGKILL');
  await rehearsal.done;

  const demo = (await m.json('demo')).json.runId;
  const fork = (await m.json('fork', demo)).json.runId;
  await m.cli('remove', demo);
  expect(fs.readdirSync(join(m.root, 'tmp'))).toHaveLength(1);
  m.model.play({ worker: [bash(`(${deep}); cd /tmp; ${deep}`)] });
  for (const runId of [fork, (await m.run()).json.runId]) expect((await m.cli('remove', runId)).stderr).toBe('');
  expect([stored().filter((path) => path.includes('runs/')), fs.readdirSync(join(m.root, 'tmp'))]).toEqual([[], []]);
});
