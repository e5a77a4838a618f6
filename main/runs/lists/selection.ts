// Some of a list's proven items, merged one on top of the other.
import { NightjarError } from '#shared/base/errors';
import { listed } from '#shared/base/text';
import type { Step } from '#shared/lists/events';
import type { ListState } from '#shared/lists/state';
import type { Selection } from '#shared/lists/view';
import type { WorkspaceSpec } from '../../workspace/types.ts';
import { targetOf } from '../commands/accept.ts';
import { workspaceOf } from '../lifecycle/workspace-of.ts';
import type { Registry } from '../registry.ts';
import { commitMessage } from '../report/commit-message.ts';
import { listPaths } from '../store/paths.ts';
import { builtOn, type Entry, entriesOf, hasAllOf, inMergeOrder, provenIn, type Started, takenBy } from './view.ts';

export const listWorkspace = (dataDir: string, list: ListState, other?: Partial<WorkspaceSpec>) =>
  workspaceOf(listPaths(dataDir, list.listId), { ...list, inPlace: false }, other);

export const numberOf = (entries: Entry[], id: number): number => entries.findIndex((entry) => entry.id === id) + 1;

function chosenOf(entries: Entry[], ids?: number[]): Started[] {
  const proven = provenIn(entries);
  const unproven = ids?.find((id) => !proven.some((entry) => entry.id === id));
  if (unproven !== undefined) {
    const number = numberOf(entries, unproven);
    throw new NightjarError('bad-input', number ? `Item ${number} is not proven.` : 'The list has no such item.');
  }
  return proven.filter(({ id }) => ids?.includes(id) ?? true);
}

interface Wanted {
  ids?: number[];
  branch?: string;
  into?: string;
  /** As if nothing had been accepted. */
  isWhole?: boolean;
}

export type Selected = Awaited<ReturnType<typeof select>>;

/** `steps` are the items' own changes that the folder or the branch lacks, and `merged` the same on top of what it has. */
export async function select(runs: Registry, list: ListState, { ids, branch, into, isWhole }: Wanted) {
  const entries = await entriesOf(runs, list);
  const chosen = chosenOf(entries, ids);
  const origin = targetOf(runs.app.dataDir, list, into);
  const workspace = listWorkspace(runs.app.dataDir, list, { origin });
  // A branch that the person has deleted begins again.
  const isGone = chosen.length > 0 && branch !== undefined && !(await workspace.branchTip(branch));
  const taken = isWhole || isGone ? [] : takenBy(list, entries, branch);
  const items = inMergeOrder(entries, chosen).filter((entry) => !hasAllOf(taken, entry));
  const steps = items.map(({ id, view: { state } }): Step => {
    return { id, from: taken.findLast((step) => step.id === id)?.to ?? state.start ?? '', to: state.head ?? '' };
  });
  const merged = steps.length > 0 ? (await workspace.mergeSteps([...taken, ...steps])).slice(taken.length) : [];
  const [first, last] = [merged[0], merged.at(-1)];
  const clashing = merged.find(({ conflicts }) => conflicts.length > 0);

  const leftOut: Selection['leftOut'] = entries.flatMap((earlier) => {
    const { id, view } = earlier;
    const isThere = [...taken, ...steps].some((step) => step.id === id) || view?.state.start === view?.state.head;
    const needing = items.filter((entry) => builtOn(entries, entry.view.state).some((each) => each === earlier));
    return isThere || needing.length === 0 ? [] : { id, neededBy: needing.map((entry) => entry.id) };
  });
  return {
    ...{ entries, chosen, items, taken, steps, merged, leftOut, origin, workspace },
    range: first && last && ([first.from, last.to] as const),
    clash: clashing && { id: clashing.id, paths: clashing.conflicts },
  };
}

/** By item id, the message that its commit gets unless the person gives another. */
export async function messagesFor(runs: Registry, { items, steps, origin }: Selected): Promise<Record<string, string>> {
  const messages: Record<string, string> = {};
  for (const [at, { id, runId, view }] of items.entries()) {
    const workspace = workspaceOf(runs.paths(runId), view.state, { origin, isReadOnly: true });
    const since = steps[at] && { checkpoint: steps[at].from };
    messages[id] = await commitMessage(runs.app, view.state, workspace, { since });
  }
  return messages;
}

export function expectNoClash({ entries, clash, leftOut }: Selected): void {
  if (!clash) return;
  const { runId } = entries.find(({ id }) => id === clash.id) ?? {};
  const needed = leftOut.filter(({ neededBy }) => neededBy.includes(clash.id)).map(({ id }) => numberOf(entries, id));
  const [number, paths] = [numberOf(entries, clash.id), listed(clash.paths)];
  throw new NightjarError(
    'illegal',
    needed.length > 0
      ? `Item ${number} changes ${paths} on top of work that is left out (${needed.length > 1 ? 'items' : 'item'} ${needed.join(', ')}). Choose that too, or leave this item out.`
      : `Item ${number} conflicts with other items in ${paths}. Accept the others into the folder, and then its run, ${runId}, where you can settle each conflict.`,
  );
}
