import { createHash } from 'node:crypto';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { toFault } from '#main/model/faults';
import { findFlaw } from '#main/model/flaws';
import { resetTime } from '#main/model/reset-time';
import { estimateTokens } from '#main/model/tokens';
import { NightjarError } from '#shared/base/errors';
import { defaultApi, parseBaseUrl, presets } from '#shared/domain/presets';
import { KEY, MINUTE, START, TOOLS } from './support.ts';

const RUNS = { seed: 14, numRuns: 1000 };
const madeOf = (...words: string[]) => fc.string({ unit: fc.constantFrom(...words), maxLength: 14 });

describe('the end of a limit', () => {
  test.each([
    ['Please try again in 6m30s.', 6.5],
    ['Try again in 600ms.', 0.01],
    ['Retry after 2 hours and 15 minutes', 135],
    ['"retryDelay":"30s"', 0.5],
    ['"resets_in_seconds":1200', 20],
    [`"resets_at":${START / 1000 + 600}`, 10],
    [`"X-RateLimit-Reset":"${START + 5 * MINUTE}"`, 5],
    ['Your quota resets at 2030-03-02 07:00:00 +08:00', 60],
    ['You will regain access on 2030-03-02 at 00:00 UTC.', 120],
    ['Limit reached, resets 3am (Europe/Paris)', 240],
    ['Your limit will reset at 6:10 pm (America/New_York).', 70],
    ['Try again at 21:00 UTC', 1380],
  ])('is read from %j', (text, minutes) => {
    expect(resetTime(text, START)).toBe(START + minutes * MINUTE);
  });

  test('is found across a clock change', () => {
    const evening = Date.parse('2030-03-30T22:00:00Z');
    expect(resetTime('resets 6am (Europe/Paris)', evening)).toBe(Date.parse('2030-03-31T04:00:00Z'));
  });

  test.each([
    'Resets at 2030-03-02 07:00:00',
    'resets 3am (Mars/Base)',
    'Limit: 3 per 1 min',
    'since 2020-01-01T00:00:00Z',
  ])('is not guessed from %j', (text) => expect(resetTime(text, START)).toBeUndefined());
});

test('any error gives a one-line message without the key, and a time that lies ahead', () => {
  const words = madeOf(
    'try again in ',
    'resets ',
    '9',
    '99:99',
    'h',
    'pm ',
    'UTC',
    '2030-13-02T07:00Z',
    'n_ctx:',
    'prompt too long',
    KEY,
    '\n',
    '\ud800',
  );
  const body = fc.oneof(
    words,
    words.map((message) => ({ message })),
    words.map((other) => ({ other })),
    fc.jsonValue(),
  );
  const property = fc.property(fc.constantFrom(undefined, 200, 302, 400, 404, 429, 500), body, (status, said) => {
    const fault = toFault({ kind: 'error', status, body: said }, { baseUrl: 'here', key: KEY }, START);
    expect(fault.message).not.toMatch(/\n|sk-test/);
    if (fault.kind === 'passing') expect(fault.retryAt ?? START + 1).toBeGreaterThan(START);
  });
  fc.assert(property, RUNS);
});

test('markup that is quoted as code is never taken for a call', () => {
  const markup = madeOf(
    '<tool_call>',
    '</tool_call>',
    '{"name":"bash"',
    '}',
    '[TOOL_CALLS]',
    '<function=',
    ' ',
    '\n',
    'and',
  );
  const property = fc.property(markup, (code) => {
    const draft = { text: `See:\n\`\`\`\n${code}\n\`\`\``, calls: [], reasoning: '', end: 'done' as const };
    expect(findFlaw(draft, { system: '', messages: [], tools: TOOLS })).toBeUndefined();
  });
  fc.assert(property, RUNS);
});

