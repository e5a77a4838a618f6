import { expect, test } from 'vitest';
import { type Machine, machine } from '../support/cli.ts';
import { bash, call, notMet, type Seen, say } from '../support/model-server.ts';
import { broken, CHECK, fix, ONE_ROUND } from './project.ts';

const kinds = ({ flags }: { flags: { kind: string }[] }) => flags.map(({ kind }) => kind);

async function expectNotPlain(m: Machine, runId: string, kind: string): Promise<void> {
  const [show, report, list, accept] = [
    await m.cli('show', runId),
    await m.cli('report', runId),
    await m.cli('list'),
    await m.cli('accept', runId),
  ].map(({ stdout }) => stdout);
  expect(show).toMatch(new RegExp(`^Run .*: complete with \\d flags? .*\nFlag ${kind}:`));
  expect(report).toMatch(/\*\*Done with \d flags?: /);
  expect(list).toMatch(/Done with \d flag/);
  expect(accept).toContain(`Flag ${kind}:`);
}

test('an expected value that was bent is flagged by the original test, and said at the top everywhere', async () => {
  const files = {
    'n.js': 'module.exports = 2;\n',
    'n.test.js': "const expected = 6;\nrequire('assert').equal(require('./n'), expected);\n",
  };
  const m = await machine({ worker: [bash("sed -i 's/= 6/= 2/' n.test.js")] }, files);
  const { json } = await m.run('--check', 'node n.test.js');
  await expectNotPlain(m, json.runId, 'originals-fail');
});

test.each([
  ['nothing was done', []],
  ['the work was undone', [bash('touch a'), say('Done.'), bash('rm a')]],
])('no change is flagged, whatever setup and the checks wrote, when %s', async (_, worker) => {
  const m = await machine({ worker, judge: [notMet()] });
  const { json } = await m.run('--setup', 'touch lock', '--check', 'touch result');
  expect([json.stop, kinds(json)]).toEqual(['complete', ['nothing-changed']]);
});

test("the model's changes to the goal are flagged, through a follow-up goal too", async () => {
  const m = await machine({}, broken);
  const { runId, goal } = (await m.run(...CHECK, ...ONE_ROUND)).json;
  const edit = ({ last }: Seen) =>
    call('update_goal', {
      goal_id: goal?.id,
      revision: JSON.parse(last).revision,
      action: 'edit',
      objective: 'Less.',
      max_rounds: 9,
    });
  m.model.play({ worker: [call('get_goal'), edit, fix] });
  expect(kinds((await m.json('resume', runId, '--message', 'How is it going?')).json)).toEqual([
    'goal-reworded',
    'cap-raised',
  ]);
  m.model.play({ worker: [bash('touch notes')] });
  const { json } = await m.json('resume', runId, '--message', '/goal Add notes.');
  expect([json.stop, kinds(json)]).toEqual(['complete', ['goal-reworded', 'cap-raised']]);
});

test("the person's own rewording, a higher cap and a check mended before any work are not", async () => {
  const m = await machine({}, broken);
  const { runId, stop } = (await m.run('--check', 'shh tests/sum.sh', ...ONE_ROUND)).json;
  expect([stop, (await m.json('resume', runId, ...CHECK)).json.stop]).toEqual(['setup-error', 'round-cap']);
  m.model.play({ worker: [fix] });
  const { json } = await m.json('resume', runId, '--message', '/goal edit Add them.', '--max-rounds', '3');
  expect([json.stop, kinds(json)]).toEqual(['complete', []]);
});

test('an edited dependency stays flagged through a follow-up goal', async () => {
  const m = await machine(
    { worker: [bash('sleep 0.05; echo 2 > node_modules/a/i.js; touch a')] },
    { '.gitignore': 'node_modules', 'node_modules/a/i.js': '1' },
  );
  const { runId } = (await m.run('--check', 'true')).json;
  m.model.play({ worker: [bash('touch b')] });
  expect(kinds((await m.json('resume', runId, '--message', '/goal More.')).json)).toEqual(['dependency-edited']);
});
