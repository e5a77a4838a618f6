import { describe, expect, test } from 'vitest';
import { replyIn } from '#main/goal/judge/reply';
import { verified } from '#main/goal/judge/verify';
import { summaryOf } from '#shared/api/view';
import { numbered } from '#shared/domain/plan';
import type { RunEvent } from '#shared/log/events';
import { faultOf } from '#shared/log/replay';
import type { RunState } from '#shared/log/state';
import { standingOf } from '#shared/words/standing';
import { machine, writeFiles } from '../support/cli.ts';
import { bash, type Seen, say } from '../support/model-server.ts';
import { supervised } from '../support/supervisor.ts';
import { packetIn } from './project.ts';
import { seqsOf } from './scenes.ts';

const criteria = ['It adds', 'It looks right'];

/** A judge that says MET and cites every fresh record, with these answers for the ids 1, 2 and so on. */
const answering =
  (...answers: (boolean | null)[]) =>
  (seen: Seen) => {
    const evidence = seqsOf(packetIn(seen), false);
    const criteria = answers.map((met, at) => ({ id: at + 1, criterion: 'Reworded', met, evidence }));
    return say(JSON.stringify({ verdict: 'MET', reason: 'Fine.', criteria }));
  };

const faultAfter = (state: RunState, type: RunEvent['type'], kind: string, data: object) =>
  faultOf(state, { type, source: { kind }, data } as RunEvent);

describe('approved criteria', () => {
  const entry = (id: unknown, more = {}) => ({ id, criterion: 'Reworded', met: true, evidence: [7], ...more });
  const verdictOn = (given: object[]) => {
    const reply = replyIn(JSON.stringify({ verdict: 'MET', criteria: given }), '');
    return reply && verified(reply, [{ seq: 7, stale: false }], numbered(criteria));
  };

  test('are stored in their own words and order, whether an id is a number or a string', () => {
    expect(verdictOn([entry('2', { criterion: undefined }), entry(1), entry(null, { evidence: [] })])).toMatchObject({
      verdict: 'MET',
      criteria: criteria.map((criterion, at) => ({ id: at + 1, criterion, met: true, evidence: [7] })),
    });
  });

  test.each<[string, object[]]>([
    ['one left out', [entry(1)]],
    ['one answered twice in place of another', [entry(1), entry(1)]],
    ['the right words without ids', criteria.map((criterion) => entry(undefined, { criterion }))],
    ['an id that does not exist', [entry(1), entry(3)]],
    ['two answers that disagree', [entry(1), entry(2, { met: false }), entry(2)]],
    ['one without a citation', [entry(1), entry(2, { evidence: [8] })]],
    ['one that cannot be verified', [entry(1), entry(2, { met: null })]],
  ])('a MET with %s is NOT_MET, and names it', (_, given) => {
    expect(verdictOn(given)).toMatchObject({
      verdict: 'NOT_MET',
      reason: expect.stringContaining('2. It looks right'),
    });
  });

  test('do not outweigh another demand of the goal that is not met', () => {
    expect(verdictOn([entry(1), entry(2), entry(null, { met: false })])?.verdict).toBe('NOT_MET');
  });

  test('with a judge that always says MET, a reply that omits one does not complete, and cannot be logged', async () => {
    const m = await machine({ judge: answering(true) });
    const s = supervised(m);
    const { state, stopped } = await s.stopped(await s.start({ plan: { criteria }, maxRounds: 1 }));
    expect([stopped?.stop, state.verdict?.criteria.map(({ met }) => met)]).toEqual(['round-cap', [true, false]]);
    expect(packetIn(m.model.of('judge')[0]).goal.criteria).toEqual(numbered(criteria));
    const forged = { verdict: 'MET', reason: '', criteria: state.verdict?.criteria.slice(0, 1) };
    expect(faultAfter({ ...state, stage: 'judging' }, 'goal/verdict', 'judge', forged)).toMatch(/approved criterion/);
    const confirming = { action: 'complete', confirms: state.verdict?.seq };
    const goal = { ...state.goal, phase: 'complete', revision: Number(state.goal?.revision) + 1 };
    expect(faultAfter(state, 'goal/change', 'human', { ...confirming, goal })).toMatch(/nothing to confirm/);
  });

  test('a verdict that is under way when the person edits them is dropped', async () => {
    const m = await machine();
    const s = supervised(m);
    const editing = async (seen: Seen) => {
      await s.act('editGoal', { ...(await s.seeing(runId)), criteria: ['It is fast'] });
      return answering(true, true)(seen);
    };
    m.model.play({ judge: [editing, answering(true)] });
    const runId = await s.start({ plan: { criteria } });
    const { state } = await s.stopped(runId);
    expect(m.events('goal/verdict')).toMatchObject([
      { verdict: 'MET', criteria: [{ id: 1, criterion: 'It is fast' }] },
    ]);
    expect(state.lastingFlags).toMatchObject([{ kind: 'checks-edited', detail: expect.stringContaining('It adds') }]);
  });
});

