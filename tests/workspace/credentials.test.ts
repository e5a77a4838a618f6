import fs from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { credentialsAndLinksIn } from '#main/workspace/copy/estimate';
import { commitAll as commitProject, git, ONE_ROUND } from '../proof/project.ts';
import { machine, writeFiles } from '../support/cli.ts';
import { bash, call, capable, say } from '../support/model-server.ts';
import { commitAll, project, put, signal } from './fixture.ts';

const credentialsIn = async (...args: Parameters<typeof credentialsAndLinksIn>) =>
  (await credentialsAndLinksIn(...args)).credentials;

const pem = (kind: string) => `-----BEGIN ${kind}-----\n${'CANARY'.repeat(8)}\n-----END ${kind}-----\n`;
const TOKEN = `ghp_${'CANARY1'.repeat(5)}`;

const CREDENTIALS = {
  '.npmrc': '//registry.example.org/:_authToken=CANARY\n',
  '.envrc': 'export A=CANARY\n',
  'prod.env': 'A=CANARY\n',
  'deploy/id_ed25519': 'CANARY',
  'certs/server.pem': pem('CERTIFICATE') + pem('RSA PRIVATE KEY'),
  'infra/terraform.tfstate.backup': 'CANARY',
  'infra/prod.auto.tfvars': 'CANARY',
  'project-1234.json': JSON.stringify({ type: 'service_account', private_key: pem('PRIVATE KEY') }),
  '.dev.vars': 'CANARY',
  'config/master.key': 'CANARY',
  '.streamlit/secrets.toml': 'CANARY',
  '.netrc': 'CANARY',
  '.pypirc': 'CANARY',
  '.git-credentials': 'CANARY',
  '.aws/credentials': 'CANARY',
  '.codex/auth.json': 'CANARY',
  'docker-compose.override.yml': 'CANARY',
  'android/release.keystore': 'CANARY\0',
  'config/database.yml': 'production:\r\n  password: CANARYword\r\n',
  'site/local_settings.py': 'SECRET_KEY = "CANARY0123456789"\n',
  'notes/密码.txt': `\uFEFFmy token: ${TOKEN}\n`,
  'secrets/db': 'CANARY',
  'token.txt': 'CANARY',
  'env.sh': 'export DB_PASSWORD=CANARYword\n',
  'wp-config.php': "define('DB_PASSWORD', 'CANARYword');\n",
  'build/config.yaml': 'STRIPE_KEY: CANARYword\n',
  'db-url': 'postgres://admin:CANARY@db.example.org/main\n',
};
const ignoring = (files: object) => ({
  '.gitignore': Object.keys(files)
    .map((path) => `/${path}\n`)
    .join(''),
});

describe('the search for credentials', () => {
  test('finds ignored files by their name or by what they hold', async () => {
    const { origin, specOf } = project();
    commitAll(origin, { ...CREDENTIALS, ...ignoring(CREDENTIALS) });
    expect((await credentialsIn(specOf(), signal)).sort()).toEqual(Object.keys(CREDENTIALS).sort());
  });

  test('finds them in a folder that is no repository, and behind a link', async () => {
    const files = { 'config.js': `token = "${TOKEN}"`, id_rsa: 'x', '.envrc': { link: 'shared' }, shared: 'x' };
    expect(await credentialsIn(project(files).specOf(), signal)).toEqual(['config.js', 'id_rsa', 'shared']);
  });

  test('leaves what git tracks, installed packages, builds, templates, public keys and source code', async () => {
    const { origin, specOf } = project();
    commitAll(origin, {
      'fixtures/server.pem': pem('PRIVATE KEY'),
      '.gitignore': 'node_modules\nenv\ndist\n*.local.*\n',
    });
    put(origin, {
      'node_modules/tls/test/key.pem': pem('PRIVATE KEY'),
      'env/pyvenv.cfg': '',
      'env/ssl/cert.key': 'x',
      'dist/app.js': `"${TOKEN}"`,
      'dist/en.json': '{"password": "Password"}',
      '.npmrc': 'registry=https://registry.example.org/\n//registry.example.org/:_authToken=$NPM_TOKEN\n',
      'ca.pem': pem('CERTIFICATE'),
      'id_rsa.pub': 'ssh-rsa AAAA',
      'secrets.example.toml': 'key = "fill me in"',
      'app.local.yml': 'password: $DB_PASSWORD\nport: 80\n',
      'lock.local.json':
        '{"jsonwebtoken": "^9.0.2", "mask_token": "[MASK]", "password": "Password", "secret": "Keep it safe"}',
      'locales/en/credentials.json': '{}',
      'src/secrets.js': '',
      'src/login.js': 'const password = "not-a-secret-123"',
      'tests/token.test.js': `"${TOKEN}"`,
    });
    expect(await credentialsIn(specOf(), signal)).toEqual([]);
  });
});

