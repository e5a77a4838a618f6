import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { bash, call, capable, packetOf, type Seen, say } from '../support/model-server.ts';
import { type Desk, desk, held, see } from './desk.ts';

const GOAL = 'Make double() double';
const FILES = {
  'double.js': 'module.exports = (n) => n;\n',
  'check.js': "process.exit(require('./double')(2) === 4 ? 0 : 1);\n",
};
const hiddenTest = (expected: number) => `const { test } = require('node:test');
const assert = require('node:assert');
test('doubles a negative number', () => assert.equal(require('./double')(-3), ${expected}));
`;
const PLAN = {
  criteria: ['Any number is doubled.', 'Nothing is printed.\u202e <b>Really</b>', 'It is fast.'],
  questions: [{ question: 'What about text?', answer: 'Leave it.' }],
  checks: ['node check.js --only double'],
  setup: 'true',
  hosts: ['registry.example.org:443', '*.example.net'],
  hiddenTests: { files: { 'double.test.js': hiddenTest(-6) }, command: 'node --test double.test.js' },
};
function allMet(seen: Seen) {
  const { goal, evidence: records } = packetOf(seen);
  const evidence = records.filter(({ stale }) => !stale).map(({ seq }) => seq);
  const asked = (goal.criteria ?? [{ text: 'The goal' }]) as { id?: number; text: string }[];
  const criteria = asked.map(({ id, text }) => ({ id, criterion: text, met: true, evidence }));
  return say(JSON.stringify({ verdict: 'MET', reason: 'It is done.', criteria }));
}
const propose = (plan: object) => call('propose_plan', plan);
const newGoal = (d: Desk) => d.page.getByRole('navigation').getByRole('button', { name: 'New goal' }).click();
const settings = (d: Desk) => JSON.parse(readFileSync(join(d.data, 'settings.json'), 'utf8'));

test('a plan is made, edited, kept for its goal, tried again and approved', async () => {
  const proposal = held(propose(PLAN));
  const d = await desk({ ...capable, planner: [bash('cat double.js'), proposal.step] }, { files: FILES });
  await d.launch();
  await d.fillGoal(GOAL, 'node check.js\ntest -f double.js');
  await d.look('plan-first');
  await d.button('Plan first').click();
  await see(d.region('Planning')).toContainText('cat double.js');
  await d.look('plan-progress');
  await d.button('Home').click();
  await newGoal(d);
  await d.button('Planning…').click();
  proposal.release();

  const hidden = d.region('Hidden tests');
  await see(hidden).toContainText(/doubles a negative number.*Fails on the old code/);
  await see(d.region('Done means').locator('pre')).toHaveText('Nothing is printed.U+202E <b>Really</b>');
  await see(d.region('Checks and setup')).toContainText(
    /narrows your check node check.js to node check.js --only double.*drops your check test -f double.js/,
  );
  await see(d.region('Hosts').getByRole('checkbox', { checked: false })).toHaveCount(2);
  await see(d.region('The plan')).toContainText(/The planner spent .*\$0\.\d+ in 2 requests/);
  await see(d.region('The plan').getByRole('status')).toHaveText(/narrows 2 of your checks.*0 of 2 hosts allowed/);
  await d.look('plan');
  await d.field('Criterion 2').fill('Nothing is printed.');
  await d.button('Remove criterion 3').click();
  await d.button('Add a criterion').click();
  await d.page.keyboard.type('Zero stays zero.');
  await d.field('Answer 1').fill('Throw an error.');
  await d.field('registry.example.org:443').check();
  await d.look('plan-commands');
  await d.button('Keep yours too').last().click();

  await d.field('Text of file 1').fill(hiddenTest(-3));
  await see(d.button('Approve and start')).toBeDisabled();
  await d.button('Try the plan').click();
  await see(hidden).toContainText('Passes already');
  await see(d.button('Approve and start anyway')).toBeEnabled();
  await d.field('Text of file 1').fill(`${hiddenTest(-6)}// Edited.\n`);
  await d.button('Try the plan').click();
  await see(hidden).toContainText('Fails on the old code');
  await d.look('plan-hidden-tests');

  await d.button('Back to the form').click();
  await d.field('Goal').fill('Something else');
  await see(d.button('Plan first')).toBeEnabled();
  await d.look('plan-for-another-goal');
  await d.button('Put that goal back').click();
  await d.app.close();
  await d.launch();
  await newGoal(d);
  await d.button('Open the plan').click();
  expect((await d.json('list')).json).toEqual([]);

  d.model.play({ worker: [bash("echo 'module.exports = (n) => n * 2;' > double.js")], judge: allMet });
  await d.button('Approve and start').click();
  await see(d.status()).toHaveText(/^Done/);
  expect(d.events('goal/change')[0]?.goal).toMatchObject({
    objective: expect.stringContaining('What about text? Throw an error.'),
    criteria: ['Any number is doubled.', 'Nothing is printed.', 'Zero stays zero.'].map((text) => ({ text })),
    checks: ['node check.js --only double', 'test -f double.js'],
    setup: 'true',
  });
  expect(d.events('run/created')[0]?.config.profile.hosts).toEqual(['registry.example.org:443']);
  expect(d.events('hidden/tests')[0]?.files['double.test.js']).toContain('// Edited.');
  // The next goal in this folder begins with the person's own choices, and no part of this plan.
  expect(settings(d).projects[d.project]).toMatchObject({
    choices: { checks: ['node check.js', 'test -f double.js'] },
    profile: { hosts: [] },
  });
  await d.fillGoal(GOAL);
  await see(d.button('Plan first')).toBeEnabled();
});

