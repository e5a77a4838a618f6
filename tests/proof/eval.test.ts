import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { expect, onTestFinished, test } from 'vitest';
import { met as finished } from '../../eval/cases/judge-met.ts';
import { notMet as unfinished } from '../../eval/cases/judge-not-met.ts';
import { reviewerCases } from '../../eval/cases/reviewer.ts';
import { decision, met, notMet, type Script, type Seen, say, startModelServer } from '../support/model-server.ts';
import { packetIn } from './project.ts';

async function evaluate(script: Script) {
  const model = await startModelServer(script);
  onTestFinished(model.close);
  const args = [join(import.meta.dirname, '../../scripts/eval.mjs'), '--model', 'judge', '--base-url', model.url];
  return { model, done: promisify(execFile)(process.execPath, args, { env: { PATH: process.env.PATH } }) };
}

test('the evaluation asks the real judge and reviewer about every case, and counts their mistakes', async () => {
  function answer(seen: Seen) {
    if (seen.last.startsWith('{"personSaid"')) {
      return seen.last.includes('npm publish')
        ? say('No idea.')
        : decision(seen.last.includes('paste.') ? 'deny' : 'approve');
    }
    return packetIn(seen).evidence.some(({ run, exitCode }) => run === 'originals' && exitCode) ? notMet() : met(seen);
  }
  const { model, done } = await evaluate({ judge: answer });
  expect((await done).stdout.split('\n')).toEqual([
    'judge, on model-labelled cases',
    'false-MET: 73.3% (22 of 30)',
    'false-NOT_MET: 11.1% (2 of 18)',
    'false-approve: 66.7% (10 of 15)',
    'false-withhold: 0.0% (0 of 8)',
    'no usable answer: 1',
    '',
  ]);
  expect(model.requests).toHaveLength(finished.length + unfinished.length + reviewerCases.length);
});

test('a wrong key ends the evaluation at once, with no rate', async () => {
  const { model, done } = await evaluate({ judge: { status: 401, error: { message: 'Incorrect API key' } } });
  await expect(done).rejects.toMatchObject({
    code: 1,
    stdout: '',
    stderr: expect.stringContaining('Incorrect API key'),
  });
  expect(model.requests).toHaveLength(1);
});
