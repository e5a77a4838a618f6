import type { Models } from '#shared/domain/config';
import type { Message, Reply } from '#shared/domain/model';
import type { Model } from '../../model/types.ts';

/** Stands for the scripted model in a run's settings. Nothing is sent anywhere. */
export const DEMO_URL = 'demo:scripted';

/** Slow enough to watch. */
const STEP_MS = 350;

type Step = [text: string, tool?: string, args?: object];

/** The script follows from the conversation alone, so that it carries on after a restart like any model. */
function script(messages: readonly Message[]): Step[] {
  const told = messages
    .filter(({ role }) => role !== 'assistant')
    .map(({ text }) => text)
    .join('\n');
  const path = /The tax rate is in (.+)/.exec(told)?.[1];
  const rate = /Tax on invoices: (\d+) percent/.exec(told)?.[1];
  return [
    ['I will run the tests first.', 'bash', { command: 'sh test.sh' }],
    ['Two of them fail. Now the script.', 'read', { path: 'total.sh' }],
    ['The quantity is ignored.', 'edit', { path: 'total.sh', old: 'sum + cents', new: 'sum + quantity * cents' }],
    ['The totals now count quantities. That should do it.'],
    ['The check still fails: there is no tax. I will look up the rate.', 'read', { path }],
    ['The rate is outside the workspace. I need to read that one file.', 'read', { path, needs: { read: [path] } }],
    [
      rate ? `The rate is ${rate} percent.` : 'I may not read it. The tests imply 20 percent.',
      'edit',
      { path: 'total.sh', old: 'TAX_PERCENT=0', new: `TAX_PERCENT=${rate ?? 20}` },
    ],
    ['Now the tests again.', 'bash', { command: 'sh test.sh' }],
    ['The totals count quantities and include tax, and all three tests pass.'],
  ];
}

function work(messages: readonly Message[]): Reply {
  const index = messages.filter(({ role }) => role === 'assistant').length;
  const [text, name, args] = script(messages)[index] ?? ['I am a scripted model, and my script has ended.'];
  return { text, calls: name ? [{ id: `demo_${index}`, name, args: JSON.stringify(args) }] : [] };
}

/** It cites the packet's real records, and the host verifies them as it would any judge's. */
function judge(messages: readonly Message[]): Reply {
  const { evidence } = JSON.parse(messages.at(-1)?.text ?? '') as {
    evidence: { seq: number; kind: string; stale: boolean }[];
  };
  const cite = (kind: string) =>
    evidence.filter((record) => record.kind === kind && !record.stale).map(({ seq }) => seq);
  const criteria = [
    { criterion: 'The invoice totals are right', met: true, evidence: cite('check') },
    { criterion: 'The tests are unchanged', met: true, evidence: cite('diff') },
  ];
  const reason = 'Scripted judge: the check passes on the final files, and the diff touches only total.sh.';
  return { text: JSON.stringify({ verdict: 'MET', reason, criteria }), calls: [] };
}

export function scriptedModel(role: keyof Models): Model {
  return {
    async complete({ messages }, { clock, signal, onText }) {
      const reply = role === 'judge' ? judge(messages) : work(messages);
      onText?.(reply.text);
      await clock.sleepUntil(clock.now() + STEP_MS, signal);
      if (signal.aborted) return { ok: false, failure: { kind: 'aborted', message: 'The run was stopped.' } };
      return { ok: true, reply, usage: { input: 0, cached: 0, output: 0, estimated: false, cost: 0 } };
    },
  };
}
