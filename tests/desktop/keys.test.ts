import { expect, test } from 'vitest';
import { fromEnvironment } from '#main/desktop/keys';

const OPENAI = 'https://api.openai.com/v1';
const OWN = 'https://models.example.org/v1';
const env = { OPENAI_API_KEY: 'first', DEEPSEEK_API_KEY: 'second' };

test("a key in the environment goes only to its own provider's base URL", () => {
  const urls = [OPENAI, 'https://api.deepseek.com', OWN, 'http://api.openai.com/v1', `${OPENAI}.example.org`];
  expect(urls.map((url) => fromEnvironment(url, env))).toEqual(['first', 'second', undefined, undefined, undefined]);
});

test('OPENAI_BASE_URL takes OPENAI_API_KEY away from OpenAI', () => {
  const redirected = { ...env, OPENAI_BASE_URL: `${OWN}/` };
  expect([OWN, OPENAI].map((url) => fromEnvironment(url, redirected))).toEqual(['first', undefined]);
});

test.each([`${OWN}/chat/completions`, 'https://Models.example.org:443/v1'])(
  'OPENAI_BASE_URL may be written as %s, as for the CLI',
  (OPENAI_BASE_URL) => expect(fromEnvironment(OWN, { ...env, OPENAI_BASE_URL })).toBe('first'),
);
