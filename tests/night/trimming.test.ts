import { expect, test } from 'vitest';
import { History } from '#main/engine/native/history';
import { estimateTokens } from '#main/model/tokens';
import type { Message } from '#shared/domain/model';
import type { RunEvent } from '#shared/log/events';
import { machine } from '../support/cli.ts';
import { bash, call, notMet, packetOf, type Seen, say } from '../support/model-server.ts';
import { supervised } from '../support/supervisor.ts';

interface Step {
  chars: number;
  call?: string;
  image?: boolean;
  words?: number;
}
const USUAL = { hit: 0.1, miss: 1 };
const prose = (chars: number) => 'some words here '.repeat(chars / 16);

/** The input bill of 300 steps. A `whole` cache is one that loses everything when an earlier message changes. */
function billOf(stepAt: (step: number) => Step, { trim = true, rates = USUAL, whole = false } = {}) {
  const history = new History({ read: () => Buffer.from('png') } as never);
  let seq = 0;
  const apply = (type: string, data: object) =>
    history.apply({ seq: ++seq, type, source: { kind: 'host' }, data } as RunEvent);
  apply('run/created', { format: 2 });
  let [bill, trims, fewestRecent] = [0, 0, 10];
  let sent: Message[] = [];
  for (let step = 0; step < 300; step++) {
    const results = trim ? history.results.worthTrimming(history.tokens, rates) : [];
    if (results.length > 0) apply('context/trimmed', { saw: seq, results });
    trims += Number(results.length > 0);
    const { messages, tokens: input } = history;
    const changed = messages.findIndex((message, at) => message !== sent[at]);
    const hits = whole && changed < sent.length ? [] : messages.slice(0, changed);
    const cached = hits.reduce((sum, message) => sum + estimateTokens(message), 0);
    bill += cached * rates.hit + (input - cached) * rates.miss;
    const recent = messages.filter(({ role }) => role === 'tool').slice(-10);
    fewestRecent = Math.min(fewestRecent, 10 - recent.filter(({ text }) => text.includes('Trimmed')).length);
    sent = [...messages];
    const { chars, call = `${step}`, image, words = 0 } = stepAt(step);
    const calls = [{ id: `c${step}`, name: 'bash', args: `{"command":"cat ${call}"}` }];
    apply('model/reply', { text: prose(words), calls, saw: seq, usage: { input, cached, output: 1 } });
    const images = image ? [{ mediaType: 'image/png', blob: 'b' }] : undefined;
    apply('tool/result', { callId: `c${step}`, callHash: call, status: 'ok', text: prose(chars), images });
  }
  return { bill, trims, fewestRecent };
}

test.each<[string, (step: number) => Step, number]>([
  ['tiny results', () => ({ chars: 96 }), 1],
  ['small results', () => ({ chars: 480 }), 0.45],
  ['results of 6 KB', () => ({ chars: 6000 }), 0.25],
  ['huge results', () => ({ chars: 64_000 }), 0.25],
  ['a huge result now and then', (step) => ({ chars: step % 25 ? 160 : 64_000 }), 0.25],
  ['five files read again and again', (step) => ({ chars: 8000, call: `${step % 5}` }), 0.25],
  ['thirty files read again and again', (step) => ({ chars: 8000, call: `${step % 30}` }), 0.45],
  ['images', (step) => ({ chars: 32, image: step % 3 === 0 }), 0.3],
  ['long replies', () => ({ chars: 1600, words: 8000 }), 0.95],
])('with %s the last ten stay whole, and the bill falls wherever it can', (_, stepAt, share) => {
  for (const cache of [{}, { whole: true }, { rates: { hit: 0.02, miss: 1 } }, { rates: { hit: 0.1, miss: 2 } }]) {
    const [on, off] = [billOf(stepAt, cache), billOf(stepAt, { ...cache, trim: false })];
    expect(on.fewestRecent).toBe(10);
    expect(on.bill / off.bill).toBeLessThanOrEqual(Object.keys(cache).length > 0 ? 1.02 : share);
  }
});

