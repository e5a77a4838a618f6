import { join } from 'node:path';
import { accept, sinceAccepted } from './accept.ts';
import { carryBack } from './carry.ts';
import { unstored } from './choice.ts';
import { type Context, contextOf, isDiscarded, layoutOf, readStart, readState, type Start } from './context.ts';
import { deliver } from './delivery.ts';
import { changesBetween, listFiles, patchBetween, readFiles, readVersions } from './diff.ts';
import { folderChange } from './folder-change.ts';
import { linkedTo, unexposed } from './hiding.ts';
import { skipAbsentFiles } from './indexes.ts';
import { editedDependencies, touchedSince } from './outputs.ts';
import { type RawPath, textOf } from './paths.ts';
import { applyProfile, discard, fork, prepare } from './private-copy.ts';
import { restore, revert } from './restore.ts';
import type { StandIn, Workspace, WorkspaceSpec } from './types.ts';

/** Does no I/O. All that a workspace knows is under `stateDir`, so any process can open it again. */
export function openWorkspace(spec: WorkspaceSpec): Workspace {
  const layout = layoutOf(spec);
  const { checkpoints } = layout;
  let start: Start | undefined;
  let standIns: StandIn[] = [];
  let credentials: RawPath[] = [];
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
          credentials = context.state.credentials ?? [];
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
    applyProfile: (stoppedAt = Date.now()) =>
      inTurn(async () => {
        const context = await applyProfile(await open(), stoppedAt);
        credentials = context.state.credentials ?? [];
        standIns = await skipAbsentFiles(context);
      }),
    standIns: () => standIns,
    secrets() {
      const targets = linkedTo(spec, start?.secretLinks ?? []);
      const paths = new Set([...(start?.leftOut ?? []), ...targets, ...credentials]);
      return [...paths].map((path) => join(spec.origin, textOf(path)));
    },
    hiddenCredentials: () => unexposed(spec, credentials).map(textOf),
    carryBack: async (from, to, checkpoints) => carryBack(await open(), from, to, checkpoints),
    restore: (checkpoint) => inTurn(async () => restore(await open(), checkpoint)),
    deliver: (folder, from, signal) => inTurn(async () => deliver(await open(), folder, from, signal)),
    revert: (from, to, options) => inTurn(async () => revert(await open(), from, to, options?.preview ?? false)),
    accept: (from, to, choice) => inTurn(async () => accept(await open(), from, to, choice)),
    fork: (stateDir, from) => inTurn(async () => fork(await open(), stateDir, from)),
    discard: () => inTurn(() => discard(layout)),
    changes: async (from, to) => (await changesBetween(await open(), from, to)).map(({ change }) => change),
    versionedChanges: async (from, to) => changesBetween(await open(), from, to),
    readVersions: async (versions, maxBytes) => readVersions(await open(), versions, maxBytes),
    sinceAccepted: async (from, to) => sinceAccepted(await open(), from, to),
    folderChange: async (from, to) => folderChange(await open(), from, to),
    patch: async (from, to, options) => patchBetween(await open(), from, to, options),
    list: async (checkpoint) => listFiles(await open(), checkpoint),
    read: async (checkpoint, paths, maxBytes) => readFiles(await open(), checkpoint, paths, maxBytes),
    newIgnored: () => inTurn(async () => (await unstored(await open())).outputs.map(textOf)),
    onlyInCopy: () =>
      inTurn(async () => {
        const context = await open();
        const { outputs, owed } = await unstored(context);
        const paths = new Set([...owed.map(({ path }) => path), ...outputs]);
        for (const path of context.state.acceptedOutputs) paths.delete(path);
        return [...paths].map(textOf);
      }),
    editedDependencies: async (installedAt) => (await editedDependencies(await open(), installedAt)).map(textOf),
    touchedSince: async (time) => (await touchedSince(await open(), time)).map(textOf),
  };
}
