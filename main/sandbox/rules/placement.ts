// Where the rules on the person's paths fall inside the boundary.
import { extname } from 'node:path';
import { isWithin, lstat, rebase } from '../../base/files/paths.ts';
import { isRoot } from '../../base/files/raw-files.ts';
import { StartError } from '../boundary/start-error.ts';
import type { BoundarySpec } from '../types.ts';
import { makePlaceholder } from './placeholders.ts';
import type { Defer, Rule } from './types.ts';

/** Points the rules in the workspace at the private copy, and gives granted paths something to be mounted on. */
export function placeRules(rules: Rule[], { workspace, stateDir }: BoundarySpec, mounts: boolean, defer: Defer) {
  const { origin, root } = workspace;
  return rules.flatMap((rule): Rule[] => {
    const source = rebase(rule.path, origin, root);
    const leftOut = rule.why === 'grant' && rule.access === 'read' && !lstat(source) && lstat(rule.path);
    const opened = rule.why === 'grant' || (rule.why === 'profile' && !isWithin(rule.path, origin));
    // What is granted is one file. What a profile names is more often a folder.
    const folder = rule.why === 'profile' && extname(source) === '';
    if (opened && rule.access === 'write') defer(makePlaceholder(stateDir, source, folder));
    if (!mounts) {
      const original: Rule[] = rule.why === 'workspace' && root !== origin ? [{ ...rule, access: 'none' }] : [];
      return [...original, leftOut ? rule : { ...rule, path: source }];
    }
    if (leftOut) defer(makePlaceholder(stateDir, source, leftOut.isDirectory()));
    return [leftOut || source === rule.path ? rule : { ...rule, source }];
  });
}

/**
 * /tmp is private and writable. Where the workspace or the home folder lies below it, a write beside them would land
 * there and seem to have worked, so that branch of /tmp is closed.
 */
export function closedBranches(rules: Rule[]): Rule[] {
  const branches = new Set(rules.flatMap(({ path }) => /^\/tmp\/[^/]+(?=\/)/.exec(path) ?? []));
  for (const { path } of rules) branches.delete(path);
  return [...branches].map((path) => ({ path, access: 'none', why: 'home' }));
}

/** Inside the boundary root has only an owner's rights, which a private copy gives it. */
export function requireOwnFolder({ origin, root }: BoundarySpec['workspace']): void {
  const { uid = 0, gid, mode = 0 } = lstat(root) ?? {};
  if (!isRoot() || uid === 0 || mode & (gid === process.getgid?.() ? 0o020 : 0o002)) return;
  throw new StartError(
    `${origin} belongs to user ${uid}, and in the sandbox root has no power over another user's files.`,
    'Run Nightjar as that user, or work on a private copy and not in place.',
  );
}
