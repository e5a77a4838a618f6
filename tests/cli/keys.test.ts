import { expect, test } from 'vitest';
import { keyFromEnvironment } from '#main/base/secrets/keys';
import { keyOf } from '#main/runs/lifecycle/keys';
import { KEY, machine, writeFiles } from '../support/cli.ts';
import { notMet } from '../support/model-server.ts';
import { supervised } from '../support/supervisor.ts';

const OPENAI = 'https://api.openai.com/v1';
const OWN = 'https://models.example.org/v1';
const env = { OPENAI_API_KEY: 'first', DEEPSEEK_API_KEY: 'second' };

test("a key in the environment goes only to its own provider's base URL", () => {
  const urls = [OPENAI, 'https://api.deepseek.com', OWN, 'http://api.openai.com/v1', `${OPENAI}.example.org`];
  expect(urls.map((url) => keyFromEnvironment(env, url))).toEqual(['first', 'second', undefined, undefined, undefined]);
});

test('an endpoint that a command line names gets OPENAI_API_KEY only if it has no key of its own', () => {
  const urls = [OPENAI, 'https://api.deepseek.com', 'https://api.anthropic.com/v1', OWN];
  expect(urls.map((url) => keyFromEnvironment(env, url, url))).toEqual(['first', 'second', 'first', 'first']);
});

test('OPENAI_BASE_URL takes OPENAI_API_KEY away from OpenAI', () => {
  const redirected = { ...env, OPENAI_BASE_URL: `${OWN}/` };
  expect([OWN, OPENAI].map((url) => keyFromEnvironment(redirected, url))).toEqual(['first', undefined]);
});

async function oneRound(startedBy: 'app' | 'cli') {
  const m = await machine({ judge: notMet() });
  delete m.env.OPENAI_BASE_URL;
  const app = supervised(m);
  const runId =
    startedBy === 'app'
      ? await app.start({ maxRounds: 1 })
      : (await m.run('--base-url', m.model.url, '--max-rounds', '1')).json.runId;
  await app.stopped(runId);
  let rounds = 1;
  /** The keys that the endpoint is sent. */
  async function resume(...flags: string[]) {
    const from = m.model.requests.length;
    await m.cli('resume', runId, '--max-rounds', String(++rounds), ...flags);
    return [...new Set(m.model.requests.slice(from).map(({ authorization }) => authorization))];
  }
  return { m, resume };
}

test('a run that the app set up is sent OPENAI_API_KEY only once a command line has named its endpoint', async () => {
  const { m, resume } = await oneRound('app');
  expect(await resume()).toEqual([undefined]);
  expect(await resume('--base-url', m.model.url)).toEqual([`Bearer ${KEY}`]);
});

test('a run that the CLI started keeps its key, also in a folder that the app knows', async () => {
  const { m, resume } = await oneRound('cli');
  writeFiles(m.data, { 'settings.json': JSON.stringify({ projects: { [m.project]: {} } }) });
  expect(await resume()).toEqual([`Bearer ${KEY}`]);
});

test.each([
  [{}, OWN],
  [{ projects: { '/project': {} } }, null],
  [{ models: { worker: { baseUrl: OWN } } }, null],
])('a log that does not say who set its endpoint goes by what the app remembers: %j', (settings, givenFor) => {
  const host = {
    settings: { read: () => ({ projects: {}, ...settings }) },
    keyFor: (_: string, given: string | null) => given,
  };
  const run = { origin: '/project', config: { models: { worker: { baseUrl: OWN } } } };
  expect(keyOf(host as never, run as never, 'worker')).toBe(givenFor);
});

test.each([`${OWN}/chat/completions`, 'https://Models.example.org:443/v1'])(
  'OPENAI_BASE_URL may be written as %s, as for the CLI',
  (OPENAI_BASE_URL) => expect(keyFromEnvironment({ ...env, OPENAI_BASE_URL }, OWN)).toBe('first'),
);
