// Where a branch would be pushed, and the push.
import { isAbsolute, join, resolve } from 'node:path';
import { NightjarError } from '#shared/base/errors';
import { listed } from '#shared/base/text';
import { isWithin } from '../../base/files/paths.ts';
import { type Programs, withoutUser } from './programs.ts';

const COMMITS_NAMED = 20;
/** The settings that name a program for a push to run. */
const RUNS =
  '^(core\\.(sshcommand|askpass|gitproxy)|credential\\.(.*\\.)?helper|remote\\..*\\.(receivepack|vcs)|gpg\\.(.*\\.)?program)$';

export interface Project {
  host: string;
  path: string;
}

/** Nothing for a folder, or for an SSH alias, which `gh` and `glab` look up themselves. */
export function projectAt(url: string): Project | undefined {
  const [, scheme, name = '', port = '', path = ''] =
    /^(\w[\w+]*):\/\/(?:[^/]*@)?([\w.-]+)(:\d+)?\/(.+)$/.exec(url) ??
    /^()(?:[^/]*@)?([\w.-]+)():(?!\/\/)(.+)$/.exec(url) ??
    [];
  const host = /^(?:ssh\.|altssh\.)?(git(?:hub|lab)\.com)(?:[-_]\w+)?$/i.exec(name)?.[1] ?? name;
  if (!host.includes('.')) return undefined;
  return { host: host + (scheme?.startsWith('http') ? port : ''), path: path.replace(/^\/+|(\.git)?\/*$/g, '') };
}

interface Wanted {
  top: string;
  gitDir: string;
  branch: string;
  /** The branch that was checked out at the start. */
  startedOn?: string | null;
  remote?: string;
}

export type Remote = Awaited<ReturnType<typeof remoteFor>>;

export async function remoteFor({ run, isTrusted }: Programs, { top, gitDir, branch, startedOn, ...wanted }: Wanted) {
  const lines = async (...args: string[]) => (await run('git', args)).stdout.split('\n').filter(Boolean);
  const setting = async (key: string) => (await lines('config', '--get', key))[0];
  const commitAt = async (ref: string) => (await lines('rev-parse', '--verify', '--quiet', `${ref}^{commit}`))[0];
  const commit = await commitAt(`refs/heads/${branch}`);
  if (!commit) throw new NightjarError('not-found', `The branch ${branch} is gone. Accept the work to a branch again.`);
  const remotes = await lines('remote');
  const known = (name?: string) => remotes.find((each) => each === name);
  if (wanted.remote !== undefined && !known(wanted.remote))
    throw new NightjarError(
      'bad-input',
      `There is no remote ${wanted.remote}. The repository has ${listed(remotes) || 'none'}.`,
    );
  const tracked = known(startedOn ? await setting(`branch.${startedOn}.remote`) : undefined);
  const chosen =
    wanted.remote ?? (await setting(`branch.${branch}.pushRemote`)) ?? (await setting('remote.pushDefault'));
  const name = known(chosen) ?? known('origin') ?? tracked ?? remotes[0];
  if (!name)
    throw new NightjarError('not-found', 'The repository has no remote. Add one with: git remote add origin URL');

  const projectOf = async (remote: string) =>
    [...(await lines('remote', 'get-url', '--', remote)), await setting(`remote.${remote}.url`)]
      .map((url) => projectAt(url ?? ''))
      .find(Boolean);
  const [source, upstream] = [await projectOf(name), tracked ? await projectOf(tracked) : undefined];
  // A fork's pull request goes to the project that the person's own branch follows.
  const isFork = !!source && upstream?.host === source.host && upstream.path !== source.path;
  const target = isFork ? tracked : name;
  const merge = startedOn && tracked === target ? await setting(`branch.${startedOn}.merge`) : undefined;
  const base = merge?.replace('refs/heads/', '') ?? startedOn;
  const hasBase = base && base !== branch && (await commitAt(`refs/remotes/${target}/${base}`));

  const isFolder = (url: string) => isAbsolute(url) || !/^[^/]*:/.test(url);
  const given = await lines('remote', 'get-url', '--push', '--all', '--', name);
  const urls = given.map((url) => (isFolder(url) && !url.startsWith('~') ? resolve(top, url) : url));
  const unpushed = [commit, '--not', `--remotes=${name}`, `--remotes=${target}`, '--'];
  const subjects = await lines('rev-list', `--max-count=${COMMITS_NAMED}`, '--format=%x00%s', ...unpushed);
  const hooks = await lines('config', '--name-only', '--get-regexp', '^hook\\..*\\.event$');
  const inert: [string, string][] = [
    ['core.hooksPath', '/dev/null'],
    ['core.fsmonitor', ''],
    ['protocol.ext.allow', 'never'],
    [`remote.${name}.mirror`, 'false'],
    ...hooks.map((key): [string, string] => [key.replace(/event$/, 'enabled'), 'false']),
  ];

  /** The run may have written a program in the folder, a file of settings there, or the hooks of a repository there. */
  async function whyUnsafe(): Promise<string | undefined> {
    if (!urls.every((url) => isTrusted(url.replace(/^file:\/\//, '')))) return `the remote ${name} is`;
    const fields = (await run('git', ['config', '--show-origin', '-z', '--get-regexp', RUNS])).stdout.split('\0');
    for (let at = 0; at + 1 < fields.length; at += 2) {
      const file = resolve(gitDir, fields[at]?.replace(/^file:/, '') ?? '');
      const [key, ...value] = fields[at + 1]?.split('\n') ?? [];
      if (!isTrusted(value.join('\n'))) return `the git setting ${withoutUser(key ?? '')} names a program`;
      if (![gitDir, join(top, '.git')].some((own) => isWithin(file, own)) && !isTrusted(file))
        return `the git setting ${withoutUser(key ?? '')} comes from a file`;
    }
    return undefined;
  }

  return {
    ...{ name, remotes, commit, source, isFork, inert },
    project: isFork ? upstream : source,
    base: hasBase ? base : undefined,
    address: withoutUser(urls.join(', ')),
    commits: subjects.flatMap((line) => (line.startsWith('\0') ? line.slice(1) : [])),
    commitCount: Number((await lines('rev-list', '--count', ...unpushed))[0]),
    /** Only this commit, to this branch, and never by force. */
    async push(): Promise<void> {
      const unsafe = await whyUnsafe();
      if (unsafe)
        throw new NightjarError(
          'illegal',
          `Nothing was pushed: ${unsafe} in the folder that the run's work goes to. Push the branch yourself.`,
        );
      const flags = ['--progress', '--no-verify', '--no-follow-tags', '--recurse-submodules=no'];
      // A relative address would be lost outside the repository's folder.
      for (const to of urls.some((url, at) => url !== given[at]) ? urls : [name]) {
        const { ok, why } = await run('git', ['push', ...flags, '--', to, `${commit}:refs/heads/${branch}`], inert);
        if (ok) continue;
        const isBehind = /\[rejected\]/.test(why);
        const cause = isBehind
          ? `: ${branch} has other commits there, and Nightjar never forces a push. Merge them, or accept to another branch`
          : '';
        throw new NightjarError('failed', `The push to ${name} failed${cause}.\n${why}`);
      }
    },
  };
}
