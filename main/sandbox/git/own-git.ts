// Puts the run's own git directories in the place of the person's.
import { writeFileSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { listed } from '#shared/base/text';
import { entriesIn, isDirect, isWithin, lstat, makeFolder, rebase, toGuest } from '../../base/files/paths.ts';
import { rawOf, textOf } from '../../base/files/raw-paths.ts';
import type { Shown } from '../history/history.ts';
import { hashOf } from '../history/object-store.ts';
import { allows, ruleFor } from '../rules/access.ts';
import { OWN, type Rule } from '../rules/types.ts';
import type { BoundarySpec } from '../types.ts';
import { GIT_FOLDER, ownGitDir } from './own-dir.ts';
import { type Repository, repositoriesOf } from './repositories.ts';
import { indexCommand, pathsOfWorkTree } from './staging.ts';

interface Setting {
  /** As commands would have them without a git directory of their own. */
  rules: Rule[];
  mounts: boolean;
  /** Where commands see the workspace's root. */
  top: string;
  /** The real path of the run's state folder. */
  state: string;
  /** A folder of this boundary's that commands can read. */
  lists: { source: string; path: string };
}

/** Where commands find what belongs to one repository, on a backend that mounts. */
const placeOf = ({ folder }: Repository) => `${OWN}/git/${hashOf(folder).slice(0, 8)}`;

function mountsFor(repository: Repository, dir: string, { top, lists }: Setting): Rule[] {
  const { folder, part, isLinked, onDisk, standIn } = repository;
  const [entry, place] = [join(top, folder, '.git'), placeOf(repository)];
  const lent = (name: string, source = join(onDisk, name)): Rule[] =>
    isDirect(source) ? [{ path: `${place}/${name}`, source, access: 'read', why: 'protected' }] : [];
  // Git LFS looks for its own objects beside those that a repository borrows.
  const objects = [...lent('objects', standIn), ...(standIn ? [] : lent('lfs/objects'))];
  if (!isLinked) return [...objects, { path: entry, source: dir, access: 'write', why: 'git' }];
  const source = join(lists.source, `gitfile-${hashOf(folder)}`);
  writeFileSync(source, `gitdir: ${toGuest(join(`${place}/own`, part))}\n`);
  return [
    ...objects,
    { path: `${place}/own`, source: dir, access: 'write', why: 'git' },
    { path: entry, source, access: 'read', why: 'protected' },
  ];
}

/**
 * The person's `git status` enters a submodule's folder unasked, and would run what it found there. So one that is not
 * checked out shows a folder of the run's own, below `store`, or without mounts can get no `.git`.
 */
function emptySubmodule({ workspace }: BoundarySpec, folder: string, store: string, setting: Setting): Rule[] {
  const [path, theirs] = [join(setting.top, folder), join(workspace.root, folder)];
  const isEmpty = isDirect(theirs) && lstat(theirs)?.isDirectory() && entriesIn(theirs).length === 0;
  if (!isEmpty || !allows(ruleFor(setting.rules, path), 'write')) return [];
  if (!setting.mounts) return [{ path: join(path, '.git'), access: 'read', why: 'protected' }];
  const source = join(store, hashOf(folder).slice(0, 8));
  makeFolder(dirname(store), source);
  return [{ path, source, access: 'write', why: 'git' }];
}

/** Gives the new rules, the git directory of each work tree as the host names it, and the command to run first. */
export async function withOwnGit(spec: BoundarySpec, shown: Shown[], setting: Setting) {
  const { mounts, top, state } = setting;
  // A person may let the worker write their own.
  const isOpened = ({ seen }: Repository) => {
    const rule = ruleFor(setting.rules, seen);
    return spec.home === 'worker' && rule?.why === 'profile' && allows(rule, 'write');
  };
  const isSeen = ({ folder }: Repository) => allows(ruleFor(setting.rules, join(top, folder, '.git')), 'read');
  const repositories = repositoriesOf(spec, shown).filter((each) => isSeen(each) && !isOpened(each));
  const workTrees = repositories.map(({ folder }) => folder);
  const hidden = setting.rules
    .filter(({ access, path }) => access === 'none' && isWithin(path, top) && path !== top)
    .map(({ path }) => rawOf(toGuest(relative(top, path))));

  // A git directory may lie among the files, and a backend that cannot mount shows every `.git` as it is.
  const originals = repositories
    .flatMap(({ folder, seen }) => [seen, join(top, folder, '.git')])
    .filter((path) => isWithin(path, top) && allows(ruleFor(setting.rules, path), 'write'))
    .map((path): Rule => ({ path, source: rebase(path, top, spec.workspace.root), access: 'read', why: 'protected' }));
  const isCovered = ({ path, why }: Rule) =>
    mounts && why !== 'profile' && workTrees.some((folder) => isWithin(path, join(top, folder, '.git')));
  const rules = [...setting.rules, ...originals].filter((rule) => !isCovered(rule));
  const gitDirs = new Map<string, string>();
  const notCheckedOut: string[] = [];
  for (const repository of repositories) {
    const { folder, part, seen, onDisk, standIn } = repository;
    const { gitDir: dir, submodules } = await ownGitDir(spec, repository, {
      home: join(state, GIT_FOLDER, hashOf(folder).slice(0, 8)),
      lender: mounts ? `${placeOf(repository)}/objects` : (standIn ?? join(onDisk, 'objects')),
      isClosed(name) {
        const path = join(seen, name);
        const rule = setting.rules.findLast((each) => each.path === path);
        return rule?.access === 'none' || rule?.why === 'history' || rule?.why === 'workspace';
      },
      unlisted: pathsOfWorkTree(folder, workTrees, hidden).map(textOf),
    });
    gitDirs.set(join(top, folder), join(dir, part));
    rules.push(
      ...(mounts ? mountsFor(repository, dir, setting) : [{ path: dir, access: 'write', why: 'git' } as const]),
    );
    for (const path of pathsOfWorkTree(folder, workTrees, spec.tracking?.().emptySubmodules ?? [])) {
      const name = join(folder, textOf(path));
      const added = emptySubmodule(spec, name, submodules, setting);
      rules.push(...added);
      if (mounts && added.length > 0) notCheckedOut.push(toGuest(name));
    }
  }
  const record = join(state, GIT_FOLDER, 'staged');
  const command = workTrees.length > 0 ? indexCommand(spec, workTrees, { ...setting, record }) : '';
  const advice = `What the run writes in a submodule that you have not checked out does not come back: ${listed(notCheckedOut)}.`;
  return { rules, gitDirs, command, advice: notCheckedOut.length > 0 ? [advice] : [] };
}
