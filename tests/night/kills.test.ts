import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { eventually, machine, writeFiles } from '../support/cli.ts';
import { bash, decision, met, NIGHT_API, notMet, type Seen, say } from '../support/model-server.ts';

// `npm run night` runs this at full length.
const KILLS = process.env.NIGHT === 'full' ? 200 : 8;

/** Every process of the run names the test's folder: the sandbox in its arguments, and the worker's jobs on purpose. */
function processesNaming(folder: string): string[] {
  return readdirSync('/proc').flatMap((pid) => {
    try {
      const command = readFileSync(`/proc/${pid}/cmdline`, 'utf8');
      return command.includes(folder) ? [command] : [];
    } catch {
      return [];
    }
  });
}

test(`${KILLS} kills at random moments lose no event, repeat no command, spend no grant twice and leave no orphan`, async () => {
  const m = await machine({}, {}, { keep: false });
  const outside = join(m.home, 'outside.txt');
  writeFiles(m.home, { 'outside.txt': '' });
  const acknowledged = new Set<string>();
  let finishing = false;
  let serial = 0;
  const worker = ({ messages }: Seen) => {
    for (const { tool_call_id: id } of messages) if (id) acknowledged.add(id);
    const step = ++serial;
    if (finishing || step % 12 === 0) return say('So far.');
    if (step % 12 === 5) return bash(`echo ${step} >> ${outside}`, { needs: { write: [outside] } });
    if (step % 12 === 8) return bash(`setsid bash -c 'trap "" TERM; sleep 600; true' ${m.root} & echo ${step} >> ran`);
    return bash(`echo ${step} >> ran; sleep 0.01`);
  };
  m.model.play({ worker, reviewer: decision('approve'), judge: (seen) => (finishing ? met(seen) : notMet()) });
  const flags = [
    '--api',
    NIGHT_API,
    '--in-place',
    '--approvals',
    'auto',
    '--check',
    'true',
    '--max-rounds',
    '9000',
    '--max-tokens',
    '1',
    '--context-tokens',
    '16000',
  ];
  const { runId } = (await m.run(...flags)).json;

  /** Goes on with the run. A kill between a request and its review leaves it for the person. */
  async function resume() {
    const { pending } = (await m.json('show', runId)).json;
    return m.start(
      ...(pending.length > 0 ? ['approve', runId, '--resume'] : ['resume', runId, '--max-tokens', '9000000000']),
      '--json',
    );
  }

  let kept = '';
  for (const [index, delay] of fc.sample(fc.noBias(fc.nat(900)), { seed: 3, numRuns: KILLS }).entries()) {
    const before = serial;
    const { child, done } = await resume();
    // Half of the kills land while it starts, and half while it works, however slow the machine is.
    if (index % 2 === 0) await eventually(() => expect(serial).toBeGreaterThan(before));
    await sleep(delay);
    child.kill('SIGKILL');
    expect((await done).code).toBeNull();
    await eventually(() => expect(processesNaming(m.root)).toEqual([]));
    const text = readFileSync(m.logFile(), 'utf8');
    expect(text.startsWith(kept)).toBe(true);
    kept = text.slice(0, text.lastIndexOf('\n') + 1);
  }

  finishing = true;
  expect((await (await resume()).done).json.stop).toBe('complete');
  expect((await m.json('verify', runId)).json).toMatchObject({ ok: true });
  const logged = new Set(m.events('tool/result').map(({ callId }) => callId));
  expect([...acknowledged].filter((id) => !logged.has(id))).toEqual([]);
  const lines = [outside, join(m.project, 'ran')]
    .filter(existsSync)
    .flatMap((file) => readFileSync(file, 'utf8').split('\n').slice(0, -1));
  expect(lines.length).toBeGreaterThan(KILLS / 2);
  expect(new Set(lines).size).toBe(lines.length);
  expect(readFileSync(outside, 'utf8').split('\n').length - 1).toBeLessThanOrEqual(m.events('grant/spent').length);
}, 3600_000);
