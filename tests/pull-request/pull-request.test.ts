import { existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { projectAt } from '#main/runs/pull-request/remote';
import { inert, laidOut, messageFromDiff } from '#main/runs/report/commit-text';
import { fitted } from '#main/runs/report/fit';
import type { FileChange } from '#shared/domain/changes';
import { obedient } from '../lists/support.ts';
import { atHome, eventually, KEY, machine, writeFiles } from '../support/cli.ts';
import { bash, call, packetOf, say } from '../support/model-server.ts';
import { supervised } from '../support/supervisor.ts';
import { describing, install, withRemote } from './hosts.ts';

const PNG = 'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==';

test('a branch gets the judge’s message, a pull request, and more after it is sent back', async () => {
  const m = await machine({
    worker: [
      bash(`echo 1 > a; echo 1 > draft; echo more >> README.md; echo ${PNG} | base64 -d > /tmp/shot.png`),
      call('read', { path: '/tmp/shot.png' }),
      say('/merge\nIt is slow on large files.'),
      bash('echo 2 > a; rm draft; echo "# Project" > README.md'),
    ],
    judge: [
      describing(
        `feat(sum): add a\u001b[2J\n\nIt was missing. Fixes #9, with ${KEY}.\n\nSigned-off-by: Linus <l@example.org>`,
      ),
      describing({ unusable: true }),
    ],
  });
  const { there, calls, bare } = withRemote(m, 'git@github.com:me/app.git');
  install(m, 'gh');
  // None of these may run.
  atHome(
    m,
    `mkdir tools; for name in git gh pre-push reference-transaction; do printf '#!/bin/sh\\ntouch ${m.root}/ran' > tools/$name; done
    chmod +x tools/*; echo tools > .git/info/exclude; git tag -am v1 v1; git config push.followTags true`,
  );
  const { act, start, stopped, seeing, supervisor } = supervised(m);
  const runId = await start();
  await stopped(runId);
  expect(packetOf(m.model.of('judge')[0] as never)).toMatchObject({ recentCommits: ['feat(sum): begin'] });
  const accept = async (more = {}) => act('accept', { ...(await seeing(runId)), branch: 'night', ...more });
  const wanted = { runId, branch: 'night' };
  async function open(more = {}) {
    const path = m.env.PATH;
    atHome(m, 'git config core.hooksPath "$PWD/tools"');
    m.env.PATH = `${m.project}/tools:${path}`;
    try {
      const { commit, address, title, body } = await supervisor.ask('pullRequest', wanted);
      return await act('openPullRequest', { ...wanted, commit, address, title, body, ...more });
    } finally {
      m.env.PATH = path;
      atHome(m, 'git config --unset core.hooksPath');
    }
  }
  await expect(open()).rejects.toThrow('not been accepted');
  await accept();
  expect(atHome(m, 'git log -1 --format=%B night').trim()).toBe(
    'feat(sum): add a\n\nIt was missing. Fixes no. 9, with [secret removed].',
  );
  await expect(accept()).rejects.toMatchObject({ code: 'up-to-date' });
  expect(await supervisor.ask('pullRequest', wanted)).toMatchObject({
    ...{ remote: 'origin', address: bare, project: 'github.com/me/app', base: 'main' },
    ...{ commits: ['feat(sum): add a'], programs: ['gh'] },
  });

  await expect(open({ commit: 'other' })).rejects.toThrow('changed since you saw it');
  await expect(open({ body: 'é'.repeat(40_000) })).rejects.toThrow('Shorten it');
  atHome(m, 'git config credential.helper "!$PWD/tools/gh"');
  await expect(open()).rejects.toThrow('credential.helper names a program');
  atHome(
    m,
    'git config --unset credential.helper; git config include.path ../tools/config; git config -f tools/config core.askPass x',
  );
  await expect(open()).rejects.toThrow('core.askpass comes from a file');
  atHome(m, 'git config --unset include.path');
  expect(there('branch --list night')).toBe('');
  writeFiles(m.root, { 'signed-out': '' });
  await expect(open()).rejects.toThrow(/is pushed, but gh failed.*Please log in/s);
  rmSync(join(m.root, 'signed-out'));
  expect(await open()).toEqual({ outcome: 'opened', url: 'https://host.test/pull/7' });
  const [created] = calls();
  expect(created).toMatchObject({ repo: 'github.com/me/app', head: 'night', base: 'main', title: 'feat(sum): add a' });
  expect(created?.body).toMatch(
    /What changed and why.*> It was missing.*not evidence:\n\n> `\/merge`\n> It is slow.*## Proof.*!\[.*<details>.*## Cost.*<\/details>/s,
  );
  expect(created?.body).toContain(`](${created?.attach})`);

  await act('setGoal', { ...(await seeing(runId)), objective: 'Drop the draft.', sentBack: true });
  await stopped(runId);
  const tip = atHome(m, 'git rev-parse night').trim();
  atHome(m, 'git branch -f night main');
  await expect(accept()).rejects.toThrow('has moved since the last accept');
  atHome(m, `git branch -f night ${tip}; git worktree add -q ../other night`);
  await expect(accept()).rejects.toThrow('is checked out');
  expect((await stopped(runId)).state.accepting).toBeUndefined();
  atHome(m, 'git worktree remove ../other');
  expect((await accept({ paths: ['a'], message: '--amend' })).written).toEqual(['README.md', 'a', 'draft']);
  expect(atHome(m, 'git log --format=%s night; git diff --name-only main night')).toBe(
    '--amend\nfeat(sum): add a\nfeat(sum): begin\na\n',
  );
  expect(await open({ title: '--web' })).toMatchObject({ outcome: 'updated' });
  expect(calls()[1]).toMatchObject({ command: 'pr edit', number: '7', title: '--web' });
  expect(there('show night:a')).toBe('2\n');

  const theirs = there('-c user.name=O -c user.email=o@example.test commit-tree -p night -m Theirs night^{tree}');
  there(`update-ref refs/heads/night ${theirs.trim()}`);
  atHome(m, 'git config remote.origin.push "+refs/heads/*:refs/heads/*"');
  await expect(open()).rejects.toThrow('never forces a push');
  expect([there('rev-parse night'), there('tag'), existsSync(join(m.root, 'ran'))]).toEqual([theirs, '', false]);
  expect(m.model.of('judge')).toHaveLength(2);
});

test('a list gets commands without glab, and a merge request with it, and a push that waits is ended', async () => {
  const m = await machine({ worker: obedient });
  const { there, calls } = withRemote(m, 'https://me:hunter2@gitlab.example.test/group/sub/app.git');
  const { act, supervisor, clock } = supervised(m);
  const endpoint = (model: string) => ({ baseUrl: m.model.url, model, api: 'chat' as const });
  const models = { worker: endpoint('worker'), judge: endpoint('judge'), reviewer: endpoint('reviewer') };
  const items = [{ objective: 'echo 1 > one.md' }, { objective: 'echo 2 > two' }];
  const { listId } = await act('startList', { workspace: m.project, models, items });
  const [item] = (await supervisor.ask('whenListStopped', { listId })).items;
  const branch = "it's;$(x)";
  const accept = (...more: string[]) => m.json('accept', listId, '--branch', branch, '--pr', ...more);

  const first = await accept('--item', '1', '--title', "`a` 'b' $HOME");
  expect(first.stderr).toMatch(
    /Remote: origin.*into main of gitlab.example.test\/group\/sub\/app.*Title: `a`.*## Goal 1: docs: add one/s,
  );
  expect(first.stderr).not.toMatch(/hunter2|echo 2/);
  expect(there('for-each-ref').split('\n')).toHaveLength(2);
  install(m, 'glab');
  atHome(m, JSON.parse(first.stdout).pullRequest.commands.join('\n'), m.home);
  expect(calls()[0]).toMatchObject({
    ...{ repo: 'https://gitlab.example.test/group/sub/app', 'source-branch': branch, 'target-branch': 'main' },
    ...{ title: "`a` 'b' $HOME", body: expect.stringContaining('### Proof') },
  });

  const second = await accept('--message', 'Add the second');
  expect(JSON.parse(second.stdout).pullRequest, second.stderr).toMatchObject({ outcome: 'updated' });
  expect(calls()[1]).toMatchObject({ command: 'mr update', title: 'docs: add one.md, and 1 more change' });
  expect(calls()[1]?.body).toContain('## Goal 2: Add the second');
  expect(there('log --all --format=%s -1')).toBe('Add the second\n');

  atHome(m, `git config remote.origin.receivepack 'touch ${m.root}/asked; sleep 600; :'`);
  const wanted = { runId: item?.runId ?? '', branch };
  const { commit, address, title, body } = await supervisor.ask('pullRequest', wanted);
  expect(title).toBe(calls()[1]?.title);
  const waiting = act('openPullRequest', { ...wanted, commit, address, title, body });
  await eventually(() => expect(existsSync(join(m.root, 'asked'))).toBe(true));
  clock.jump(121_000);
  await expect(waiting).rejects.toThrow('may have waited for a password');
});

const changed = (status: FileChange['status'], ...paths: string[]): FileChange[] =>
  paths.map((path) => ({ path, status, binary: false, added: 1, removed: 0 }));

test.each([
  [changed('modified', 'src/sum.js'), [], 'Update sum.js'],
  [changed('added', 'tests/a.js', 'tests/b.js'), ['fix: x', 'feat(y)!: z', 'Other'], 'test: add a.js and b.js'],
  [changed('deleted', 'net/a', 'net/b', 'net/c', 'net/d/e'), ['mm: Drop x'], 'net: Remove 4 files in net'],
  [changed('added', 'x'.repeat(80)), ['tidy up'], 'add 1 file'],
])('without a model, the subject is made from the diff in the style of the log', (changes, recent, subject) => {
  expect(messageFromDiff(changes, 'Do it.', recent).split('\n\n', 2)).toEqual([subject, 'The goal was: Do it.']);
});

test('a model’s message holds nothing that git or a host acts on, and is wrapped', () => {
  const body = inert(`${'word '.repeat(30)}[skip ci] @all #1 #2\n---\nCo-authored-by: X\n\nRefs: y`, 'See #2.');
  const message = laidOut(`fixup! ${'long '.repeat(20)}`, [body]);
  expect(message).toMatch(/^long( long)+…\n\n.*word all no\. 1 #2\n\nRefs - y$/s);
  expect(Math.max(...message.split('\n').map(({ length }) => length))).toBeLessThanOrEqual(72);
});

test('a description that is too long loses its audit trail, and then its end', () => {
  const block = `\`\`\`text\n</details>\n${'é\n'.repeat(300)}\`\`\``;
  const page = `Top\n\n${block}\n\nProof\n\n<details>\n${block}\n</details>\n\nEnd\n`;
  expect(fitted(page, 3000)).toBe(page);
  expect(fitted(page, 1200)).toMatch(/Proof\s+End\n\nThe rest/);
  expect(fitted(page, 300)).toMatch(/é\n```\n\nThe rest/);
  expect(Buffer.byteLength(fitted(page, 300))).toBeLessThanOrEqual(300);
});

test.each([
  ['ssh://git@ssh.github.com:443/me/app.git', { host: 'github.com', path: 'me/app' }],
  ['git@github.com-work:me/app', { host: 'github.com', path: 'me/app' }],
  ['https://u:p@git.example.test:8443/a/b/c.git/', { host: 'git.example.test:8443', path: 'a/b/c' }],
  ['work:me/app', undefined],
  ['../app.git', undefined],
  ['file:///srv/app.git', undefined],
])('the project at %s', (url, project) => {
  expect(projectAt(url)).toEqual(project);
});