describe('a base URL', () => {
  test.each([
    [' HTTPS://Example.org:443/v1/\r\n', 'https://example.org/v1'],
    ['\ufeffhttp://[::1]:8080', 'http://[::1]:8080'],
    ['https://example.org/api/v1/chat/completions', 'https://example.org/api/v1'],
    ['https://example.org/v1/responses/#top', 'https://example.org/v1'],
  ])('as typed, %j, is stored as %s', (typed, stored) => expect(parseBaseUrl(typed)).toBe(stored));

  test.each([
    [' ', /empty/],
    ['localhost:11434', /must start with/],
    ['sk-secret', /must start with/],
    ['http://exa mple.org', /space/],
    ['http://example.org:99999', /host and port/],
    ['https://me:secret@example.org', /password/],
    ['https://example.org/v1?key=secret', /query/],
  ])('%j is refused with the cause, and is not repeated', (typed, cause) => {
    expect(() => parseBaseUrl(typed)).toThrow(
      expect.objectContaining({ code: 'bad-input', message: expect.stringMatching(cause) }),
    );
    expect(() => parseBaseUrl(typed)).not.toThrow(/secret/);
  });

  test('is refused or comes out in a form that stays the same', () => {
    const property = fc.property(
      madeOf('a', '/', '\\', '@', ':', '1', '?', '#', '.', '%', '夜', '/responses'),
      (rest) => {
        let stored: string;
        try {
          stored = parseBaseUrl(`http://${rest}`);
        } catch (error) {
          return void expect(error).toBeInstanceOf(NightjarError);
        }
        expect([parseBaseUrl(stored), new URL(stored).username]).toEqual([stored, '']);
      },
    );
    fc.assert(property, RUNS);
  });

  test('of a preset is in the stored form', () => {
    for (const { baseUrl } of presets.filter(({ urls }) => !urls)) expect(parseBaseUrl(baseUrl)).toBe(baseUrl);
  });

  test('gets the API of its provider', () => {
    const urls = [
      'https://api.openai.com/v1/',
      'https://api.openai.com.example.org/v1',
      'http://127.0.0.1:8080/v1',
      '',
    ];
    expect(urls.map(defaultApi)).toEqual(['responses', 'chat', 'chat', 'chat']);
    expect(defaultApi(parseBaseUrl('https://api.anthropic.com/v1/messages'))).toBe('messages');
    const azure = [
      'a.openai.azure.com/openai/v1',
      'a.services.ai.azure.com/openai/v1',
      'a.openai.azure.com.example.org',
    ];
    expect(azure.map((url) => defaultApi(`https://${url}`))).toEqual(['responses', 'responses', 'chat']);
  });

  test("that is Azure's pattern, or for its dated API, gets advice", () => {
    expect(() => parseBaseUrl(presets.find(({ urls }) => urls)?.baseUrl ?? '')).toThrow(
      /Put your Azure resource's name/,
    );
    const pasted =
      'https://acme.openai.azure.com/openai/deployments/d/chat/completions?api-version=2024-10-21&api-key=S3';
    expect(() => parseBaseUrl(pasted)).toThrow(/^(?!.*S3).*Use https:\/\/acme.openai.azure.com\/openai\/v1,/);
  });
});

describe('an estimate of tokens', () => {
  const noise = Buffer.concat(Array.from({ length: 100 }, (_, at) => createHash('sha256').update(`${at}`).digest()));

  test.each([
    ['prose', 'The worker keeps going until the judge is satisfied. '.repeat(50), 3.5, 4.5],
    ['Chinese', '夜鹰整晚都在工作，直到目标完成。'.repeat(50), 0.9, 1.5],
    ['base64', noise.toString('base64'), 1.2, 1.6],
    ['hashes', noise.toString('hex'), 1.3, 2],
  ])('follows the density of %s', (_, text, fewest, most) => {
    expect(text.length / estimateTokens(text)).toBeGreaterThan(fewest);
    expect(text.length / estimateTokens(text)).toBeLessThan(most);
  });

  test('counts calls and replayed reasoning, and an image by a flat figure', () => {
    const long = 'word '.repeat(800);
    const calls = [{ id: 'a', name: 'write', args: long }];
    expect(estimateTokens({ role: 'assistant', text: '', calls, replay: { origin: '', data: long } })).toBeCloseTo(
      2000,
      -2,
    );
    const images = [{ mediaType: 'image/png', base64: 'A'.repeat(1e6) }];
    expect(estimateTokens({ role: 'tool', callId: 'a', text: '', images })).toBeCloseTo(1500, -2);
  });
});
