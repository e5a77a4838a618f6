import { runIdSchema } from '#shared/commands';
import { NightjarError, parseInput } from '#shared/errors';
import { blobsOf } from '../log/blobs.ts';
import { eventsFrom, searchLog } from '../log/seek.ts';
import { bytesUnder } from '../workspace/files.ts';
import { targetOf } from './commands/accept.ts';
import { settledFiles } from './commands/files.ts';
import { makeRoomForCommand } from './disk/reserve.ts';
import { keysOf } from './keys.ts';
import { listing } from './list.ts';
import { rangeOf, rewindTarget } from './range.ts';
import { verifyRun } from './read-run.ts';
import type { Registry } from './registry.ts';
import type { Supervisor } from './types.ts';
import { workspaceOf } from './workspace-of.ts';

/** Everything that can be asked about runs. Any process may ask, whoever holds the lock. */
export function queries(runs: Registry) {
  const { host } = runs;
  const paths = (runId: string) => runs.paths(parseInput(runIdSchema, runId));
  const read = (runId: string) => runs.read(paths(runId).runId);
  const view = async (runId: string) => (await read(runId)).view;

  async function files(runId: string) {
    makeRoomForCommand(host.dataDir);
    let { state, stopped, damage, owner } = await view(runId);
    // What a dead process wrote since its last checkpoint belongs in the diff too.
    if (stopped && state.start && !state.ownHead && !state.discarded && !damage && !owner) {
      state = await runs.with(runId, (run) => settledFiles(runs, run).then(() => run.journal.state));
    }
    return { state, workspace: workspaceOf(host.dataDir, paths(runId).workspace, state) };
  }

  const answers = {
    view,
    list: listing(runs),
    events: async (runId, from, limit) => eventsFrom(paths(runId).log, (await read(runId)).bytes, from, limit),
    search: async (runId, query) => searchLog(paths(runId).log, (await read(runId)).bytes, query),
    blob: async (runId, name) => blobsOf(paths(runId).dir).read(name),
    verify: async (runId) => verifyRun(paths(runId)),
    bytesOnDisk: async (runId) => bytesUnder(paths(runId).dir),
    async changes(runId, round) {
      const { state, workspace } = await files(runId);
      const range = rangeOf(state, round);
      return range ? workspace.changes(...range) : [];
    },
    async patch(runId, { round, ...options } = {}) {
      const { state, workspace } = await files(runId);
      const range = rangeOf(state, round);
      return range ? workspace.patch(...range, options) : Buffer.alloc(0);
    },
    async previewRewind(runId, round) {
      const { state, workspace } = await files(runId);
      const target = rewindTarget(state, round);
      return workspace.changes((state.inPlace ? state.ownHead : state.head) ?? target, target);
    },
    async newIgnored(runId) {
      const { state, workspace } = await files(runId);
      return state.start && !state.discarded ? workspace.newIgnored() : [];
    },
    async onlyInCopy(runId) {
      const { state, workspace } = await files(runId);
      return state.start && !state.inPlace ? workspace.onlyInCopy() : [];
    },
    async sinceAccepted(runId) {
      const { state, workspace } = await files(runId);
      const range = rangeOf(state);
      return range && !state.inPlace ? workspace.sinceAccepted(...range) : { undone: [], reverted: [] };
    },
    async folderChange(runId, into) {
      const { state } = await files(runId);
      const range = rangeOf(state);
      const origin = targetOf(host.dataDir, state, into);
      return range && workspaceOf(host.dataDir, paths(runId).workspace, { ...state, origin }).folderChange(...range);
    },
    async folder(runId) {
      const { state, workspace } = await files(runId);
      if (state.discarded && !state.inPlace) throw new NightjarError('not-found', "The run's copy has been freed.");
      return workspace.root;
    },
  } satisfies Partial<Supervisor>;

  async function report(runId: string): Promise<string> {
    const changes = await answers.changes(runId, undefined);
    const run = await view(runId);
    const eventAt = async (seq: number) => (await answers.events(runId, seq, 1))[0];
    const { profile } = run.state.config;
    const env = await host.env();
    const secrets = [...keysOf(host, run.state), ...profile.env.flatMap((name) => env[name] || [])];
    return (await import('./report.ts')).renderReport(run, changes, eventAt, secrets);
  }

  return { ...answers, report };
}
