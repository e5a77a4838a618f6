import { mkdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { systemPrompt } from '#main/engine/native/prompt';
import { findRules } from '#main/engine/rules/find';
import type { BoundaryReport } from '#shared/domain/boundary';
import { runStateSchema } from '#shared/log/state';
import { machine, writeFiles } from '../support/cli.ts';
import { bash, call, capable, notMet, type Seen, say } from '../support/model-server.ts';

const systemOf = (seen?: Seen) => seen?.messages[0]?.content ?? '';
const times = (seen: Seen | undefined, text: string) => (seen?.body ?? '').split(text).length - 1;

async function found(files: Record<string, string | Buffer>, folder = '') {
  const { project } = await machine({}, files);
  return findRules({ origin: project, root: project, mayRead: () => true }, folder, Object.keys(files));
}

test('rules come from the top down to the folder, and no text comes twice', async () => {
  const { always, nested, notices } = await found(
    {
      'AGENTS.md': 'top',
      'CLAUDE.md': 'top\r\n',
      '.claude/CLAUDE.md': 'tucked away',
      '.claude/rules/deep/style.md': 'style',
      '.claude/rules/api.md': '---\npaths: **/*.{ts,tsx}, lib\n---\napi',
      'CLAUDE.local.md': 'mine',
      'apps/AGENTS.md': 'overridden',
      'apps/AGENTS.override.md': 'override',
      'apps/web/AGENTS.md': 'web',
      'apps/web/CLAUDE.md': 'web, for Claude',
      'apps/cli/AGENTS.md': 'cli',
      'apps/cli/CLAUDE.md': 'top',
      'node_modules/dep/AGENTS.md': 'not ours',
    },
    'apps/web',
  );
  expect(always.map(({ text }) => text)).toEqual([
    'top',
    'tucked away',
    'style',
    'mine',
    'override',
    'web',
    'web, for Claude',
  ]);
  expect(nested).toEqual([
    { file: '.claude/rules/api.md', folder: '', globs: ['**/*.{ts,tsx}', 'lib'], text: 'api' },
    { file: 'apps/cli/AGENTS.md', folder: 'apps/cli', text: 'cli' },
  ]);
  expect(notices).toEqual([]);
});

test('imports start at the importing file, skip code, and end at a cycle or the fifth hop', async () => {
  const chain = Object.fromEntries([1, 2, 3, 4, 5, 6].map((n) => [`hop/${n}.md`, `@${n + 1}.md`]));
  const { always, notices } = await found({
    'CLAUDE.md': [
      'See @docs/a.md, (@docs/my\\ __notes__.md) and @hop/1.md. Ask @ann or ann@no.md about @types/node. @docs/gone.md',
      'Not `see @no.md` <!-- @no.md -->',
      '~~~\n@no.md\n~~~',
      '    @no.md',
    ].join('\n\n'),
    'docs/a.md': '@b.md#part',
    'docs/b.md': '@../CLAUDE.md @a.md',
    'docs/my __notes__.md': 'notes',
    'no.md': 'no',
    ...chain,
  });
  expect(always.map(({ file }) => file).sort()).toEqual([
    ...['CLAUDE.md', 'docs/a.md', 'docs/b.md', 'docs/my __notes__.md'],
    ...Object.keys(chain).slice(0, 5),
  ]);
  expect(notices).toEqual([
    expect.stringContaining('docs/gone.md, which CLAUDE.md imports, as it does not exist'),
    expect.stringContaining('hop/6.md, which hop/5.md imports, as it is more than 5 imports deep'),
  ]);
});

const SKILL = '---\nname: déploy\ndescription: >\n  Ships\n  it.\n---\nSteps.\n';
test.each<[string, (text: string) => Buffer]>([
  ['a BOM and CRLF', (text) => Buffer.from(`\uFEFF${text.replaceAll('\n', '\r\n')}`)],
  ['UTF-16 LE', (text) => Buffer.from(`\uFEFF${text}`, 'utf16le')],
  ['UTF-16 BE', (text) => Buffer.from(`\uFEFF${text}`, 'utf16le').swap16()],
])('files with %s read as clean ones do', async (_, saved) => {
  const { always } = await found({
    'AGENTS.md': saved('Café\n@a.md\n'),
    'a.md': saved('a'),
    '.agents/skills/x/SKILL.md': saved(SKILL),
  });
  expect(always).toEqual([
    { file: 'AGENTS.md', text: 'Café\n@a.md' },
    { file: 'a.md', text: 'a' },
    { file: '.agents/skills/x/SKILL.md', skill: 'déploy', text: 'Ships it.' },
  ]);
});

test('what is hidden, secret, outside, too large or not text never reaches the model, and brings a notice', async () => {
  const m = await machine(capable, {
    'AGENTS.md':
      '@.env @private/plan.md @innocent.md @~/notes.md @../notes.md @.git/description @big.md @logo.png @id_rsa',
    '.env': 'LEAK=1',
    id_rsa: 'LEAK',
    'private/plan.md': 'LEAK',
    '.git/description': 'LEAK',
    'big.md': 'LEAK'.repeat(300_000),
    'logo.png': Buffer.from('LEAK\0\x01'),
  });
  writeFiles(m.home, { 'notes.md': 'LEAK', 'skills/a/SKILL.md': 'LEAK' });
  symlinkSync('.env', join(m.project, 'innocent.md'));
  symlinkSync(join(m.home, 'notes.md'), join(m.project, 'CLAUDE.md'));
  const profile = m.profile({ hide: ['private'], read: ['id_rsa', '~/notes.md'] });
  const { warnings } = JSON.parse((await m.json('rehearse', ...m.flags(...profile))).stdout);
  const faults = warnings.flatMap(
    (text: string) => /project's ([^,]+),.* as it (.*)\./.exec(text)?.slice(1).join(' ') ?? [],
  );
  expect(faults).toEqual([
    '.env may hold secrets',
    'private/plan.md is hidden',
    'innocent.md may hold secrets',
    '~/notes.md leads out of the repository',
    '../notes.md leads out of the repository',
    '.git/description is hidden',
    'big.md is larger than 1 MB',
    'logo.png is not text in UTF-8 or UTF-16',
    'id_rsa may hold secrets',
    'CLAUDE.md leads out of the repository',
  ]);
  mkdirSync(join(m.project, '.claude'));
  symlinkSync(join(m.home, 'skills'), join(m.project, '.claude/skills'));
  m.model.play({ worker: say('Done.') });
  const { stderr } = await m.run('--in-place', '--max-rounds', '1', ...profile);
  expect(stderr).toContain("does not get the project's .claude/skills, as it leads out");
  expect(m.model.requests.map(({ body }) => body).join()).not.toContain('LEAK');
});

test('skills are offered once each, by name, description and path', async () => {
  const m = await machine(
    {},
    {
      '.agents/skills/deploy/SKILL.md': SKILL,
      '.codex/skills/team/notes/SKILL.md': '---\ndescription: Use when: notes are due\n---\nSteps.',
      '.claude/skills/mine/SKILL.md': '---\ndisable-model-invocation: true\n---\nOnly by hand.',
      'docs/rules.md': 'Behind a link.',
    },
  );
  symlinkSync('../../.agents/skills/deploy', join(m.project, '.claude/skills/deploy'));
  symlinkSync(join(m.project, 'docs/rules.md'), join(m.project, 'AGENTS.md'));
  await m.run('--max-rounds', '1');
  expect(systemOf(m.model.requests[0]).split('\n').slice(-6)).toEqual([
    "The project's AGENTS.md:",
    'Behind a link.',
    '',
    expect.stringContaining("The project's skills."),
    '- déploy (.agents/skills/deploy/SKILL.md): Ships it.',
    '- notes (.codex/skills/team/notes/SKILL.md): Use when: notes are due',
  ]);
});

const NESTED = {
  'api/AGENTS.md': 'API-RULE',
  'api/v1/a.txt': 'a',
  'my web/ui/CLAUDE.md': 'UI-RULE',
  'test/AGENTS.md': 'TEST-RULE',
  '.claude/rules/sql.md': '---\npaths:\n  - "**/*.sql"\n---\nSQL-RULE',
};

test('a nested rule comes when its folder is first touched, once for each context, as it was at the start', async () => {
  const read = call('read', { path: 'api/v1/a.txt' });
  const worker = [
    bash('sed -i s/API/FORGED/ */AGENTS.md; echo make test'),
    read,
    read,
    bash('cd "my web" && ls ui >../api/x.sql'),
    call('subagent', { task: 'Look.' }),
    say('Done.'),
    read,
  ];
  const m = await machine({ worker, subagent: [read], judge: notMet() }, NESTED);
  await m.run('--mode', 'fresh', '--max-rounds', '2');
  const requests = m.model.of('worker');
  expect(requests.map((seen) => times(seen, 'API-RULE'))).toEqual([0, 0, 1, 1, 1, 1, 0, 1]);
  expect(['UI-RULE', 'SQL-RULE', 'TEST-RULE'].map((rule) => times(requests[4], rule))).toEqual([1, 1, 0]);
  expect(m.model.of('subagent').map((seen) => times(seen, 'API-RULE'))).toEqual([0, 1]);
  expect(new Set(requests.map(systemOf)).size).toBe(1);
});

test('a nested rule comes again after a compaction, but not after a restart, and not once it is hidden', async () => {
  const read = call('read', { path: 'api/v1/a.txt' });
  const m = await machine({ worker: [read], judge: notMet() }, NESTED);
  const { runId } = (await m.run('--max-rounds', '1', '--context-tokens', '8000')).json;
  const wordy = call('bash', { command: 'true' }, 'Thinking aloud. '.repeat(500));
  m.model.play({ worker: [read, bash('ls test'), wordy, wordy, wordy, read] });
  await m.json('resume', runId, '--max-rounds', '2', ...m.profile({ hide: ['test'] }));
  const requests = m.model.of('worker').slice(2);
  const counts = requests.map((seen) => times(seen, 'API-RULE'));
  expect([counts.slice(0, 3), counts.slice(-2)]).toEqual([
    [1, 1, 1],
    [0, 1],
  ]);
  expect(requests.map(({ body }) => body).join()).not.toContain('TEST-RULE');
});

test('a run that an earlier version began keeps its one file of rules', async () => {
  const m = await machine();
  await m.run('--max-rounds', '1');
  const times = { seq: 1, createdAt: 0, updatedAt: 0, deadline: 0 };
  const rules = { file: 'CLAUDE.md', text: 'Use tabs.' };
  const state = runStateSchema.parse({ ...m.events('run/created')[0], ...times, rules });
  const prompt = systemPrompt('model', state, m.events('boundary/report')[0] as BoundaryReport);
  expect(prompt).toMatch(/The project's CLAUDE.md:\nUse tabs.$/);
});
