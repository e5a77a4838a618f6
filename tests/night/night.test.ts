import { readFileSync } from 'node:fs';
import type { ServerResponse } from 'node:http';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { machine } from '../support/cli.ts';
import { type Answer, bash, met, NIGHT_API, notMet, type Seen, say } from '../support/model-server.ts';

// `npm run night` runs this at full length.
const FULL = process.env.NIGHT === 'full';
const [ROUNDS, CALLS_A_ROUND] = FULL ? [200, 50] : [4, 40];
const WINDOW = 32_000;

const TORN = '{"command":"echo torn >> ran';
const HALF_A_CALL = (
  NIGHT_API === 'messages'
    ? [
        { type: 'content_block_start', index: 0, content_block: { type: 'tool_use', id: 'torn', name: 'bash' } },
        { type: 'content_block_delta', index: 0, delta: { type: 'input_json_delta', partial_json: TORN } },
      ]
    : [
        {
          choices: [{ delta: { tool_calls: [{ index: 0, id: 'torn', function: { name: 'bash', arguments: TORN } }] } }],
        },
      ]
)
  .map((event) => `data: ${JSON.stringify(event)}\n\n`)
  .join('');
const streaming = (response: ServerResponse) => response.writeHead(200, { 'content-type': 'text/event-stream' });
const FAULTS: Answer[] = [
  ...[500, 502, 503, 408].map((status) => ({ status })),
  { status: 429, headers: { 'retry-after': '0' } },
  { raw: (response) => response.destroy() },
  { raw: (response) => streaming(response).write(HALF_A_CALL, () => response.destroy()) },
  { raw: (response) => streaming(response).end(HALF_A_CALL) },
  { raw: (response) => streaming(response).write(HALF_A_CALL) },
  { raw: (response) => streaming(response).end('data: {"choi\n\n') },
  { raw: (response) => streaming(response).end('data: {"error":{"message":"Overloaded","type":"server_error"}}\n\n') },
  { raw: (response) => response.writeHead(502, { 'content-type': 'text/html' }).end('<h1>Bad Gateway</h1>') },
];

const residentMb = (pid = 0) =>
  Math.round(Number(/VmRSS:\s+(\d+)/.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))?.[1]) / 1024);
const median = (values: number[]) => values.toSorted((a, b) => a - b)[values.length >> 1] ?? 0;

test(`a night of ${ROUNDS} rounds completes, against a strict model with a 32k window that fails one request in ten`, async () => {
  const dice = fc.sample(fc.noBias(fc.nat(10 * FAULTS.length - 1)), { seed: 7, numRuns: 3 * ROUNDS * CALLS_A_ROUND });
  const memory: number[] = [];
  const count = { requests: 0, faults: 0, calls: 0, verdicts: 0, overflows: 0 };

  const unreliable = (answer: (seen: Seen) => Answer) => (seen: Seen) => {
    if (seen.body.length / 4 > WINDOW) {
      count.overflows++;
      return {
        status: 400,
        error: { code: 'context_length_exceeded', message: `This model's maximum context length is ${WINDOW} tokens.` },
      };
    }
    const fault = count.requests++ > 0 ? FAULTS[dice[count.requests] ?? -1] : undefined;
    count.faults += Number(fault !== undefined);
    return fault ?? answer(seen);
  };
  const worker = ({ round }: Seen) => {
    if (count.calls >= round * CALLS_A_ROUND) return say(`Round ${round} is done.`);
    if (FULL) memory.push(residentMb(child.pid));
    return bash(`echo ${++count.calls} >> ran; head -c 750 /dev/urandom | base64`);
  };
  const judge = (seen: Seen) => (++count.verdicts < ROUNDS ? notMet('There is more to do.') : met(seen));

  const m = await machine(
    { worker: unreliable(worker), judge: unreliable(judge), summary: unreliable(() => say('Notes.')) },
    {},
    { keep: false },
  );
  const limits = [
    '--api',
    NIGHT_API,
    '--max-rounds',
    `${ROUNDS}`,
    '--context-tokens',
    `${WINDOW}`,
    '--max-tokens',
    '9000000000',
    '--stall-seconds',
    '1',
  ];
  const { child, done } = m.start('run', ...m.flags('--in-place', '--check', 'test -s ran', ...limits, '--json'));
  const { json } = await done;

  expect([json.stop, json.rounds]).toEqual(['complete', ROUNDS]);
  expect(readFileSync(join(m.project, 'ran'), 'utf8')).toBe(
    Array.from({ length: ROUNDS * CALLS_A_ROUND }, (_, i) => `${i + 1}\n`).join(''),
  );
  expect(count.faults).toBeGreaterThan(count.requests / 20);
  expect((await m.cli('verify', json.runId)).code).toBe(0);
  if (!FULL) return;
  // Memory rises and falls with each collection, so each figure is the median of 200 steps.
  const [early, late] = [median(memory.slice(900, 1100)), median(memory.slice(-200))];
  console.log(count, `Resident memory: ${early} MiB at step 1,000 and ${late} MiB at the end.`);
  expect(late).toBeLessThanOrEqual(1.2 * early);
}, 3600_000);
