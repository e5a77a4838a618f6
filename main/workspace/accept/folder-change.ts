// Whether the person's folder is still what the run started from. New commits and edits are no such change.
import type { FolderChange } from '#shared/domain/changes';
import { statInside } from '../../base/files/raw-files.ts';
import { branchOf, describe, openRepository } from '../../base/git/repository.ts';
import { readTree } from '../../base/git/trees.ts';
import { type Context, repositoryTop } from '../context.ts';

const SAMPLED_FILES = 500;

const on = (branch: string | null) => (branch === null ? 'no branch' : `the branch ${branch}`);

async function repositoryChange(context: Context): Promise<string | undefined> {
  const { spec, start, untrusted } = context;
  if (!start.repository) return undefined;
  const { head, branch } = start.repository;
  const { git } = await openRepository(repositoryTop(context), untrusted);
  if (!(await describe(git))) return `${spec.origin} is no longer in a git repository.`;
  const now = await branchOf(git);
  if (branch !== undefined && branch !== now)
    return `The run started on ${on(branch)}, and ${spec.origin} is now on ${on(now)}.`;
  const isLost = head && (await git(['merge-base', '--is-ancestor', head, 'HEAD'], { exit: [0, 1, 128] })).code !== 0;
  if (!isLost) return undefined;
  return `The run started from commit ${head.slice(0, 10)}, which is not in the history that ${spec.origin} now has.`;
}

/** Judged by a sample of the files that the run has left alone or only edited. */
async function lacksMostFiles({ spec, store }: Context, from: string, to: string): Promise<boolean> {
  const [before, after] = await Promise.all([readTree(store.git, from), readTree(store.git, to)]);
  const kept = [...before.keys()].filter((path) => after.has(path));
  const step = Math.ceil(kept.length / SAMPLED_FILES);
  const sample = kept.filter((_, index) => index % step === 0);
  return sample.filter((path) => !statInside(spec.origin, path)).length > sample.length / 2;
}

export async function folderChange(context: Context, from: string, to: string): Promise<FolderChange | undefined> {
  const { origin } = context.spec;
  if (!statInside(origin, '')?.isDirectory()) return { missing: true, detail: `There is no folder at ${origin}.` };
  const detail =
    (await repositoryChange(context)) ??
    ((await lacksMostFiles(context, from, to)) && `${origin} lacks most of the files that the run started from.`);
  return detail ? { missing: false, detail } : undefined;
}
