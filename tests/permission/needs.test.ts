import { once } from 'node:events';
import { mkdirSync, mkdtempSync, realpathSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import fc from 'fast-check';
import { afterAll, describe, expect, it, onTestFinished } from 'vitest';
import { narrowNeeds } from '#main/permission/needs';
import type { Needs } from '#shared/domain/boundary';
import { defaultProfile, type Profile } from '#shared/domain/profile';

const base = realpathSync(mkdtempSync(join(tmpdir(), 'nj-')));
afterAll(() => rmSync(base, { recursive: true }));
const home = join(base, "home 夜's");
const origin = join(home, 'project');
const dataDir = join(home, 'apps/nightjar');
const root = join(dataDir, 'runs/1/work');
const at = (path: string) => join(home, path);

const files = ['.ssh/id', 'dotfiles/zshrc', 'notes/deep/a.txt', 'code/other/.git/config', 'project/.env'].map(at);
for (const file of [...files, join(root, '.git/config')]) {
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(file, 'dummy');
}
symlinkSync('dotfiles/zshrc', at('.zshrc'));
symlinkSync(at('.ssh/id'), join(origin, '.env.local'));
const links = {
  keys: '../.ssh',
  deep: at('notes/deep'),
  dangling: at('.aws/new'),
  later: '../notes/new.txt',
  loop: 'loop',
};
for (const [name, target] of Object.entries(links)) symlinkSync(target, join(root, name));

const narrow = (needs: Needs, profile: Partial<Profile> = {}) =>
  narrowNeeds(needs, {
    profile: { ...defaultProfile(), ...profile },
    workspace: { origin, root },
    dataDir,
    env: { HOME: home, SSH_AUTH_SOCK: join(base, 'agent/socket') },
  });
const asks = (needs: Needs, personOnly = false) => ({ kind: 'ask', needs, personOnly });

describe('needs', () => {
  it('are sorted, spelled one way, and hold nothing twice', () => {
    const needs = {
      hosts: ['B.test', 'https://a.test/x', 'b.test.:443'],
      read: ['~/notes/deep/a.txt', '../notes/', '~/out/a'],
      write: ['$HOME/out', '~/out/./b'],
    };
    expect(narrow(needs)).toEqual(
      asks({ hosts: ['a.test:443', 'b.test:443'], read: [at('notes')], write: [at('out')] }),
    );
  });

  it('leave out what the profile allows', () => {
    const profile = { hosts: ['*.a.test'], services: [5432], read: ['~/notes'] };
    const needs = {
      hosts: ['x.a.test:80', 'localhost:5432'],
      read: ['deep/a.txt', '.git/config'],
      write: ['.', join(root, 'new')],
    };
    expect(narrow(needs, profile)).toEqual({ kind: 'within-profile' });
    expect(narrow({ write: ['deep/a.txt'] }, profile)).toEqual(asks({ write: [at('notes/deep/a.txt')] }));
  });

  it.each([
    ['later', 'notes/new.txt'],
    ['deep/../new/file', 'notes/new/file'],
    ['absent/../deep/b', 'notes/deep/b'],
  ])('follow %s through the private copy to %s', (path, real) => {
    expect(narrow({ write: [path] })).toEqual(asks({ write: [at(real)] }));
  });

  it('are for a person alone when they name a private address or a hidden file', () => {
    expect(narrow({ hosts: ['localhost:80'] })).toEqual(asks({ hosts: ['127.0.0.1:80'] }, true));
    expect(narrow({ hosts: ['0xa.1:80'] })).toEqual(asks({ hosts: ['10.0.0.1:80'] }, true));
    expect(narrow({ read: ['.env'] })).toEqual(asks({ read: [join(origin, '.env')] }, true));
    expect(narrow({ read: ['~/notes'] }, { hide: ['~/notes/deep'] })).toEqual(asks({ read: [at('notes')] }, true));
  });

  it.each<Needs>([
    ...['', 'a\0b', '~/notes/*', '~other/a', 'loop', 'x'.repeat(2000)].map((path) => ({ read: [path] })),
    { hosts: ['not a host'] },
    { hosts: Array.from({ length: 33 }, (_, index) => `h${index}.test`) },
  ])('are invalid in case %#', (needs) => expect(narrow(needs).kind).toBe('invalid'));

  it('narrow to themselves, and never to a credential store', () => {
    const part = fc.constantFrom('..', '.', 'keys', 'deep', 'later', 'dangling', '.ssh', 'notes', 'project', 'new');
    const check = (parts: string[]) => {
      const result = narrow({ write: [parts.join('/')] });
      if (result.kind !== 'ask') return;
      expect(narrow(result.needs)).toEqual(result);
      expect(result.needs.write?.[0]?.replace(home, '~')).not.toMatch(/^~(\/\.ssh|\/\.aws|$)/);
    };
    fc.assert(fc.property(fc.array(part, { minLength: 1, maxLength: 4 }), check), { seed: 1, numRuns: 200 });
  });
});

describe('a hard deny', () => {
  it.each([
    ['credential store', ['~/.ssh/id', '~/.SSH', 'keys/id', 'dangling', '~/.config', '.env.local']],
    ["Nightjar's data", ['~/apps/nightjar/settings.json', '~/apps']],
    ['socket', [join(base, 'agent'), '~/.docker/other']],
    ["git's hooks", ['~/.gitconfig', '~/code/other/.git/hooks/new', '~/code/other/.GIT/config']],
    ['start-up file', ['~/.bashrc', '~/.zshrc', '~/dotfiles']],
    ['too wide', ['/', '~', '..', base]],
  ])('covers %s', (reason, paths) => {
    for (const needs of paths.flatMap((path) => [{ read: [path] }, { write: ['~/notes', path] }])) {
      expect([needs, narrow(needs)]).toEqual([needs, { kind: 'hard-deny', reason: expect.stringContaining(reason) }]);
    }
  });

  it('lets a repository be read, but not written with its hooks', () => {
    expect(narrow({ read: ['~/code'], write: ['~/code/other/a.txt'] }).kind).toBe('ask');
    for (const path of ['~/code', '.git', '.git/commondir']) expect(narrow({ write: [path] }).kind).toBe('hard-deny');
  });

  it('covers any socket, and a folder that holds one', async () => {
    mkdirSync(join(base, 'tool'));
    const server = createServer().listen(join(base, 'tool/s'));
    onTestFinished(() => void server.close());
    await once(server, 'listening');
    for (const path of ['tool', 'tool/s']) expect(narrow({ read: [join(base, path)] }).kind).toBe('hard-deny');
  });

  it.each(['*', '*:443', '*.a.test', '169.254.1.1:80', '[::ffff:a9fe:101]:80', '0:80', 'localhost:2375'])(
    'covers %s',
    (host) => {
      expect(narrow({ hosts: [host] }).kind).toBe('hard-deny');
    },
  );
});
