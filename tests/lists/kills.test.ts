import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { atHome, eventually, machine, writeFiles } from '../support/cli.ts';
import { bash, met, say } from '../support/model-server.ts';
import { goalOf, INIT } from './support.ts';

const FULL = process.env.NIGHT === 'full';
const [ITEMS, KILLS] = FULL ? [30, 60] : [3, 5];
const usage = { prompt_tokens: 1000, completion_tokens: 0 };
/** An item takes three requests, so the cap falls within the last. */
const CAP = (3 * ITEMS - 2) * 1000;

test('kill -9 at seeded moments of a list repeats nothing and loses nothing, and its cap holds', {
  timeout: 600_000,
}, async () => {
  const m = await machine({
    // A command whose outcome is unknown is done again only if it left nothing.
    worker(seen) {
      const [goal, results] = [goalOf(seen), seen.messages.filter(({ role }) => role === 'tool')];
      if (results.at(-1)?.content?.includes('written')) return { ...say('Done.'), usage };
      return {
        ...bash(`${results.length > 0 ? `grep -qx ${goal} all || ` : ''}echo ${goal} >> all; echo written`),
        usage,
      };
    },
    judge: (seen) => ({ ...met(seen), usage }),
  });
  atHome(m, INIT);
  const goals = Array.from({ length: ITEMS }, (_, at) => `item${at}`);
  writeFiles(m.home, { 'list.md': goals.map((goal) => `- ${goal}\n  - check: grep -qx ${goal} all\n`).join('') });
  const flags = ['--workspace', m.project, '--model', 'worker', '--judge-model', 'judge', '--inspect-steps', '0'];
  const lists = join(m.data, 'lists');
  let going = m.start('run', ...flags, '--list', 'list.md', '--max-tokens', String(CAP));
  await eventually(() => expect(existsSync(join(m.data, 'runs'))).toBe(true));
  const [listId = ''] = readdirSync(lists);

  for (const delay of fc.sample(fc.noBias(fc.nat(700)), { seed: 5, numRuns: KILLS })) {
    await setTimeout(delay);
    going.child.kill('SIGKILL');
    await going.done;
    going = m.start('resume', listId, '--json');
    await eventually(() => expect(existsSync(join(lists, listId, 'lock')) || going.child.exitCode !== null).toBe(true));
    await Promise.race([going.done, new Promise((resolve) => going.child.stderr.once('readable', resolve))]);
  }
  const capped = await going.done;
  expect([capped.code, capped.json.stop, Math.floor(capped.json.usage.tokens / 1000) * 1000], capped.stderr).toEqual([
    4,
    'token-cap',
    CAP,
  ]);

  const ended = await m.json('resume', listId, '--max-tokens', '10000000');
  expect(ended.code, ended.stderr).toBe(0);
  expect(m.runIds()).toHaveLength(ITEMS);
  expect((await m.cli('accept', listId, '--branch', 'night')).code).toBe(0);
  expect(atHome(m, 'git show night:all; git rev-list --count main..night')).toBe(`${[...goals, ITEMS].join('\n')}\n`);
});