test('a cheaper cache, or one that loses everything at a change, is trimmed less often', () => {
  const trims = (cache = {}) => billOf(() => ({ chars: 2000 }), cache).trims;
  expect(trims({ rates: { hit: 0.02, miss: 1 } })).toBeLessThan(trims() / 1.5);
  expect(trims({ whole: true })).toBeLessThan(trims());
});

const print = (name: string | number, more = '') => bash(`echo once >> ran-${name}; seq -f 'of-${name}-%g' 300${more}`);
const holds = ({ body }: Seen, name: string | number) => body.includes(`of-${name}-150`);
const idIn = ({ messages }: Seen) => Number(/recall id=(\d+)/.exec(JSON.stringify(messages))?.[1]);

test('a trimmed result can be recalled after a restart, stays longer then, and is no evidence; nothing else can be', async () => {
  const m = await machine(
    {
      worker: ({ index }) =>
        [print('first'), print('failure', '; false'), bash('false'), call('subagent', { task: 'Look.' })][index] ??
        (index < 32 ? print(index) : say('Done.')),
      subagent: [print('sub')],
      judge: [notMet()],
    },
    { 'AGENTS.md': 'Never use semicolons.' },
  );
  const first = supervised(m);
  const runId = await first.start({ maxRounds: 1, objective: 'Leave api/ alone.' });
  await first.stopped(runId);
  await first.supervisor.shutdown();
  const before = m.model.of('worker');
  const last = before.at(-1) as Seen;
  expect(before[0]?.body).not.toContain('recall');
  expect([holds(last, 'first'), holds(last, 'failure'), holds(last, 22)]).toEqual([false, true, true]);
  for (const text of ['Leave api/ alone.', 'Never use semicolons.', '"name":"recall"'])
    expect(last.body).toContain(text);

  const { act, seeing, stopped } = supervised(m);
  const ofSubagent = m.log().find((event) => event.type === 'tool/result' && event.data.subagent)?.seq;
  expect(ofSubagent).toBeGreaterThan(1);
  const recalls = [{ id: idIn(last) }, { id: `${idIn(last)}`, offset: 2, limit: 1 }, { id: ofSubagent }, { id: 1 }];
  m.model.play({
    worker: ({ index }) =>
      index < 4 ? call('recall', recalls[index] as object) : index < 36 ? print(`b${index}`) : say('Done.'),
    judge: [],
  });
  await act('resume', { ...(await seeing(runId)), maxRounds: 2 });
  await stopped(runId);
  const after = m.model.of('worker').slice(before.length);
  expect(after[0]?.messages.slice(0, last.messages.length)).toEqual(last.messages);
  expect(after.slice(1, 5).map((seen) => seen.last)).toEqual([
    before[1]?.last,
    'of-first-2',
    `You have no trimmed result with the id ${ofSubagent}.`,
    'You have no trimmed result with the id 1.',
  ]);
  expect(['first', 'b4'].map((name) => holds(after.at(-1) as Seen, name))).toEqual([true, false]);
  expect(JSON.stringify(packetOf(m.model.of('judge').at(-1) as Seen).evidence)).not.toContain('recall');
  expect(m.events('tool/result').filter(({ subject }) => subject.includes('ran-first'))).toHaveLength(1);
});

test('--no-trim keeps every result whole, until resume --trim', async () => {
  const m = await machine({ worker: ({ index }) => (index < 30 ? print(index) : say('Done.')), judge: [notMet()] });
  const { runId } = (await m.run('--no-trim', '--max-rounds', '1')).json;
  expect(holds(m.model.of('worker').at(-1) as Seen, 0)).toBe(true);
  await m.json('resume', runId, '--trim', '--max-rounds', '2');
  expect(holds(m.model.of('worker').at(-1) as Seen, 0)).toBe(false);
});
