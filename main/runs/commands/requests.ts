import { NightjarError } from '#shared/base/errors';
import { headAndTail } from '#shared/base/text';
import { covers } from '#shared/domain/request';
import { subjectOf } from '#shared/domain/tools';
import { wasOnlyAnswering } from '#shared/log/cause';
import { HOST, type Human } from '#shared/log/source';
import { type OpenRequest, pendingOf } from '#shared/log/state';
import type { Registry } from '../registry.ts';
import type { OpenRun } from '../store/open-run.ts';
import { expectStopped } from './guards.ts';
import { resumeGoal, setGoing } from './set-going.ts';
import type { SomeCommands } from './types.ts';

/** Requests are decided only once the run has stopped, when none of the worker's processes is left to use a grant. */
function pendingRequest(run: OpenRun, id: string): OpenRequest {
  const request = pendingOf(run.journal.state).find((pending) => pending.id === id);
  if (!request) throw new NightjarError('not-found', `Request ${id} is not pending: it was decided or is void.`);
  expectStopped(run);
  return request;
}

/** Once the last request is decided, goes on with what it interrupted and with nothing else. */
function goOn(runs: Registry, run: OpenRun, human: Human): undefined {
  const { state } = run.journal;
  if (pendingOf(state).length === 0) (wasOnlyAnswering(state) ? setGoing : resumeGoal)(runs, run, human);
}

const union = (a: string[], b: string[] = []) => [...new Set([...a, ...b])];

/** An external call asks because of its class's policy. Only a private address needs naming as well. */
const lacking = ({ needs, external, personOnly }: OpenRequest) => (!external || personOnly ? needs : {});

function addToProfile({ journal }: OpenRun, human: Human, request: OpenRequest, note?: string): void {
  const { config } = journal.state;
  const [{ external }, added] = [request, lacking(request)];
  const profile = {
    ...config.profile,
    hosts: union(config.profile.hosts, added.hosts),
    read: union(config.profile.read, added.read),
    write: union(config.profile.write, added.write),
    external: { ...config.profile.external, ...(external && { [external.class]: 'allow' }) },
  };
  const allowed = pendingOf(journal.state).filter(
    (other) =>
      covers(profile, lacking(other)) && (!other.external || profile.external[other.external.class] === 'allow'),
  );
  // In log format 1, a new profile voids every open request.
  const addedFor = journal.state.format > 1 ? allowed.map(({ id }) => id) : undefined;
  journal.append('run/config', human, { config: { ...config, profile }, addedFor });
  const lines = [
    'The person changed what the sandbox allows. These calls did not run, and need no request now, so try them again:',
    ...allowed.map(({ tool, args }) => `- ${tool} ${JSON.stringify(headAndTail(subjectOf(args), 300))}`),
    note && `The person's note: ${note}`,
  ];
  journal.append('message', HOST, { text: lines.filter(Boolean).join('\n') });
}

export const requestCommands = (runs: Registry) =>
  ({
    decide: ({ runId, request, approve, note, resume }, human) =>
      runs.with(runId, (run) => {
        run.journal.append('request/decided', human, { id: pendingRequest(run, request).id, approved: approve, note });
        return resume ? goOn(runs, run, human) : undefined;
      }),
    addToProfile: ({ runId, request, note, resume }, human) =>
      runs.with(runId, (run) => {
        addToProfile(run, human, pendingRequest(run, request), note);
        return resume ? goOn(runs, run, human) : undefined;
      }),
  }) satisfies SomeCommands;
