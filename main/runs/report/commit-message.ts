import { isAbsolute, posix, relative, sep } from 'node:path';
import { listed } from '#shared/base/text';
import type { FileChange } from '#shared/domain/changes';
import { checkpointsOf, type RunState } from '#shared/log/state';
import { isWithin } from '../../base/files/paths.ts';
import type { Workspace } from '../../workspace/workspace.ts';
import type { AppContext } from '../app-context.ts';
import { keysOf } from '../lifecycle/keys.ts';
import { inert, laidOut, messageFromDiff } from './commit-text.ts';
import { cleaned } from './markdown.ts';

/** What must not leave with a report or a commit. */
export async function secretsOf(app: AppContext, state: RunState): Promise<string[]> {
  const names = state.config.profile.env;
  const env = names.length > 0 ? await app.env() : {};
  return [...keysOf(app, state), ...names.flatMap((name) => env[name] || [])];
}

/** What the judge wrote of the goals whose work, one after the other, ends at `to`. It reaches no further back than `from`. */
export function descriptionsOf({ described }: RunState, from?: string, to?: string): RunState['described'] {
  const chain: RunState['described'] = [];
  for (const each of described.toReversed()) {
    const end = chain[0]?.from ?? to;
    if (end !== from && each.to === end && each.from !== each.to) chain.unshift(each);
  }
  return chain;
}

/** The first line of what the judge wrote, and the rest. */
export function partsOf(text: string, { lastGoal }: RunState, secrets: string[]) {
  const persons = lastGoal?.personsWording ?? lastGoal?.objective;
  const [subject = '', ...rest] = inert(cleaned(text, secrets), persons).split('\n');
  return { subject, body: rest.join('\n').trim() };
}

interface Part {
  /** The checkpoint whose work the branch has already, and the files that it took. */
  since?: { checkpoint: string; files?: string[] };
  /** As they are given to an accept. */
  paths?: string[];
}

async function changesIn(workspace: Workspace, state: RunState, { since, paths }: Part): Promise<FileChange[]> {
  const { start, end } = checkpointsOf(state);
  const later = await workspace.changes(since?.checkpoint ?? start, end);
  const known = new Set([...later.map(({ path }) => path), ...(since?.files ?? [])]);
  const all = since?.files ? await workspace.changes(start, end) : [];
  const named = paths?.map((path) =>
    posix.join((isAbsolute(path) ? relative(state.origin, path) : path).replaceAll(sep, '/'), '.'),
  );
  const isChosen = ({ path, heldBack }: FileChange) =>
    named?.includes(path) || (!heldBack && (named?.some((folder) => folder === '.' || isWithin(path, folder)) ?? true));
  return [...later, ...all.filter(({ path }) => !known.has(path))].filter(isChosen);
}

/**
 * The message for a commit of a run's work. It asks no model: the judge wrote one along with its MET, and where that is
 * missing, or is mostly about other files, one is made from the diff.
 */
export async function commitMessage(app: AppContext, state: RunState, workspace: Workspace, part: Part = {}) {
  const { start, end } = checkpointsOf(state);
  const [changes, secrets] = [await changesIn(workspace, state, part), await secretsOf(app, state)];
  const chain = descriptionsOf(state, part.since?.checkpoint ?? start, end);
  const [first, ...later] = chain.map(({ text }) => partsOf(text, state, secrets));
  const paths = changes.map(({ path }) => path);
  const described = chain[0] ? (await workspace.changes(chain[0].from, end)).map(({ path }) => path) : [];
  const without = (some: string[], others: Set<string>) => some.filter((path) => !others.has(path));
  const [lacking, more] = [without(described, new Set(paths)), without(paths, new Set(described))];
  const safe = (text: string) => inert(cleaned(text, secrets), text);
  if (first && /[\p{L}\p{N}]/u.test(first.subject) && lacking.length * 2 < described.length) {
    return laidOut(first.subject, [
      first.body,
      ...later.flatMap(({ subject, body }) => [subject, body]),
      more.length > 0 && safe(`This commit also changes ${listed(more)}.`),
      lacking.length > 0 && safe(`It leaves out the changes to ${listed(lacking)}.`),
    ]);
  }
  const { objective = '', personsWording = objective } = state.lastGoal ?? {};
  return cleaned(messageFromDiff(changes, safe(personsWording), await workspace.recentSubjects()), secrets);
}
