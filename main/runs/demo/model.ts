import type { Models } from '#shared/domain/config';
import type { Message, Reply } from '#shared/domain/model';
import type { Model } from '../../model/types.ts';
import { judge } from './judge.ts';
import { PLAN } from './plan.ts';

/** Stands for the scripted model in a run's settings. Nothing is sent anywhere. */
export const DEMO_URL = 'demo:scripted';

export const isDemo = ({ worker }: Models): boolean => worker.baseUrl === DEMO_URL;

/** Slow enough to watch. */
const STEP_MS = 350;

type Step = [text: string, tool?: string, args?: object];

/** A script follows from what the model was told, so that it carries on after a restart like any model. */
type Script = (told: string) => Step[];

const planner: Script = () => [
  ['I will read the script and its tests.', 'bash', { command: 'cat total.sh test.sh' }],
  ['Here is the plan.', 'propose_plan', PLAN],
];

const UNENDED_LINE = String.raw`printf 'lamp,1,4000\nbulb,2,500' > unended.csv; got=$(sh total.sh unended.csv)
echo "An invoice with no line break at its end: expected 6000, got $got"; [ "$got" = 6000 ]`;

const inspector: Script = (told) => [
  ['Every sample ends with a line break. I will try an invoice that does not.', 'bash', { command: UNENDED_LINE }],
  [
    told.includes('expected 6000, got 6000')
      ? 'Every line counts, also a last one with no line break.'
      : 'Not every line counts: a last one with no line break is left out of the total.',
  ],
];

/** A run that an earlier build began has no inspector, and is done before the last three steps. */
function worker(told: string): Step[] {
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
    [
      'I missed that: read fails on a last line with no line break, although it has read it.',
      'edit',
      { path: 'total.sh', old: 'quantity cents; do', new: 'quantity cents || [ -n "$item" ]; do' },
    ],
    ['The tests once more.', 'bash', { command: 'sh test.sh' }],
    ['The totals count quantities, tax and every line, also a last one with no line break.'],
  ];
}

function follow(script: Script, messages: readonly Message[]): Reply {
  const told = messages.filter(({ role }) => role !== 'assistant').map(({ text }) => text);
  const index = messages.length - told.length;
  const [text, name, args] = script(told.join('\n'))[index] ?? ['I am a scripted model, and my script has ended.'];
  return { text, calls: name ? [{ id: `demo_${index}`, name, args: JSON.stringify(args) }] : [] };
}

const SCRIPTS = { worker, reviewer: worker, planner, inspector };

export function scriptedModel(role: keyof Models): Model {
  return {
    async complete({ messages }, { clock, signal, onText }) {
      const reply = role === 'judge' ? judge(messages) : follow(SCRIPTS[role], messages);
      onText?.(reply.text);
      // Nobody watches the planner.
      if (role !== 'planner') await clock.sleepUntil(clock.now() + STEP_MS, signal);
      if (signal.aborted) return { ok: false, failure: { kind: 'aborted', message: 'The run was stopped.' } };
      return { ok: true, reply, usage: { input: 0, cached: 0, output: 0, estimated: false, cost: 0 } };
    },
  };
}
