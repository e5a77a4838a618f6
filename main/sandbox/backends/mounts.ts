// Turns rules into mounts, for the backends that have them.
import { chmodSync, mkdirSync, unlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import {
  isDirect,
  isWithin,
  lstat,
  makeEntry,
  makeFolder,
  realPath,
  rebase,
  unlockAbove,
} from '../../base/files/paths.ts';
import { ruleFor } from '../rules/access.ts';
import type { CompiledProfile } from '../rules/types.ts';

export interface Mount {
  path: string;
  source: string;
  under?: string;
  /** A `mask` is an empty read-only file or folder in the place of what is hidden. */
  kind: 'write' | 'read' | 'mask';
  folder: boolean;
  /** Nightjar made the source, and may make mount points in it. */
  ours: boolean;
}

export function compileMounts({ rules, links, scratch }: CompiledProfile) {
  const byPath = new Map(rules.map((rule) => [rule.path, rule]));
  /** Each comes after those above it. */
  const mounts: Mount[] = [];
  /** Folders that must not be renamed: the next boundary would not find what is hidden or protected below them. */
  const pins = new Map<string, Mount>();
  const used = new Set<Mount>();

  function pinAbove(path: string, parent: Mount): void {
    if (parent.ours || parent.kind !== 'write') return;
    for (let above = dirname(path); above !== parent.path; above = dirname(above)) {
      pins.set(above, { ...parent, path: above, source: rebase(above, parent.path, parent.source) });
    }
  }

  for (const rule of [...byPath.values()].sort((a, b) => a.path.length - b.path.length)) {
    const { path, access, under } = rule;
    const parent = ruleFor(mounts, path);
    if (access === 'none' && (!parent || parent.kind === 'mask')) continue;
    const spot = parent && rebase(path, parent.path, parent.source);
    const real = (access === 'none' && !parent?.ours && spot) || rule.source || path;
    if (access !== 'write' && parent?.kind === 'write' && !parent.ours) unlockAbove(parent.source, real);
    // A protected name that is absent is watched instead, so it must stay where it is.
    if (parent && rule.why === 'protected' && isDirect(dirname(real))) pinAbove(path, parent);
    // A link here is a command's doing, and mounting it would follow it.
    if (realPath(real) !== real) continue;
    if (access === 'write' && parent?.kind === 'write' && spot === real) continue;
    const folder = lstat(real)?.isDirectory() ?? false;

    const mount: Mount =
      access === 'none'
        ? { path, source: join(scratch, `mask-${mounts.length}`), kind: 'mask', folder, ours: true }
        : { path, source: real, under, kind: access, folder, ours: rule.why === 'private' };
    if (access === 'none' && folder) mkdirSync(mount.source);
    else if (access === 'none') writeFileSync(mount.source, '');
    mounts.push(mount);
    if (!parent || !spot) continue;

    used.add(parent);
    if (parent.ours) makeMountPoint(parent.source, spot, folder);
    pinAbove(path, parent);
  }

  const unique = [...new Map(links.map((link) => [link.path, link])).values()];
  /** The links that belong in the backend's own root. The others are made here. */
  const rootLinks = unique.filter(({ path, target }) => {
    const parent = ruleFor(mounts, path);
    if (!parent?.ours) return !parent && !mounts.some((mount) => isWithin(mount.path, path));
    makeEntry(parent.source, rebase(path, parent.path, parent.source), { target });
    used.add(parent);
    return false;
  });
  // Reading what is hidden is an error, and not an empty answer.
  for (const mount of mounts) if (mount.kind === 'mask' && !used.has(mount)) chmodSync(mount.source, 0);
  return { mounts, pins: [...pins.values()], links: rootLinks };
}

function makeMountPoint(base: string, path: string, folder: boolean): void {
  makeFolder(base, folder ? path : dirname(path));
  if (folder) return;
  if (lstat(path)?.isSymbolicLink()) unlinkSync(path);
  makeEntry(base, path, { text: '' });
}
