import { NightjarError } from '#shared/base/errors';
import { type OpenRequest, pendingOf } from '#shared/log/state';
import type { Registry } from '../registry.ts';
import type { OpenRun } from '../store/open-run.ts';
import { expectStopped } from './guards.ts';
import { configure, resumeGoal } from './set-going.ts';
import type { SomeCommands } from './types.ts';

/** Requests are decided only once the run has stopped, when none of the worker's processes is left to use a grant. */
function pendingRequest(run: OpenRun, id: string): OpenRequest {
  const request = pendingOf(run.journal.state).find((pending) => pending.id === id);
  if (!request) throw new NightjarError('not-found', `Request ${id} is not pending: it was decided or is void.`);
  expectStopped(run);
  return request;
}

const union = (a: string[], b: string[] = []) => [...new Set([...a, ...b])];

export const requestCommands = (runs: Registry) =>
  ({
    decide: ({ runId, request, approve, note, resume }, human) =>
      runs.with(runId, (run) => {
        run.journal.append('request/decided', human, { id: pendingRequest(run, request).id, approved: approve, note });
        return resume && pendingOf(run.journal.state).length === 0 ? resumeGoal(runs, run, human) : undefined;
      }),
    addToProfile: ({ runId, request, resume }, human) =>
      runs.with(runId, (run) => {
        const { needs, external, personOnly } = pendingRequest(run, request);
        const { profile } = run.journal.state.config;
        // An external call asks because of its class's policy. Only a private address needs naming as well.
        const added = !external || personOnly ? needs : {};
        configure(run, human, {
          profile: {
            ...profile,
            hosts: union(profile.hosts, added.hosts),
            read: union(profile.read, added.read),
            write: union(profile.write, added.write),
            external: { ...profile.external, ...(external && { [external.class]: 'allow' }) },
          },
        });
        return resume ? resumeGoal(runs, run, human) : undefined;
      }),
  }) satisfies SomeCommands;
