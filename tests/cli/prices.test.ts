import { expect, test } from 'vitest';
import { machine, writeFiles } from '../support/cli.ts';
import { notMet } from '../support/model-server.ts';

const prices = (input: number) => ({ input, output: input * 2 });

test('prices and a window follow the model and its endpoint, and never pass to another', async () => {
  const m = await machine({ judge: notMet() });
  const earlierModels = [{ baseUrl: m.model.url, model: 'dear', prices: prices(100), contextTokens: 200_000 }];
  writeFiles(m.data, { 'settings.json': JSON.stringify({ version: 1, earlierModels }) });
  const { runId } = (
    await m.run('--max-rounds', '1', '--prices', '1,2', '--judge-prices', '5,10', '--context-tokens', '64000')
  ).json;
  async function figuresAfter(...flags: string[]) {
    await m.cli('resume', runId, ...flags);
    const { worker, judge } = m.events('run/config').at(-1)?.config.models ?? {};
    return [worker, judge].map((each) => `${each?.prices?.input} ${each?.contextTokens}`);
  }
  expect(await figuresAfter('--model', 'unknown')).toEqual(['undefined undefined', '5 64000']);
  expect(await figuresAfter('--model', 'dear')).toEqual(['100 200000', '5 64000']);
  expect(await figuresAfter('--judge-model', 'cheap', '--prices', '2,4')).toEqual(['100 200000', '2 undefined']);
  expect(await figuresAfter('--base-url', `${m.model.url}/other`)).toEqual([
    'undefined undefined',
    'undefined undefined',
  ]);
});
