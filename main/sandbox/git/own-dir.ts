// Commands get a git directory of the run's own: a copy of the person's, which borrows its objects.
// It lasts for the run, so that a stash outlives a stop. The host never runs git on it, and nothing of it comes back.
import { mkdirSync, renameSync, rmSync, type Stats, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { entriesIn, isDirect, isWithin, lstat, makeFolder, smallText, toGuest } from '../../base/files/paths.ts';
import { bytesUnder, removeTree } from '../../base/files/raw-files.ts';
import { type RawPath, textOf } from '../../base/files/raw-paths.ts';
import { copyTree, survey } from '../../workspace/copy/copy.ts';
import { readEntries, writeEntries } from '../boundary/state-file.ts';
import { GITS_OWN } from '../rules/git.ts';
import { scrubbedGitConfig } from '../rules/scrub.ts';
import type { BoundarySpec } from '../types.ts';
import type { Repository } from './repositories.ts';

/** The folder of a run's sandbox that holds them. */
export const GIT_FOLDER = 'git';

/** Stores of contents, the git directories of submodules, and what nothing reads. */
const NOT_COPIED = /^(worktrees\/[^/]+\/)?((lfs\/|annex\/)?objects|modules)$|\.(lock|sample)$/;
/** Filters and hook managers keep a little in a git directory. Editors keep whole indexes there. */
const MAX_OTHERS_BYTES = 16_000_000;
/** What only the run has, and so takes along when the person's repository has moved on. */
const KEPT = ['git/objects', 'git/refs/stash', 'git/logs/refs/stash', 'git/modules', 'submodules'];
/** Of all the run's git: the submodules that it checked out, which setup will not do again, and the way to them. */
const OUTLIVES_REWIND = /^[^/]+(\/[^/]+(\/git|\/(git\/modules|submodules)(\/.*)?)?)?$/s;

/** The index has the inodes of the original files. There is no key to sign with, and nothing may outlive a command. */
const SETTINGS = `
[core]
	checkStat = minimal
	trustctime = false
	fsmonitor = false
[commit]
	gpgSign = false
[tag]
	gpgSign = false
[gc]
	auto = 0
[maintenance]
	auto = false
`;

/** Commands may have left links anywhere in `dir`. None of them is running. */
async function clearFor(dir: string, name: string): Promise<string> {
  const path = join(dir, name);
  makeFolder(dir, dirname(path));
  await (lstat(path)?.isDirectory() ? removeTree(path) : rmSync(path, { force: true }));
  return path;
}

const put = async (dir: string, name: string, text: string) =>
  writeFileSync(await clearFor(dir, name), text, { flag: 'wx' });

const copyAll = async (from: string, to: string, includes: (path: RawPath, stats: Stats) => boolean) =>
  copyTree(from, to, await survey(from, includes));

async function copyPersons({ onDisk, part }: Repository, dir: string, isClosed: (name: string) => boolean) {
  const tooLarge = new Set<string>();
  for (const { name } of entriesIn(onDisk)) {
    const isOthers = !GITS_OWN.test(name) && !isClosed(name);
    if (isOthers && (await bytesUnder(join(onDisk, name))) > MAX_OTHERS_BYTES) tooLarge.add(name);
  }
  const isOtherWorktree = (name: string) => name.startsWith('worktrees/') && !(part && isWithin(name, toGuest(part)));
  await copyAll(onDisk, dir, (path) => {
    const name = textOf(path);
    return !(NOT_COPIED.test(name) || tooLarge.has(name) || isOtherWorktree(name) || isClosed(name));
  });
  for (const name of new Set(['config', 'config.worktree', join(part, 'config.worktree')])) {
    if (!lstat(join(dir, name))) continue;
    // The work tree is wherever the `.git` is.
    const text = scrubbedGitConfig(smallText(join(onDisk, name)) ?? '').replace(/^\s*worktree\s*=.*$/gim, '');
    await put(dir, name, text + SETTINGS);
  }
}

/** It changes when the person commits, or checks something else out. */
function tipOf({ onDisk, part }: Repository): string {
  const head = smallText(join(onDisk, part, 'HEAD')) ?? '';
  const loose = smallText(join(onDisk, /^ref: (.*)/.exec(head)?.[1] ?? 'HEAD'));
  const tables = ['', part].map((folder) => smallText(join(onDisk, folder, 'reftable/tables.list')));
  return JSON.stringify([head, loose ?? lstat(join(onDisk, 'packed-refs'))?.mtimeMs, tables]);
}

interface Making {
  /** A folder of the run's for this repository. */
  home: string;
  /** Where commands find the person's objects. */
  lender: string;
  /** Whether the sandbox hides this name in the person's git directory. */
  isClosed(name: string): boolean;
  /** Hidden files, which look untracked and which git could not add. */
  unlisted: string[];
}

/**
 * Gives the worker's git directory, or that of setup and the checks, which the worker cannot reach. The worker's begins
 * as a copy of the other, so that it has what setup did. Beside each is a folder for the submodules that it checks out.
 */
export async function ownGitDir(spec: BoundarySpec, repository: Repository, making: Making) {
  const { profile, workspace } = spec;
  const recordOf = (use: BoundarySpec['home']) => join(making.home, `${use}.json`);
  const dir = join(making.home, spec.home);
  const now: Record<string, string> = {
    tip: workspace.root === workspace.origin ? tipOf(repository) : 'copy',
    ...Object.fromEntries(profile.hide.map((path) => [path, 'hidden'])),
    ...Object.fromEntries([...profile.read, ...profile.write].map((path) => [path, 'open'])),
  };
  /** What it stored under an earlier profile may be a file that is hidden now. */
  const isAllowed = (then: Record<string, string>) =>
    Object.keys({ ...then, ...now }).every(
      (path) => then[path] === now[path] || (now[path] !== 'hidden' && then[path] !== 'open'),
    );
  const isCurrent = (use: BoundarySpec['home']) => {
    const then = readEntries(recordOf(use));
    return then.tip === now.tip && isAllowed(then) && isDirect(join(making.home, use, 'git/HEAD'));
  };

  if (!isCurrent(spec.home)) {
    const draft = `${dir}.draft`;
    await removeTree(draft);
    mkdirSync(draft, { recursive: true });
    // The other's index names objects that only the other has.
    if (isCurrent('clean') && !lstat(join(dir, 'git/objects'))) {
      await copyAll(join(making.home, 'clean'), draft, () => true);
    } else {
      await copyPersons(repository, join(draft, 'git'), making.isClosed);
      for (const name of isAllowed(readEntries(recordOf(spec.home))) ? KEPT : [])
        if (isDirect(join(dir, name))) renameSync(join(dir, name), await clearFor(draft, name));
    }
    rmSync(recordOf(spec.home), { force: true });
    await removeTree(dir);
    renameSync(draft, dir);
  }
  writeEntries(recordOf(spec.home), now);

  const gitDir = join(dir, 'git');
  makeFolder(making.home, join(gitDir, 'objects/pack'));
  await put(gitDir, 'objects/info/alternates', `${making.lender}\n`);
  await exclude(gitDir, making.unlisted);
  return { gitDir, submodules: join(dir, 'submodules') };
}

/** For a rewind or a fork: the run's git begins afresh in `to`, which may be where it is now. */
export async function restartGit(from: string, to: string): Promise<void> {
  const [old, draft] = [join(from, GIT_FOLDER), join(to, `${GIT_FOLDER}.draft`)];
  if (!lstat(old)) return;
  await removeTree(draft);
  mkdirSync(to, { recursive: true, mode: 0o700 });
  await copyAll(old, draft, (path) => OUTLIVES_REWIND.test(path));
  await removeTree(join(to, GIT_FOLDER));
  renameSync(draft, join(to, GIT_FOLDER));
}

async function exclude(dir: string, paths: string[]): Promise<void> {
  const file = join(dir, 'info/exclude');
  const lines = ((isDirect(file) && smallText(file)) || '').split('\n');
  const patterns = paths.map((path) => `/${path.replace(/[\\*?[ ]/g, '\\$&')}`);
  const added = patterns.filter((pattern) => !lines.includes(pattern));
  if (added.length > 0) await put(dir, 'info/exclude', `${[...lines, ...added].join('\n')}\n`);
}
