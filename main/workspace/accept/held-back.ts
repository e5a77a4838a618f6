import type { FileChange } from '#shared/domain/changes';
import { isWithin } from '../../base/files/paths.ts';
import { childOf, parentOf, type RawPath, rawOf } from '../../base/files/raw-paths.ts';
import { type Delta, readBlobs, SYMLINK } from '../../base/git/trees.ts';
import type { Context } from '../context.ts';
import { isGuarded, isProtected } from '../copy/hiding.ts';

export type HeldBack = NonNullable<FileChange['heldBack']>;

/** What git, a shell, an editor or another agent runs, or takes commands from, without being asked. */
const RUNS_BY_ITSELF = [
  /(^|\/)\.(husky|githooks|git-hooks|hooks|lefthook|direnv|devcontainer|idea|run|codex|agents)(\/|$)/i,
  /(^|\/)(\.pre-commit-config\.ya?ml|\.?lefthook(-local)?\.\w+|\.huskyrc(\.\w+)?|\.overcommit\.yml|\.?simple-git-hooks\.\w+)$/i,
  /(^|\/)(\.envrc(\.\w+)?|\.autoenv(\.\w+)?|\.?mise(\.\w+)?\.toml|\.rvmrc)$/i,
  /(^|\/)(\.exrc|\.l?vimrc|\.nvimrc|\.nvim\.lua|\.lazy\.lua|\.dir-locals\.el|\.devcontainer\.json|[^/]*\.code-workspace)$/i,
  /(^|\/)\.(vscode|zed|cursor|claude|gemini)($|\/(tasks|launch|settings(\.local)?|mcp|hooks)(\.json$|\/|$))/i,
  /(^|\/)\.mcp\.json$/i,
];

/** A `..` that follows a name may be climbing out of another symlink, so only leading ones can be vouched for. */
function pointsOutside(origin: string, path: RawPath, target: string): boolean {
  const isAbsolute = /^([/\\]|[a-z]:)/i.test(target);
  if (isAbsolute && !isWithin(target, rawOf(origin))) return true;
  let place = isAbsolute ? '' : parentOf(path);
  let isClimbing = !isAbsolute;
  for (const name of target.slice(isAbsolute ? rawOf(origin).length : 0).split(/[/\\]/)) {
    if (name === '..') {
      if (!isClimbing || !place) return true;
      place = parentOf(place);
    } else if (name && name !== '.') {
      isClimbing = false;
      place = childOf(place, name);
    }
  }
  return isProtected(place) || isGuarded(place);
}

/** The changes that come back only if they are chosen by name. */
export async function heldBackIn({ spec, start, store }: Context, deltas: Delta[]): Promise<Map<RawPath, HeldBack>> {
  const runsByItself = (path: RawPath) =>
    isGuarded(path) ||
    RUNS_BY_ITSELF.some((pattern) => pattern.test(path)) ||
    start.hooks.some((folder) => isWithin(path.toLowerCase(), folder.toLowerCase()));
  const links = deltas.flatMap(({ after }) => (after?.mode === SYMLINK ? after.oid : []));
  const blob = await readBlobs(store.git, links);
  const held = new Map<RawPath, HeldBack>();
  for (const { path, oldPath, after } of deltas) {
    const isLink = after?.mode === SYMLINK;
    const leadsToHooks = isLink && start.hooks.some((folder) => isWithin(folder, path));
    if (runsByItself(path) || (oldPath !== undefined && runsByItself(oldPath)) || leadsToHooks) {
      held.set(path, 'runs-by-itself');
    } else if (isLink && pointsOutside(spec.origin, path, blob(after.oid).toString('latin1'))) {
      held.set(path, 'symlink-outside');
    }
  }
  return held;
}
