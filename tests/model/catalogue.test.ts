import { expect, test, vi } from 'vitest';
import { catalogueFor, pricerFor, withCatalogue } from '#main/model/catalogue';
import { eachRole } from '#shared/domain/config';
import { type Endpoint, pricesOf, type Usage, windowOf } from '#shared/domain/model';
import { machine } from '../support/cli.ts';
import { supervised } from '../support/supervisor.ts';

const [OPENAI, ANTHROPIC] = ['https://api.openai.com/v1', 'https://api.anthropic.com/v1'];
const at = (baseUrl: string, model: string, more: Partial<Endpoint> = {}): Endpoint => ({
  baseUrl,
  model,
  api: 'chat',
  ...more,
});
const SONNET = at(ANTHROPIC, 'claude-sonnet-4-5-20250929');
const known = async (endpoint: Endpoint) => (await withCatalogue(eachRole(() => endpoint))).worker;

async function costOf(endpoint: Endpoint, usage: Partial<Usage>, time = '2026-01-05T12:00Z') {
  const price = await pricerFor(await known(endpoint));
  return price({ input: 0, cached: 0, output: 0, estimated: false, ...usage }, Date.parse(time)).cost;
}

test('cached input, cache writes, long prompts and the time of day are priced, and nothing is fetched', async () => {
  const fetched = vi.spyOn(globalThis, 'fetch').mockRejectedValue(new Error('The catalogue is offline.'));
  const usage = { input: 100_000, cached: 60_000, written: 30_000, output: 1000 };
  expect(await costOf(SONNET, usage)).toBeCloseTo(0.01 * 3 + 0.06 * 0.3 + 0.03 * 3.75 + 0.001 * 15, 9);
  expect(await costOf(SONNET, { ...usage, writtenForHour: 20_000 })).toBeCloseTo(0.1755 + 0.02 * (6 - 3.75), 9);
  expect(await costOf(SONNET, { ...usage, cached: 260_000, input: 300_000 })).toBeCloseTo(
    0.06 + 0.156 + 0.225 + 0.0225,
    9,
  );
  expect(await costOf(at(OPENAI, 'gpt-5.4'), usage)).toBeCloseTo(0.04 * 2.5 + 0.06 * 0.25 + 0.015, 9);
  const deepSeek = at('https://api.deepseek.com', 'deepseek-chat');
  expect(await costOf(deepSeek, { input: 1e6 })).toBeCloseTo(0.27, 9);
  expect(await costOf(deepSeek, { input: 1e6 }, '2026-01-05T20:00Z')).toBeCloseTo(0.135, 9);
  expect(await costOf(SONNET, { input: 1000, cached: 900, written: 900 })).toBeGreaterThan(0);
  expect(fetched).not.toHaveBeenCalled();
  fetched.mockRestore();
});

test("the endpoint's figures and the person's win, and an entry never passes to another model", async () => {
  expect(await costOf(SONNET, { input: 1000, cost: 7 })).toBe(7);
  const sized = await known({ ...SONNET, contextTokens: 50_000 });
  expect([windowOf(sized), pricesOf(sized)?.input]).toEqual([50_000, 3]);
  const priced = await known({ ...SONNET, prices: { input: 1, output: 2 } });
  expect([windowOf(priced), pricesOf(priced)?.input]).toEqual([200_000, 1]);
  expect((await known({ ...sized, model: 'unheard-of' })).catalogue).toBeUndefined();
});

test('a known name counts only at its own provider', async () => {
  const elsewhere = [
    'http://127.0.0.1:11434/v1',
    'https://models.example.org/v1',
    'https://api.openai.com.example.org/v1',
    'https://api.openai.company/v1',
    'https://api.openai.com:8443/v1',
    'http://api.openai.com/v1',
    'https://example.org/x.googleapis.com',
    'https://',
  ];
  for (const baseUrl of elsewhere) {
    for (const model of ['gpt-5.4', 'gemini-2.5-pro']) expect(await catalogueFor({ baseUrl, model })).toBeUndefined();
  }
  expect(await catalogueFor({ baseUrl: ANTHROPIC, model: 'gpt-5.4' })).toBeUndefined();
  for (const [baseUrl, model] of [
    ['https://generativelanguage.googleapis.com/v1beta/openai', 'gemini-2.5-pro'],
    ['https://generativelanguage.googleapis.com/v1beta/openai', 'models/gemini-2.5-pro'],
    ['https://mine.openai.azure.com/openai/v1', 'gpt-5.4'],
    ['https://openrouter.ai/api/v1', 'anthropic/claude-sonnet-4.5'],
    ['https://api.moonshot.ai/v1', 'kimi-k2-thinking'],
  ] as const)
    expect((await catalogueFor({ baseUrl, model }))?.prices.input, model).toBeGreaterThan(0);
});

test('a spend cap needs nothing typed for a known model, and is refused for an unknown fallback', async () => {
  const m = await machine({});
  const { start, clock } = supervised(m);
  // These runs never begin, so no request is made.
  const input = { budgets: { maxCost: 5 }, startAt: clock.now() + 3_600_000 };
  await start({ ...input, models: eachRole(() => ({ ...SONNET, fallback: at(OPENAI, 'gpt-5.4') })) });
  const { worker } = m.events('run/created')[0]?.config.models ?? {};
  expect([worker?.catalogue?.contextTokens, worker?.fallback?.catalogue?.prices.output]).toEqual([200_000, 15]);
  const models = eachRole(() => ({ ...SONNET, fallback: at(OPENAI, 'unheard-of') }));
  await expect(start({ ...input, models })).rejects.toThrow('no known price for unheard-of');
});
