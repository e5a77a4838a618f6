// A mount can protect only what exists. So a protected name that is absent, or is a link, is watched instead.

import { randomBytes } from 'node:crypto';
import { mkdirSync, readlinkSync, renameSync, rmSync, symlinkSync } from 'node:fs';
import { cp } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { codeOf } from '#shared/base/errors';
import type { Refusal } from '#shared/domain/boundary';
import { attempt } from '../../base/attempt.ts';
import { sha256 } from '../../base/digest.ts';
import { isDirect, lstat, unlockAbove, unlockFolder } from '../../base/files/paths.ts';
import { removeTree } from '../../base/files/raw-files.ts';
import { guardedNames } from '../rules/access.ts';
import type { BoundarySpec } from '../types.ts';
import { readEntries, writeEntries } from './state-file.ts';

const ABSENT = '';
/** No link's target can be this. */
const PRESENT = '\0';

function stateOf(path: string): string {
  const stats = lstat(path);
  if (!stats) return ABSENT;
  return (stats.isSymbolicLink() && attempt(() => readlinkSync(path))) || PRESENT;
}

/** A run's boundaries may work on different copies, and what was absent from one says nothing of another. */
const recordOf = ({ stateDir, workspace }: BoundarySpec) =>
  join(stateDir, `watched-${sha256(workspace.root).slice(0, 12)}.json`);
const asideOf = ({ stateDir }: BoundarySpec) => join(stateDir, 'moved-aside');

/** Returns where it is, if it had to stay in the workspace: copying to another disk is safe only once commands end. */
function moveAside(spec: BoundarySpec, name: string): string[] {
  const { root } = spec.workspace;
  const newName = `${basename(name)}-${randomBytes(4).toString('hex')}`;
  const folder = dirname(join(root, name));
  mkdirSync(asideOf(spec), { recursive: true });
  unlockFolder(folder);
  try {
    renameSync(join(root, name), join(asideOf(spec), newName));
    return [];
  } catch (error) {
    if (codeOf(error) === 'ENOENT') return [];
    renameSync(join(root, name), join(folder, newName));
    return [join(folder, newName)];
  }
}

function guard(spec: BoundarySpec, watched: Record<string, string>) {
  const { origin, root } = spec.workspace;
  const waiting: string[] = [];

  /** Moves aside what has appeared, and says so. */
  function sweep(): Refusal[] {
    const changed = Object.entries(watched).filter(
      ([name, state]) => stateOf(join(root, name)) !== state && isDirect(dirname(join(root, name))),
    );
    return changed.map(([name, state]) => {
      waiting.push(...moveAside(spec, name));
      if (state !== ABSENT) symlinkSync(state, join(root, name));
      spec.onNotice(`A command made ${name}, which is protected. It was moved aside, to ${asideOf(spec)}.`);
      return { kind: 'write', target: join(origin, name), reason: 'It is protected, and was moved aside.' };
    });
  }

  /** Call when no command is left running. */
  async function release(): Promise<void> {
    for (const name of Object.keys(watched)) unlockAbove(root, join(root, name));
    sweep();
    rmSync(recordOf(spec), { force: true });
    for (const path of waiting) {
      // Sockets and the like cannot be copied, and must not keep the rest in the workspace.
      await cp(path, join(asideOf(spec), basename(path)), { recursive: true, verbatimSymlinks: true }).catch(() => {});
      await removeTree(path);
    }
  }

  return { sweep, release };
}

/** The record outlives a boundary only if Nightjar was killed before it could look. */
export const sweepAfterCrash = (spec: BoundarySpec): Promise<void> =>
  guard(spec, readEntries(recordOf(spec))).release();

/** Starts to watch the names as they are now. One boundary at a time may. No command can rename the folders above them. */
export function guardNames(spec: BoundarySpec, isOpen: (name: string) => boolean) {
  const states = guardedNames(spec.workspace).map((name) => [name, stateOf(join(spec.workspace.root, name))] as const);
  const watched = Object.fromEntries(states.filter(([name, state]) => state !== PRESENT && !isOpen(name)));
  writeEntries(recordOf(spec), watched);
  return guard(spec, watched);
}
