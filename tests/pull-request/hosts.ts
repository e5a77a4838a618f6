import { chmodSync, existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { atHome, type Machine, writeFiles } from '../support/cli.ts';
import { type Answer, met, type Seen, say } from '../support/model-server.ts';

/** From `--help` of gh 2.102.0 and glab 1.91.0. All but `--yes` and `--help` take a value. */
const FLAGS = {
  'pr list': '--repo --head --base --state --json',
  'pr create': '--repo --head --base --title --body-file --attach --help',
  'pr edit': '--repo --base --title --body-file --attach --help',
  'mr list': '--repo --source-branch --target-branch --output',
  'mr create': '--repo --head --source-branch --target-branch --title --description --yes',
  'mr update': '--repo --target-branch --title --description --yes',
};

/** It refuses an unknown flag and a second request, and fails or hangs while a file says so. */
const standIn = (root: string) => `#!${process.execPath}
const fs = require('node:fs');
const at = (name) => ${JSON.stringify(root)} + '/' + name;
const [group, verb, ...args] = process.argv.slice(2);
const call = { command: group + ' ' + verb };
const fail = (why) => { console.error(why); process.exit(1); };
if (verb === 'edit' || verb === 'update') call.number = args[0] === '--help' ? undefined : args.shift();
while (args.length) {
  const flag = args.shift();
  if (!${JSON.stringify(FLAGS)}[call.command].split(' ').includes(flag)) fail('unknown flag: ' + flag);
  if (flag === '--help') { console.log('--attach file'); process.exit(0); }
  call[flag.slice(2)] = flag === '--yes' || args.shift();
}
if (call.attach) fs.statSync(call.attach);
call.body = call['body-file'] ? fs.readFileSync(call['body-file'], 'utf8') : call.description;
if (fs.existsSync(at('signed-out'))) fail('Please log in.');
const url = 'https://host.test/pull/7';
const isOpen = fs.existsSync(at('open'));
const stranger = { number: 3, iid: 3, isCrossRepository: true, source_project_id: 2, target_project_id: 1 };
if (verb === 'list') console.log(JSON.stringify([stranger, ...(isOpen ? [{ number: 7, iid: 7, url, web_url: url }] : [])]));
else if (verb === 'create' && isOpen) fail('One is open already.');
else {
  fs.writeFileSync(at('open'), '');
  fs.appendFileSync(at('calls'), JSON.stringify(call) + '\\n');
  console.log(url);
}
`;

export function install(m: Machine, name: 'gh' | 'glab') {
  writeFiles(m.root, { [`bin/${name}`]: standIn(m.root) });
  chmodSync(join(m.root, 'bin', name), 0o755);
}

/** Makes the project a repository whose `origin` has this address, and is pushed to a bare repository beside it. */
export function withRemote(m: Machine, url: string) {
  const bare = join(m.root, 'remote.git');
  atHome(
    m,
    `mkdir -p ${m.root}/bin; git init -q --bare ${bare}; git init -q -b main; git config user.name P; git config user.email p@example.test
    git add -A; git commit -qm 'feat(sum): begin'; git remote add origin ${url}; git config url.${bare}.insteadOf ${url}
    git push -qu origin main`,
  );
  m.env.PATH = `${m.root}/bin:${m.env.PATH}`;
  const file = join(m.root, 'calls');
  return {
    bare,
    there: (args: string) => atHome(m, `git --git-dir ${bare} ${args}`),
    calls: (): Record<string, string>[] =>
      (existsSync(file) ? readFileSync(file, 'utf8').split('\n').slice(0, -1) : []).map((line) => JSON.parse(line)),
  };
}

/** A MET that comes with a commit message. */
export const describing =
  (commit: unknown) =>
  (seen: Seen): Answer =>
    say(JSON.stringify({ ...JSON.parse((met(seen) as { text: string }).text), commit }));
