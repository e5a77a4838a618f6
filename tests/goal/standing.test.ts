import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { runPaths } from '#main/runs/store/paths';
import { viewOf } from '#main/runs/store/read-run';
import { type RunView, summaryOf } from '#shared/api/view';
import { codeOf } from '#shared/base/errors';
import { fold } from '#shared/log/fold';
import { pendingOf, type RunState } from '#shared/log/state';
import { standingOf } from '#shared/words/standing';
import { machine } from '../support/cli.ts';
import { type Answer, call, hang, met, notMet, type Seen, say } from '../support/model-server.ts';
import { supervised } from '../support/supervisor.ts';

const PRICES = { input: 1, output: 1 };

function expectTruth(view: RunView): void {
  const { group, words, next, wantsAttention } = standingOf(summaryOf(view));
  if (pendingOf(view.state).length > 0) {
    expect([group, wantsAttention]).toEqual(['needs-you', true]);
    if (view.stopped) expect([words, next?.action]).toEqual(['Needs your approval', 'decide']);
  }
  if (!view.stopped || group === 'closed') return;
  expect(next).toBeDefined();
  if (view.state.goal?.phase === 'blocked') expect(group).toBe('needs-you');
}

/** One run under a real supervisor, with a model that does as the latest move says. */
async function world() {
  const m = await machine();
  const { act, start, seeing, stopped } = supervised(m);
  let runId = '';
  let asked = 0;
  const ask = () => {
    const path = join(m.home, `outside-${asked++}`);
    return { name: 'write', args: { path, content: 'x', needs: { write: [path] } } };
  };
  const pause = () => act('pause', { runId }).then(() => hang);
  const worker: Record<string, (seen: Seen) => Answer | Promise<Answer>> = {
    works: () => say('Done.'),
    asks: () => ({ calls: [ask()] }),
    asksTwice: () => ({ calls: [ask(), ask()] }),
    isRefused: () => ({ status: 402 }),
    spends: () => ({ ...call('get_goal'), usage: { prompt_tokens: 10, completion_tokens: 3_000_000 } }),
    blocks: ({ goal }) => call('update_goal', { ...goal, action: 'blocked', reason: 'No key.' }),
    isPaused: pause,
  };

  const withRequest = (command: (request: string) => Promise<unknown>) => async () =>
    command(pendingOf((await stopped(runId)).state)[0]?.id ?? 'none');
  const moves: Record<string, (number: number) => Promise<unknown> | undefined> = {
    send: async () => act('send', { ...(await seeing(runId)), text: 'And?' }),
    resume: async () => act('resume', await seeing(runId)),
    sendAndResume: async () => act('resume', { ...(await seeing(runId)), message: 'Go on.' }),
    approve: withRequest((request) => act('decide', { runId, request, approve: true, resume: true })),
    deny: withRequest((request) => act('decide', { runId, request, approve: false, resume: false })),
    add: withRequest((request) => act('addToProfile', { runId, request, resume: true })),
    setGoal: async () => act('setGoal', { ...(await seeing(runId)), objective: 'Do more.' }),
    setCap: async (number) => act('editGoal', { ...(await seeing(runId)), maxRounds: 1 + (number % 3) }),
    markDone: async () => act('markDone', await seeing(runId)),
    clear: async () => act('clearGoal', await seeing(runId)),
    pause: () => act('pause', { runId }),
    rewind: async () => act('rewind', { ...(await seeing(runId)), round: 0 }),
    step: () => takeStep(),
    /** The process died before it wrote the log's last lines. */
    crash(number) {
      const { log, summary } = runPaths(m.data, runId);
      const lines = readFileSync(log, 'utf8').split(/(?<=\n)/);
      const ready = lines.findIndex((line) => line.includes('"workspace/ready"'));
      writeFileSync(log, lines.slice(0, Math.max(ready + 1, lines.length - number)).join(''));
      rmSync(summary, { force: true });
      return undefined;
    },
  };

  /** Takes the step that the run offers, and fails unless it gets somewhere. It gives false once the run is closed. */
  async function takeStep(): Promise<boolean> {
    const before = await stopped(runId);
    const { next } = standingOf(summaryOf(before));
    const requests = m.model.requests.length;
    if (next?.action === 'resume') {
      await act('resume', { ...(await seeing(runId)), ...next.change });
      await stopped(runId);
      expect(m.model.requests.length, `"${next.words}" did nothing`).toBeGreaterThan(requests);
    } else if (next?.action === 'decide') {
      await moves.deny?.(0);
      expect(pendingOf((await stopped(runId)).state)).toHaveLength(pendingOf(before.state).length - 1);
    } else if (next) {
      await act('discard', await seeing(runId));
      expect(standingOf(summaryOf(await stopped(runId))).group).toBe('closed');
    }
    return next !== undefined;
  }

  const endpoint = (model: string) => ({ baseUrl: m.model.url, model, api: 'chat' as const, prices: PRICES });
  const models = { worker: endpoint('worker'), judge: endpoint('judge'), reviewer: endpoint('reviewer') };
  const seenWords = new Set<string>();
  const play = (does: string, isMet: boolean) =>
    m.model.play({ worker: [worker[does] ?? say('Done.')], judge: isMet ? met : notMet() });

  async function live(first: Move, rest: Move[]): Promise<void> {
    const [, does, isMet, number] = first;
    play(does, isMet);
    const budgets = number % 2 ? { maxCost: 2 } : { maxTokens: 2_000_000 };
    runId = await start({ models, maxRounds: 1, budgets, onRequest: number % 3 ? 'park' : 'continue' });
    for (const [name, does, isMet, number] of rest) {
      const view = await stopped(runId);
      expectTruth(view);
      const { words, next } = standingOf(summaryOf(view));
      seenWords.add(words);
      if (name === 'step' && next?.action === 'review') continue;
      play(does, isMet);
      await moves[name]?.(number)?.catch((error) => {
        if (!['illegal', 'not-found'].includes(codeOf(error))) throw error;
      });
    }
    await stopped(runId);
    play('works', true);
    for (let steps = 0; await takeStep(); steps++) expect(steps).toBeLessThan(10);

    // A crash could have come after any line.
    let state: RunState | undefined;
    for (const event of m.log(runId)) {
      state = fold(state, event);
      for (const isAlive of [true, false]) expectTruth(viewOf(state, isAlive, false));
    }
  }

  const often = ['send', 'send', 'send', 'crash', 'crash', 'step', 'step', 'approve'];
  const move = fc.tuple(
    fc.constantFrom(...Object.keys(moves), ...often),
    fc.constantFrom(...Object.keys(worker)),
    fc.boolean(),
    fc.integer({ min: 1, max: 9 }),
  );
  return { live, move, seenWords };
}
type Move = [name: string, workerDoes: string, isMet: boolean, number: number];

test('after any commands, stops and crashes, a request needs the person and a stopped run offers a step that works', async () => {
  const { live, move, seenWords } = await world();
  const property = fc.asyncProperty(move, fc.array(move, { minLength: 6, maxLength: 10 }), live);
  await fc.assert(property, { seed: 1, numRuns: 8, endOnFailure: true, unbiased: true });
  const wanted = ['Needs your approval', 'Interrupted', 'Paused', 'Provider failed', 'Out of rounds', 'Answered'];
  expect([...seenWords]).toEqual(expect.arrayContaining(wanted));
}, 180_000);
