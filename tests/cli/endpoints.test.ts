import { afterEach, expect, test, vi } from 'vitest';
import { keyFromEnvironment } from '#main/base/secrets/keys';
import { resumedModels, runInputOf } from '#main/cli/flags';
import type { Models } from '#shared/domain/config';

const [OPENAI, DEEPSEEK, OWN] = [
  'https://api.openai.com/v1',
  'https://api.deepseek.com',
  'https://models.example.org/v1',
];
const inputOf = (flags: object) =>
  runInputOf({ workspace: '.', goal: 'Do it.', model: 'main', baseUrl: OWN, ...flags }, []);
const named = (models: Models) =>
  [models.worker, models.judge, models.reviewer].map(
    ({ fallback }) => fallback && `${fallback.model} ${fallback.baseUrl}`,
  );
afterEach(() => void vi.unstubAllEnvs());

test("a fallback and a judge elsewhere take none of the worker's figures, and a role can have a fallback of its own", () => {
  const { models } = inputOf({
    ...{ effort: 'high', contextTokens: 9000, prices: { input: 1, output: 2 }, api: 'responses' },
    ...{ fallbackModel: 'spare', judgeBaseUrl: DEEPSEEK, judgeModel: 'strict', inspectorModel: 'keen' },
    ...{ judgeFallbackModel: 'other', judgeFallbackBaseUrl: DEEPSEEK, reviewerFallbackModel: 'none' },
  });
  expect(named(models)).toEqual([`spare ${OWN}`, `other ${DEEPSEEK}`, undefined]);
  expect(models.worker.fallback).toEqual({ baseUrl: OWN, model: 'spare', api: 'responses' });
  expect({ ...models.judge, fallback: undefined }).toEqual({ baseUrl: DEEPSEEK, model: 'strict', api: 'chat' });
  expect(models.inspector).toEqual({ baseUrl: DEEPSEEK, model: 'keen', api: 'chat' });

  const resumed = (flags: object) => resumedModels(models, flags, []);
  expect(resumed({})).toEqual(models);
  expect(named(resumed({ model: 'next', baseUrl: DEEPSEEK }))).toEqual(named(models));
  expect(named(resumed({ fallbackModel: 'new' }))).toEqual(Array(3).fill(`new ${OWN}`));
  expect(named(resumed({ fallbackModel: 'none' }))).toEqual([undefined, undefined, undefined]);
  expect(named(resumed({ fallbackEffort: 'low' }))).toEqual(named(models));
  expect(resumed({ effort: 'default', api: 'chat' }).worker).toMatchObject({ effort: undefined, api: 'chat' });
  expect(() => inputOf({ fallbackBaseUrl: OWN })).toThrow('Name the fallback with --fallback-model.');
});

test('OPENAI_API_KEY never goes to two providers', () => {
  function keysOf(env: Record<string, string>, flags: object) {
    for (const [name, value] of Object.entries({ OPENAI_BASE_URL: '', DEEPSEEK_API_KEY: '', ...env }))
      vi.stubEnv(name, value);
    const { models, keyGivenFor, keyVariables } = inputOf({
      fallbackModel: 'spare',
      fallbackBaseUrl: OPENAI,
      ...flags,
    });
    const urls = [models.worker.baseUrl, models.worker.fallback?.baseUrl ?? ''];
    return urls.map((url) => keyFromEnvironment(process.env, url, keyGivenFor, keyVariables));
  }
  const both = { OPENAI_API_KEY: 'a', DEEPSEEK_API_KEY: 'b' };
  expect(keysOf(both, { baseUrl: DEEPSEEK })).toEqual(['b', 'a']);
  expect(keysOf(both, { baseUrl: OPENAI, fallbackBaseUrl: DEEPSEEK })).toEqual(['a', 'b']);
  expect(keysOf(both, { baseUrl: OPENAI, fallbackBaseUrl: OWN })).toEqual(['a', undefined]);
  expect(keysOf(both, { fallbackKeyEnv: 'OPENAI_API_KEY' })).toEqual([undefined, 'a']);
  expect(keysOf({ ...both, OTHER: 'c' }, { fallbackKeyEnv: 'OTHER' })).toEqual(['a', 'c']);
  expect(() => keysOf(both, {})).toThrow('could be for');
  expect(() => keysOf({ ...both, OPENAI_API_KEY: 'b' }, { baseUrl: DEEPSEEK })).toThrow('could be for');
  expect(keyFromEnvironment(both, OPENAI, OWN)).toBeUndefined();
});
