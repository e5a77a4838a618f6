import { join } from 'node:path';
import { accept, undoneBetween } from './accept.ts';
import { carryBack } from './carry.ts';
import { unstored } from './choice.ts';
import { type Context, contextOf, isDiscarded, layoutOf, readStart, readState, type Start } from './context.ts';
import { changesBetween, listFiles, patchBetween, readFiles, readVersions } from './diff.ts';
import { linkedTo } from './hiding.ts';
import { skipAbsentFiles } from './indexes.ts';
import { editedDependencies, touchedSince } from './outputs.ts';
import { textOf } from './paths.ts';
import { applyProfile, discard, fork, prepare } from './private-copy.ts';
import { restore, revert } from './restore.ts';
import type { StandIn, Workspace, WorkspaceSpec } from './types.ts';

/** Does no I/O. All that a workspace knows is under `stateDir`, so any process can open it again. */
export function openWorkspace(spec: WorkspaceSpec): Workspace {
  const layout = layoutOf(spec);
  const { checkpoints } = layout;
  let start: Start | undefined;
  let standIns: StandIn[] = [];
  let queue: Promise<unknown> = Promise.resolve();

  async function open(): Promise<Context> {
    start ??= await readStart(layout);
    return contextOf(layout, start, await readState(layout));
  }

  /** Whatever scans or writes files goes one at a time. Reading checkpoints need not wait. */
  function inTurn<T>(work: () => Promise<T>): Promise<T> {
    const result = queue.then(work);
    queue = result.catch(() => {});
    return result;
  }

  return {
    root: layout.root,
    prepare: (options) =>
      inTurn(async () => {
        await prepare(layout, options, async (context) => {
          start = context.start;
          standIns = await skipAbsentFiles(context);
          options.onFiles?.();
        });
        const { changedAt: _, ...first } = await checkpoints.checkpoint();
        return first;
      }),
    checkpoint: () =>
      inTurn(async () => {
        const context = await open();
        if (!isDiscarded(context)) await checkpoints.snapshot(context.counts);
        return checkpoints.checkpoint();
      }),
    applyProfile: () =>
      inTurn(async () => {
        const context = await open();
        await applyProfile(context);
        standIns = await skipAbsentFiles(context);
      }),
    standIns: () => standIns,
    leftOut() {
      const targets = linkedTo(spec, start?.secretLinks ?? []);
      return [...(start?.leftOut ?? []), ...targets].map((path) => join(spec.origin, textOf(path)));
    },
    carryBack: async (from, to, checkpoints) => carryBack(await open(), from, to, checkpoints),
    restore: (checkpoint, paths) => inTurn(async () => restore(await open(), checkpoint, paths)),
    revert: (from, to, options) => inTurn(async () => revert(await open(), from, to, options?.preview ?? false)),
    accept: (from, to, choice) => inTurn(async () => accept(await open(), from, to, choice)),
    fork: (stateDir, from) => inTurn(async () => fork(await open(), stateDir, from)),
    discard: () => inTurn(() => discard(layout)),
    changes: async (from, to) => (await changesBetween(await open(), from, to)).map(({ change }) => change),
    versionedChanges: async (from, to) => changesBetween(await open(), from, to),
    readVersions: async (versions, maxBytes) => readVersions(await open(), versions, maxBytes),
    undone: async (from, to) => undoneBetween(await open(), from, to),
    patch: async (from, to, options) => patchBetween(await open(), from, to, options),
    list: async (checkpoint) => listFiles(await open(), checkpoint),
    read: async (checkpoint, paths, maxBytes) => readFiles(await open(), checkpoint, paths, maxBytes),
    newIgnored: () => inTurn(async () => (await unstored(await open())).outputs.map(textOf)),
    editedDependencies: async (since) => (await editedDependencies(await open(), since)).map(textOf),
    touchedSince: async (time) => touchedSince(await open(), time),
  };
}