describe('what cannot be verified', () => {
  test('gets one round, then waits for the person, whose confirmation completes the goal', async () => {
    const m = await machine({ worker: [bash('echo a > a')], judge: answering(true, null) });
    const { code, json } = await m.run('--check', 'true');
    expect([code, json.stop, json.rounds, json.unverified]).toEqual([5, 'unverified', 2, [{ text: 'Reworded' }]]);
    expect(m.model.of('worker').at(-1)?.last).toContain('could not verify "Reworded"');
    expect((await m.cli('show', json.runId)).stdout).toMatch(
      /- Reworded\n.*Next: nightjar confirm \S+, or nightjar resume/s,
    );
    expect((await m.cli('confirm', json.runId, '--verdict', '1')).stderr).toContain('newer verdict');

    const confirmed = await m.json('confirm', json.runId);
    expect(confirmed.code).toBe(0);
    expect(confirmed.json).toMatchObject({
      stop: 'complete',
      proof: 'checked and judged, with criteria that you confirmed',
      unverified: [],
      confirmed: [{ text: 'Reworded' }],
    });
    expect((await m.cli('confirm', json.runId)).stderr).toContain('No criterion waits');
  });

  test('each criterion gets its round, a resume gives another, and an answer leaves the question open', async () => {
    const m = await machine({ judge: [answering(false, null), answering(null, null), answering(null, true)] });
    const s = supervised(m);
    const runId = await s.start({ plan: { criteria } });
    expect(await s.stopped(runId)).toMatchObject({
      stopped: { stop: 'unverified', detail: expect.stringMatching(/:\n- 1\. It adds$/) },
      state: { rounds: 3 },
    });

    await s.act('send', { ...(await s.seeing(runId)), text: 'Does it add?' });
    expect(standingOf(summaryOf(await s.stopped(runId)))).toMatchObject({
      group: 'needs-you',
      next: { action: 'confirm' },
    });

    m.model.play({ worker: [bash('echo shown')], judge: answering(true, true) });
    await s.act('resume', await s.seeing(runId));
    expect(await s.stopped(runId)).toMatchObject({ stopped: { stop: 'complete' }, state: { rounds: 4 } });
  });

  test.each(['files', 'goal'])(
    'with no round left it waits at once, and not after a change of the %s',
    async (what) => {
      const m = await machine({ judge: answering(true, null) });
      const s = supervised(m);
      const runId = await s.start({ plan: { criteria }, maxRounds: 1, inPlace: true });
      const { state, stopped } = await s.stopped(runId);
      expect(stopped?.stop).toBe('unverified');

      if (what === 'files') writeFiles(m.project, { 'README.md': 'Other.\n' });
      else await s.act('editGoal', { ...(await s.seeing(runId)), objective: 'Do more.' });
      const confirming = s.act('confirm', { ...(await s.seeing(runId)), verdict: Number(state.verdict?.seq) });
      await expect(confirming).rejects.toThrow(new RegExp(`The ${what} \\w+ changed`));
      expect(standingOf(summaryOf(await s.stopped(runId))).next).toMatchObject({
        action: 'resume',
        change: { maxRounds: 11 },
      });
    },
  );
});