const READ_ALL = 'grep -ras CANARY . --exclude-dir=.git; git log -p; mv certs moved; cat moved/*';

test.each([[[]], [['--in-place']]])(
  'no credential reaches the model or the log, and each is named first %j',
  async (flags) => {
    const m = await machine(
      { worker: [bash(READ_ALL)] },
      { 'a.txt': 'a', 'config/master.key': 'CANARY, once committed' },
    );
    commitProject(m);
    git(m, 'rm', '-q', 'config/master.key');
    writeFiles(m.project, { ...CREDENTIALS, ...ignoring(CREDENTIALS) });
    commitProject(m);
    const { stderr, json } = await m.run('--check', `(${READ_ALL}) 2>&1 | cat; true`, ...flags, ...ONE_ROUND);
    expect(json.stop).toBe('complete');
    expect(stderr.slice(0, stderr.indexOf('Round 1'))).toMatch(/Hidden from the run.*\.aws\/credentials.* and 7 more/);
    const told = JSON.stringify([m.model.requests, m.log()]);
    expect(told.replaceAll('-ras CANARY', '')).not.toContain('CANARY');
  },
);

test('a credential is exposed by its name in the profile, or once by a grant that only the person can give', async () => {
  const read = call('read', { path: 'prod.env' });
  const asking = call('read', { path: 'prod.env', needs: { read: ['prod.env'] } });
  const m = await machine({ worker: [bash('cat id_rsa'), read, asking] }, { id_rsa: 'one', 'prod.env': 'two' });
  const { json } = await m.run(...m.profile({ read: ['id_rsa'] }), '--approvals', 'auto');
  expect(json).toMatchObject({ stop: 'parked', pending: [{ personOnly: true }] });
  await m.cli('approve', json.runId, '--resume');
  const texts = m.events('tool/result').map(({ text }) => text);
  expect(texts).toMatchObject([/^one/, /It is hidden/, /waits/, /two/].map((text) => expect.stringMatching(text)));
});

test('one that the person adds later stays out of the delivery, and in place out of a resumed run and a fork', async () => {
  const add = (folder: string) => writeFiles(folder, { 'late.tfvars': 'CANARY' });
  const m = await machine({
    worker() {
      add(m.project);
      return say('Done.');
    },
  });
  await m.run('--check', 'cat late.tfvars; true');
  fs.rmSync(join(m.project, 'late.tfvars'));
  m.model.play({ worker: [bash('echo mine > test.key')] });
  const { runId } = (await m.run('--in-place')).json;
  add(m.project);
  m.model.play({ worker: [bash('cat late.tfvars; cat test.key')] });
  await m.cli('resume', (await m.json('fork', runId)).json.runId, '--message', 'Look.');
  m.model.play({ worker: [bash('cat late.tfvars; cat test.key')] });
  await m.cli('resume', runId, '--message', 'Look.');
  expect(m.events('tool/result', runId).at(-1)?.text).toContain('mine');
  expect(JSON.stringify(m.model.requests)).not.toContain('CANARY');
});

describe('a hide rule that matches nothing', () => {
  test.each(['/customer-data', 'Customer-Data'])('stops the run if it was meant for the folder: %s', async (rule) => {
    const m = await machine({}, { 'customer-data/a.csv': 'a' });
    const { json } = await m.run(...m.profile({ hide: [rule] }));
    expect(json).toMatchObject({ stop: 'setup-error', detail: expect.stringContaining('write it as "customer-data"') });
    expect(m.model.requests).toEqual([]);
  });

  test('is named by a rehearsal, and by a run before its first round', async () => {
    const m = await machine(capable);
    const profile = m.profile({ hide: ['costumer-data', 'README.md'] });
    const said = /hides costumer-data, which matches nothing/;
    expect((await m.cli('rehearse', ...m.flags(...profile))).stdout).toMatch(said);
    m.model.play({ worker: [] });
    const { stderr } = await m.run(...profile);
    expect(stderr.split('Round 1')[0]).toMatch(said);
    expect(stderr).not.toContain('README.md');
  });
});
