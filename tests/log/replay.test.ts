import { appendFileSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { encodeLine } from '#main/log/line';
import { LOG_START, replay } from '#main/log/read';
import { eventsFrom, searchLog } from '#main/log/seek';
import type { RunEvent } from '#shared/log/events';
import { machine } from '../support/cli.ts';
import { bash, notMet } from '../support/model-server.ts';

/** A run that stopped at its cap of two rounds. */
async function stoppedRun() {
  const m = await machine({ worker: [bash('seq 9000'), bash('echo "Größe"'), bash('seq 8000')], judge: notMet() });
  const { runId } = (await m.run('--max-rounds', '2')).json;
  return { ...m, runId, text: readFileSync(m.logFile(), 'utf8') };
}

/** What a forger would write: the events, numbered and hashed afresh. */
function rehashed(events: RunEvent[]): string {
  let previous = '';
  const lines = events.map(({ hash: _hash, ...event }, index) => {
    const { line, hash } = encodeLine(previous, { ...event, seq: index + 1 });
    previous = hash;
    return line;
  });
  return lines.join('');
}

test('verify names the fault in a log that was tampered with, even with its hashes recomputed', async () => {
  const m = await stoppedRun();
  const lines = m.text.split(/(?<=\n)/);
  const forge = (edit: (text: string) => string) =>
    rehashed(
      edit(m.text)
        .trim()
        .split('\n')
        .map((line) => JSON.parse(line)),
    );
  const events = m.log();
  const second = events.findLastIndex(({ source }) => source.kind === 'goal-round');
  const created = events[1] as RunEvent<'goal/change'>;
  const raised = {
    ...created,
    data: { action: 'edit', goal: { ...created.data.goal, revision: 2, maxRounds: 99 } },
  } as RunEvent;
  const raisedBy = (kind: 'model' | 'host') =>
    rehashed(events.toSpliced(second + 1, 0, { ...raised, source: { kind } }));

  const cases: [string, RegExp][] = [
    [m.text.replace('Do the task.', 'Do any task.'), /Line 2 .*was edited/],
    [lines.toSpliced(4, 1).join(''), /Line 5 .*removed or reordered/],
    [lines.toSpliced(4, 2, lines[5] ?? '', lines[4] ?? '').join(''), /Line 5 .*removed or reordered/],
    [lines.slice(0, -2).join(''), /end of the log is missing: 2 lines/],
    [forge((text) => text.replace('"round":2}', '"round":3}')), /skipped round: round 3 follows round 1/],
    [forge((text) => text.replace('"revision":1,"round":2', '"revision":7,"round":2')), /stale revision/],
    [forge((text) => text.replaceAll('"maxRounds":2', '"maxRounds":1')), /round 2 is over the cap of 1/],
    [forge((text) => text.replace('"action":"pause"', '"action":"complete"')), /illegal transition/],
    [forge((text) => text.replace('"format":2', '"format":9')), /format 9, which needs a newer Nightjar/],
    [raisedBy('model'), /no authority to edit/],
    [raisedBy('host'), /host can only pause/],
    [rehashed(events.filter(({ type }) => type !== 'run/queued')), /no person set the run going/],
  ];
  for (const [text, fault] of cases) {
    writeFileSync(m.logFile(), text);
    expect(await m.cli('verify', m.runId)).toMatchObject({ code: 1, stdout: expect.stringMatching(fault) });
  }
  writeFileSync(m.logFile(), rehashed(events));
  expect((await m.cli('verify', m.runId)).code).toBe(0);
});

test('a torn last line is set aside, whole, and reported', async () => {
  const m = await stoppedRun();
  appendFileSync(m.logFile(), '{"seq":99,"ti');
  expect((await m.cli('verify', m.runId)).stdout).toContain('torn last line of 13 bytes');
  expect((await m.cli('show', m.runId)).stdout).toContain('last line is torn');
  const { json } = await m.json('resume', m.runId, '--max-rounds', '3');
  expect([json.rounds, json.repairs]).toEqual([3, [expect.stringContaining('torn')]]);
  const folder = dirname(m.logFile());
  const aside = readdirSync(folder).find((name) => name.includes('torn')) ?? '';
  expect(readFileSync(join(folder, aside), 'utf8')).toBe('{"seq":99,"ti');
  expect(readFileSync(m.logFile(), 'utf8').startsWith(m.text)).toBe(true);
  expect((await m.json('verify', m.runId)).json).toMatchObject({ ok: true, tornBytes: 0 });
});

test('damage further in opens the run read-only up to there, keeps its bytes, and spares other runs', async () => {
  const m = await stoppedRun();
  const other = (await m.run('--max-rounds', '1')).json.runId;
  const at = m.text.lastIndexOf('"goal-round"');
  const damaged = `${m.text.slice(0, at)}\0\0\0\0${m.text.slice(at + 4)}`;
  writeFileSync(m.logFile(m.runId), damaged);
  writeFileSync(join(dirname(m.logFile(other)), 'summary.json'), '');

  expect((await m.json('show', m.runId)).json).toMatchObject({
    rounds: 1,
    armed: false,
    damage: expect.stringContaining('not JSON'),
  });
  const requests = m.model.requests.length;
  for (const command of ['resume', 'accept', 'fork']) {
    expect(await m.cli(command, m.runId)).toMatchObject({ code: 1, stderr: expect.stringContaining('read-only') });
  }
  expect([m.model.requests.length, readFileSync(m.logFile(m.runId), 'utf8')]).toEqual([requests, damaged]);
  expect((await m.cli('list')).stdout).toMatch(new RegExp(`${other}  round-cap.*\n${m.runId}  damaged`));
});

test('the reader survives any mangling, and takes no mangled line for sound', async () => {
  const m = await stoppedRun();
  const original = Buffer.from(m.text);
  const file = join(m.root, 'mangled.jsonl');
  const mangling = fc.record({
    at: fc.nat(original.length - 1),
    cut: fc.nat(300),
    insert: fc.uint8Array({ maxLength: 20 }),
  });
  const property = fc.asyncProperty(fc.noBias(mangling), async ({ at, cut, insert }) => {
    const bytes = Buffer.concat([original.subarray(0, at), insert, original.subarray(at + cut)]);
    writeFileSync(file, bytes);
    const result = await replay(file, LOG_START);
    expect(bytes.subarray(0, result.bytes).equals(original.subarray(0, result.bytes))).toBe(true);
    expect(result.damage !== undefined || result.bytes + result.tornBytes === bytes.length).toBe(true);
    await eventsFrom(file, bytes.length, 5, 100);
  });
  await fc.assert(property, { seed: 1, numRuns: 300 });
});

test('real events in any order, with their hashes recomputed, are folded or named as damage', async () => {
  const m = await stoppedRun();
  const events = m.log();
  const file = join(m.root, 'forged.jsonl');
  const index = fc.noBias(fc.nat(events.length - 1));
  const property = fc.asyncProperty(index, fc.array(index, { maxLength: 6 }), index, async (from, moved, to) => {
    const forged = [...events.slice(0, from), ...moved.flatMap((at) => events[at] ?? []), ...events.slice(to)];
    writeFileSync(file, rehashed(forged));
    const { state, damage } = await replay(file, LOG_START);
    expect(state?.seq ?? 0).toBeGreaterThanOrEqual(from);
    expect(damage === undefined).toBe(state?.seq === forged.length);
    expect(state?.rounds ?? 0).toBeLessThanOrEqual(2);
  });
  await fc.assert(property, { seed: 1, numRuns: 200 });
});

test('any page of events is found by bisection, and a search finds text in any letter case', async () => {
  const m = await stoppedRun();
  const events = m.log();
  const size = Buffer.byteLength(m.text);
  for (const { seq } of events)
    expect(await eventsFrom(m.logFile(), size, seq, 3)).toEqual(events.slice(seq - 1, seq + 2));
  expect(await eventsFrom(m.logFile(), size, events.length + 1, 3)).toEqual([]);
  const found = await searchLog(m.logFile(), size, { text: '"gRÖße"', types: ['tool/result'] });
  expect(found.map((seq) => events[seq - 1]?.data)).toMatchObject([{ subject: 'echo "Größe"' }]);
  const search = (text: string, after?: number) => searchLog(m.logFile(), size, { text, after });
  expect([await search('run CREATED'), await search('run created', 1), await search('exitCode')]).toEqual([
    [1],
    [],
    [],
  ]);
});
