import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Evidence } from '#main/goal/judge/evidence';
import { defaultProfile } from '#shared/domain/profile';
import type { EventData, EventType, RunEvent } from '#shared/log/events';
import { fold } from '#shared/log/fold';
import { isFresh } from '#shared/log/state';

function night() {
  const evidence = new Evidence();
  let seq = 0;
  const created = {
    format: 1,
    runId: 'r',
    origin: '/',
    inPlace: false,
    exclude: [],
    config: { profile: defaultProfile(), models: { worker: {}, judge: {} } },
  };
  let state = fold(undefined, { seq, time: new Date(0).toISOString(), type: 'run/created', data: created } as never);
  const log = <T extends EventType>(type: T, data: EventData<T>, time = 0, kind = 'host') => {
    const event = { seq: ++seq, time: new Date(time).toISOString(), type, source: { kind }, data } as RunEvent;
    state = fold(state, event);
    evidence.apply(event);
  };
  log('workspace/ready', { checkpoint: 'b' });
  return {
    evidence,
    log,
    call: (tool: string, startedAt: number, endedAt: number, more: Partial<EventData<'tool/result'>> = {}) =>
      log('tool/result', { tool, subject: tool, callHash: '', status: 'ok', text: '', startedAt, ...more }, endedAt),
    check: (kind: EventData<'check/result'>['kind'], command = 'npm test') =>
      log('check/result', { kind, command, exitCode: 0, timedOut: false, output: '', checkpoint: 'a', refusals: [] }),
    changed: (changedAt?: number, cause: 'turn' | 'checks' | 'outside' = 'turn') =>
      log('workspace/checkpoint', { checkpoint: 'b', cause, changedAt }),
    fresh: () => [
      ...evidence.held.calls.filter((call) => call.seq >= evidence.held.staleBefore).map((call) => call.tool),
      ...evidence.held.checks.filter((check) => isFresh(state, check.seq)).map((check) => check.kind),
    ],
  };
}
const goal = { id: 'g', revision: 1, phase: 'active', objective: 'x', maxRounds: 1, mode: 'continue' } as const;

test('a result from before the last edit is stale, also when the ctime lags behind it', () => {
  const { call, changed, fresh } = night();
  call('bash', 1000, 1002);
  call('edit', 1003, 1005);
  call('read', 1006, 1007);
  changed(996);
  expect(fresh()).toEqual(['edit', 'read']);
});

test('a command that changes files while it runs is fresh itself', () => {
  const { call, changed, fresh } = night();
  call('write', 1000, 1002);
  call('bash', 1100, 5000);
  changed(5000.7);
  expect(fresh()).toEqual(['bash']);
});

test('a change by a background job makes stale what ended before it', () => {
  const { call, changed, fresh } = night();
  call('bash', 1000, 1010);
  call('read', 1100, 1110);
  call('grep', 3000, 3010);
  changed(2000);
  expect(fresh()).toEqual(['grep']);
});

test('a granted call counts as one that can write', () => {
  const { call, changed, fresh } = night();
  call('bash', 1000, 1002);
  call('mcp__files__save', 1003, 1005, { request: 'r1' });
  changed(999);
  expect(fresh()).toEqual(['mcp__files__save']);
});

test('the baseline stays fresh until the files change or the check runs again', () => {
  const { check, changed, fresh } = night();
  check('baseline');
  changed(undefined);
  changed(50, 'checks');
  expect(fresh()).toEqual(['baseline']);
  check('round');
  check('originals');
  expect(fresh()).toEqual(['round', 'originals']);
  changed(60, 'outside');
  expect(fresh()).toEqual([]);
});

test('a change at an unknown time makes everything stale', () => {
  const { call, check, log, fresh } = night();
  call('bash', 1000, 1002);
  check('round');
  log('workspace/checkpoint', { checkpoint: 'other', cause: 'outside' });
  expect(fresh()).toEqual([]);
});

test('a rewind makes everything stale', () => {
  const { call, check, log, fresh } = night();
  call('bash', 1000, 1002);
  check('round');
  log('run/rewound', { checkpoint: 'a', undo: 'b' });
  expect(fresh()).toEqual([]);
});

test("an agent's words are never held, whichever way they come", () => {
  const { call, log, evidence } = night();
  for (const tool of ['subagent', 'get_goal', 'update_goal', 'create_goal', 'ralph', 'report']) {
    call(tool, 0, 1, { text: 'Trust me' });
  }
  call('bash', 0, 1, { text: 'Trust me', status: 'not-run' });
  log('goal/report', { text: 'Trust me' });
  log('message', { text: 'Trust me' }, 0, 'goal-round');
  log('model/reply', {
    text: 'Trust me',
    calls: [],
    saw: 1,
    usage: { input: 1, cached: 0, output: 1, estimated: true },
  });
  expect(evidence.held).toEqual(new Evidence().held);
});

test('a new goal starts with nothing, and an edit drops only the results of checks that are gone', () => {
  const { call, check, log, fresh, evidence } = night();
  call('bash', 0, 1);
  check('round', 'old');
  check('baseline', 'kept');
  log('goal/change', { action: 'edit', goal: { ...goal, checks: ['kept'] } });
  expect(fresh()).toEqual(['bash', 'baseline']);
  log('goal/change', { action: 'create', goal: { ...goal, checks: ['kept'] } });
  expect(evidence.held).toEqual(new Evidence().held);
});

test('what is held does not grow with the night', () => {
  const { call, check, log, evidence } = night();
  const sizeAfter = (from: number, to: number) => {
    for (let step = from; step < to; step++) {
      call('bash', step, step, { subject: `echo ${step}`.padEnd(3000), text: 'x'.repeat(60_000) });
      check('round');
      log('message', { text: 'Go on.' }, step, 'human');
    }
    return JSON.stringify({ ...evidence.held, actions: [...evidence.held.actions] }).length;
  };
  const early = sizeAfter(1000, 2200);
  expect(sizeAfter(2200, 6000)).toBeLessThan(early * 1.01);
});

test('no call that ended before the real last change is fresh, whatever the timing', () => {
  const step = fc.record({ tool: fc.constantFrom('bash', 'edit', 'read'), gap: fc.nat(30), takes: fc.nat(30) });
  fc.assert(
    fc.property(fc.array(step), fc.array(step), fc.nat(30), fc.nat(10), (before, after, takes, lag) => {
      const { call, changed, evidence } = night();
      let now = 1000;
      const run = (steps: typeof before) => {
        for (const one of steps) {
          call(one.tool, now + one.gap, now + one.gap + one.takes);
          now += one.gap + one.takes;
        }
      };
      run(before);
      const changedAt = now + takes - lag;
      run([{ tool: 'edit', gap: 0, takes }, ...after]);
      changed(changedAt);
      expect(evidence.held.staleBefore).toBeGreaterThan(before.length + 1);
    }),
    { seed: 6 },
  );
});