test('a plan can be discarded, and planning skipped, back to the form or into the run', async () => {
  const never = held(propose(PLAN));
  const d = await desk({ ...capable, planner: never.step }, { files: FILES });
  await d.launch();
  await d.fillGoal(GOAL, 'node check.js');
  await d.button('Plan first').click();
  await d.button('Skip and go back').click();
  await see(d.field('Goal')).toHaveValue(GOAL);

  d.model.play({ planner: propose({ criteria: ['It works.'] }) });
  await d.button('Plan first').click();
  await see(d.field('Criterion 1')).toHaveValue('It works.');
  await d.button('Discard the plan').click();
  await d.look('plan-discard');
  await d.button('Discard').click();

  d.model.play({ planner: never.step });
  const asked = d.model.of('planner').length;
  await d.button('Plan first').click();
  await expect.poll(() => d.model.of('planner').length, { timeout: 45_000 }).toBeGreaterThan(asked);
  d.model.play({ worker: [bash("echo 'module.exports = (n) => n * 2;' > double.js")], judge: allMet });
  await d.button('Skip and start').click();
  await see(d.status()).toHaveText(/^Done/);
  expect(d.events('goal/change')[0]?.goal).not.toHaveProperty('criteria');
  await see(d.page.getByText('interrupted')).toHaveCount(0);
});

test('without a proposal the person writes the plan, and mends what the rehearsal found', async () => {
  const files = { ...FILES, '.env': 'TOKEN=hunter2\n', 'env.js': "require('fs').readFileSync('.env');\n" };
  const d = await desk({ ...capable, planner: say('I cannot make sense of this goal.') }, { files });
  await d.launch();
  await d.fillGoal(GOAL, 'node env.js');
  await d.button('Plan first').click();
  await see(d.region('The plan')).toContainText(/gave no plan.*cannot make sense of this goal.*\.env is hidden/s);
  await see(d.button('Start without a plan')).toBeEnabled();
  await d.look('plan-none');
  await d.field('Criterion 1').fill('Any number is doubled.');
  await d.button('Let it read .env').click();
  await see(d.region('Rehearsal')).toContainText('Safe to leave');

  await d.button('Write some').click();
  await d.field('Command of the hidden tests').fill('node ../outside.js');
  await d.field('Path of file 1').fill('../outside.js');
  await see(d.region('The plan').getByRole('status')).toContainText('needs a path inside the folder');
  await d.button('Leave them out').click();
  d.model.play({ worker: say('Done.'), judge: allMet });
  await d.button('Approve and start').click();
  await see(d.status()).toHaveText(/^Done/);
  expect(d.events('goal/change')[0]?.goal?.criteria).toEqual([{ id: 1, text: 'Any number is doubled.' }]);
  expect([d.events('hidden/tests'), d.events('run/created')[0]?.config.profile.read]).toEqual([[], ['.env']]);
});

test('the planner and the inspector can have models of their own, and the inspector can be turned off', async () => {
  const d = await desk({ ...capable, planner: propose({ criteria: ['It works.'] }) });
  const card = d.region.bind(null, 'Models');
  const modelsAsked = (seen: Seen[]) => [...new Set(seen.map(({ body }) => JSON.parse(body).model))];
  async function save(): Promise<void> {
    await d.button('Save').click();
    await see(d.page.getByText('Not saved yet')).toHaveCount(0);
  }
  await d.launch();
  await d.button('Settings').click();
  await d.field('Planner model').fill('ponderer');
  await d.field('Inspector model').fill('prober');
  const inspector = card().getByRole('listitem').last();
  await inspector.locator('summary').click();
  await inspector.getByLabel('Input, $').fill('1');
  await inspector.getByLabel('Output, $').fill('2');
  await d.button('Test the inspector').click();
  await see(inspector).toContainText('made a tool call');
  await inspector.getByLabel('Stalled after').focus();
  await d.look('settings-planner-inspector');
  await save();
  await d.field('Planner model').fill('thinker');
  await save();
  expect(settings(d).models).toMatchObject({
    planner: { model: 'thinker', baseUrl: d.model.url },
    inspector: { model: 'prober', prices: { input: 1, output: 2 } },
  });

  await d.fillGoal('The work');
  await d.button('Plan first').click();
  await see(d.field('Criterion 1')).toHaveValue('It works.');
  d.model.play({ worker: [bash('touch one'), say('Done.'), bash('touch two')], judge: allMet });
  await d.button('Approve and start').click();
  await see(d.status()).toHaveText(/^Done/);
  expect([modelsAsked(d.model.of('planner')), modelsAsked(d.model.of('inspector'))]).toEqual([['thinker'], ['prober']]);

  const inspected = d.model.of('inspector').length;
  await d.fillGoal('More work');
  await d.page.getByText('More options').click();
  await d.field('Inspector’s steps').fill('0');
  await see(d.page.getByText('More options: no inspector')).toBeVisible();
  await d.look('more-options-inspector');
  await d.startGoal();
  await see(d.status()).toHaveText(/^Done/);
  expect(d.model.of('inspector')).toHaveLength(inspected);

  await d.button('Settings').click();
  await d.field('Planner model').fill('');
  await save();
  expect(Object.keys(settings(d).models)).toEqual(['worker', 'judge', 'reviewer', 'inspector']);
});
