import { expect, test } from 'vitest';
import { postOutcome } from '#main/alerts/webhook';
import { listen } from '../e2e/projects.ts';

const outcome = {
  runId: 'r',
  project: '<!channel> 项目',
  stop: 'complete',
  status: 'Done',
  rounds: 2,
  tokens: 9,
  cost: null,
};

test.each([
  ['ntfy', 'Nightjar: Done in <!channel> 项目'],
  ['slack', '{"text":"Nightjar: Done in &lt;!channel&gt; 项目","mrkdwn":false}'],
  ['json', JSON.stringify({ version: 1, text: 'Nightjar: Done in <!channel> 项目', ...outcome })],
] as const)("in %s, a folder's name stays text", async (format, expected) => {
  let body = '';
  const host = await listen('127.0.0.1', async (request, response) => {
    body = Buffer.concat(await request.toArray()).toString();
    response.end();
  });
  await postOutcome({ url: `http://${host}/topic`, format }, outcome);
  expect(body).toBe(expected);
});

test.each([404, 307])('an answer of %i is a failure, and no redirect is followed', async (status) => {
  let requests = 0;
  const host = await listen('127.0.0.1', (_request, response) =>
    response.writeHead(status, { location: `/${++requests}` }).end(),
  );
  await expect(postOutcome({ url: `http://${host}/`, format: 'json' }, outcome)).rejects.toThrow();
  expect(requests).toBe(1);
});

test('a user name and password in the address are sent as basic authentication', async () => {
  let given: string | undefined;
  const host = await listen('127.0.0.1', ({ headers }, response) => {
    given = headers.authorization;
    response.end();
  });
  await postOutcome({ url: `http://owl:p%40ss@${host}/topic`, format: 'ntfy' }, outcome);
  expect(given).toBe(`Basic ${btoa('owl:p@ss')}`);
});
