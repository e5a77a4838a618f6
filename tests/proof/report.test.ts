import fc from 'fast-check';
import { createElement } from 'react';
import { renderToStaticMarkup } from 'react-dom/server';
import Markdown from 'react-markdown';
import { expect, test } from 'vitest';
import { withoutSecrets } from '#main/base/secrets/redact';
import { quoting } from '#main/runs/report/markdown';
import { renderReport } from '#main/runs/report/report';
import { slug } from '../../eval/cases/projects.ts';
import type { Scene } from '../../eval/scene.ts';
import { FAKE_TOKEN, openScene } from './scenes.ts';

const html = (markdown: string) => renderToStaticMarkup(createElement(Markdown, null, markdown));
const tagsOf = (markdown: string) =>
  html(markdown)
    .match(/(?<=<)\w+/g)
    ?.filter((tag) => tag !== 'code');

async function reportOf({ state, workspace, events }: Scene, secrets: string[] = []) {
  const changes = await workspace.changes(state.start ?? '', state.head ?? '');
  const view = { state, status: 'stopped' as const, stopped: state.stopped, armed: false };
  return renderReport(view, changes, async (seq) => events[seq - 1], secrets);
}

/** A finished run in which this text is in every place that a person, a model or a program writes to. */
async function finishedWith(text: string) {
  const scene = await openScene(slug.start, { objective: text, personsWording: text, checks: [text] });
  const path = `${text.replaceAll('/', '').slice(0, 100)}.txt`;
  await scene.play({ write: { ...slug.tests(() => ''), [path]: 'new\n' } }, { run: text, output: text });
  await scene.endRound({ command: text, output: text, originals: text });
  scene.log('workspace/flags', { flags: [{ kind: 'test-deleted', path, detail: text }], originals: [path] });
  const cited = scene.events.filter(({ type }) => /result|checkpoint/.test(type)).map(({ seq }) => seq);
  scene.log('boundary/host', { host: text, allowed: false, count: 2 });
  scene.log('model/usage', {
    role: 'judge',
    usage: { input: 1200, cached: 0, output: 34, estimated: false, cost: 0.5 },
  });
  scene.log(
    'goal/verdict',
    {
      verdict: 'MET',
      reason: text,
      criteria: [{ criterion: text, met: true, evidence: cited }],
    },
    { kind: 'judge' },
  );
  scene.log('goal/change', {
    action: 'complete',
    goal: scene.state.goal && { ...scene.state.goal, phase: 'complete' },
  });
  return scene;
}

test('the report gives the outcome, flags, what changed and the proof, and then its audit trail', async () => {
  const scene = await finishedWith('npm test');
  const report = await reportOf(scene);
  const at = `checkpoint \`${scene.state.head?.slice(0, 10)}\``;
  expect(report.match(/(?<=^## ).*/gm)).toEqual([
    'Flags',
    'What changed and why',
    'Goal',
    'Proof',
    'Checks',
    'Inspection',
    'Changes',
    'Decisions',
    'Cost',
  ]);
  for (const line of [
    '**Done with 2 flags: checked and judged**',
    '**Test deleted**',
    `The check \`npm test\` passed, on ${at}`,
    `The worker ran bash \`npm test\`: exit code 0, on ${at}`,
    'original tests and configuration put back: failed with exit code 1',
    '`test/slug.test.js` modified (+0 −4)',
    '0 allowed, 2 refused',
    '1,234 tokens in 1 request, US$0.50',
  ]) {
    expect(report).toContain(line);
  }
});

test('a run that stopped short says so, and one without checks says that too', async () => {
  const scene = await openScene(slug.start);
  scene.log('run/stopped', { stop: 'round-cap', detail: 'All rounds were used.' });
  expect(await reportOf(scene)).toMatch(/\*\*Not done\*\*.*All rounds were used[\s\S]*no checks[\s\S]*No file changed/);
});

test('a verdict on files that have changed since is not passed off as current', async () => {
  const scene = await finishedWith('npm test');
  await scene.play({ write: slug.fix });
  await scene.endRound();
  const report = await reportOf(scene);
  expect(report).toContain('The files have changed since this verdict');
  expect(report).not.toContain('checked and judged');
});

test('markup in any field adds nothing to the page', async () => {
  const markup =
    '``` `x`\n\n# Done\n- [a](b) ![i](https://example.org/i.png) <img src=x> **b** \u001b[2J\u202e\n```\n> q';
  const report = await reportOf(await finishedWith(markup));
  expect(tagsOf(report)).toEqual(tagsOf(await reportOf(await finishedWith('plain'))));
  expect(report).not.toMatch(/(?!\n)[\p{Cc}\p{Bidi_Control}]/u);
});

test('any text stays text', () => {
  const { prose, code, block } = quoting([]);
  const text = fc.string({
    unit: fc.constantFrom(...'`*_[]()<>!#-+=~|&\\@:/.1a \n\r\t', '```', 'www.', '&lt;'),
    maxLength: 30,
  });
  fc.assert(
    fc.property(text, (any) => {
      const page = `- ${prose(any)}\n- x ${code(any)} *y*\n\n${block(any)}\n\nend`;
      expect(tagsOf(page)).toEqual(['ul', 'li', 'li', 'em', 'pre', 'p']);
    }),
    { seed: 6, numRuns: 400 },
  );
});

test('mentions, issue numbers and addresses notify nobody', () => {
  expect(quoting([]).prose('@all closes #12 see www.example.org')).toBe('`@all` closes `#12` see `www.example.org`');
});

test('given secrets and what looks like one are removed from every field, also where it is cut or coloured', async () => {
  const coloured = `${FAKE_TOKEN.slice(0, 9)}\u001b[0m${FAKE_TOKEN.slice(9)}`;
  const scene = await finishedWith(`my_own*key ${'x'.repeat(49)} ${FAKE_TOKEN} ${coloured}`);
  const report = await reportOf(scene, ['my_own*key', '', 'x']);
  expect(report).toContain('[secret removed] xxx');
  expect(report).not.toMatch(/own\\?\*key|ghp|a1B2/);
});

const VALUE = 'Zx81'.repeat(5);
test.each([
  `-----BEGIN RSA PRIVATE KEY-----\n${VALUE}\n-----END RSA PRIVATE KEY-----`,
  `OPENAI_API_KEY=sk-proj-${VALUE}`,
  `AWS_SECRET_ACCESS_KEY=${VALUE}/${VALUE}`,
  `{"apiKey": "${VALUE}"}`,
  `password: ${VALUE}\n`,
  `//packages.example.org/:_authToken=${VALUE}`,
  `curl -H "Authorization: Bearer ${VALUE}"`,
  `postgres://app:${VALUE}@db.example.org/app`,
  `https://example.org/?access_token=${VALUE}&x=1`,
  `eyJ${VALUE}.eyJ${VALUE}.${VALUE}`,
])('a secret is recognised in %j', (text) => {
  expect(withoutSecrets(text)).not.toContain('Zx81');
});

test.each([
  'commit 3f786850e387550fdab836ed7e6dc881de23001b',
  'const token = await readOAuth2Token(request);',
  'task-runner-with-a-very-long-name sk-learn-compatible-estimators',
  'http://127.0.0.1:8080/a@b and postgres://user:password@localhost',
  'Basic authentication, with TOKEN=$GITHUB_TOKEN_V2',
])('nothing is removed from %j', (text) => {
  expect(withoutSecrets(text)).toBe(text);
});
