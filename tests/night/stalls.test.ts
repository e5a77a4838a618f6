import { expect, test } from 'vitest';
import { machine } from '../support/cli.ts';
import { type Answer, bash, call, notMet, type Seen, say } from '../support/model-server.ts';

/** One call in each round, and then a last word. */
const eachRound = (step: (seen: Seen) => Answer) => (seen: Seen) =>
  seen.messages.at(-1)?.role === 'tool' ? say('So far.') : step(seen);

test('a question that nobody answers stalls within three rounds, with both positions shown', async () => {
  const m = await machine({
    worker: ({ index }) => say(`May I delete old/? (asked ${index + 1})`),
    judge: notMet('Nothing was done.'),
  });
  const { code, json } = await m.run();
  expect([code, json.stop, json.rounds, m.model.requests.length]).toEqual([6, 'stalled', 3, 7]);
  expect(json.detail).toMatch(/May I delete old\/\? \(asked 3\).*Nothing was done/s);
});

test.each([
  ['every tool fails', eachRound(({ index }) => call('read', { path: `missing-${index}` }))],
  ['it only asks about its goal', eachRound(() => call('get_goal'))],
])('the run stalls by itself when %s, and the count survives a restart', async (_, worker) => {
  const m = await machine({ worker, judge: notMet() });
  const { runId } = (await m.run('--max-rounds', '2')).json;
  expect((await m.json('resume', runId, '--max-rounds', '40')).json).toMatchObject({ stop: 'stalled', rounds: 3 });
});

test('empty replies end in a named stop', async () => {
  const m = await machine({ worker: say(''), judge: notMet() });
  expect((await m.run()).json.stop).toBe('stalled');
});

test('a loop inside one turn is warned, and then stopped', async () => {
  const m = await machine({ worker: bash('echo same') });
  expect((await m.run()).json.stop).toBe('stalled');
  expect(m.events('tool/result')).toHaveLength(20);
  expect(m.model.requests.filter(({ last }) => last.includes('try something else'))).toHaveLength(1);
});

test('two edits that undo each other are a loop too', async () => {
  const flip = ({ index }: Seen) =>
    call('edit', { path: 'a.txt', old: index % 2 ? 'y' : 'x', new: index % 2 ? 'x' : 'y' });
  const m = await machine({ worker: flip }, { 'a.txt': 'x\n' });
  expect((await m.run('--max-repeats', '5')).json.stop).toBe('stalled');
  expect(m.model.requests.length).toBeLessThan(13);
});

test('waiting on a live job is not a loop', async () => {
  const wait = call('job', { id: '1', action: 'wait' });
  const m = await machine({ worker: [bash('sleep 600', { background: true }), wait, wait, wait] });
  expect((await m.run('--max-repeats', '2', ...m.profile({ limits: { commandSeconds: 1 } }))).json.stop).toBe(
    'complete',
  );
});

test.each([
  ['reads another file', eachRound(({ round }) => call('read', { path: `${round}.txt` }))],
  ['changes a file with the same command', eachRound(() => bash('echo more >> log.txt'))],
])('a worker that %s each round goes on', async (_, worker) => {
  const files = Object.fromEntries([1, 2, 3, 4, 5].map((n) => [`${n}.txt`, `part ${n}`]));
  const m = await machine({ worker, judge: notMet() }, files);
  expect((await m.run('--max-rounds', '5')).json).toMatchObject({ stop: 'round-cap', rounds: 5 });
});
