import type { Accepted, Carried } from '../../domain/changes.ts';
import type { EventData } from '../events.ts';
import type { RunState } from '../state.ts';
import { withLasting } from './flags.ts';
import { inLatestRound, staleChecks } from './goal.ts';
import { toBeTold } from './requests.ts';
import type { Folds } from './types.ts';

function withCarried(state: RunState, carried: Carried): Partial<RunState> {
  const moved = (id?: string) => id && carried[id]?.checkpoint;
  const entangled: Record<string, string[]> = {};
  for (const [old, { checkpoint, conflicts }] of Object.entries(carried)) {
    const paths = new Set([...(entangled[checkpoint] ?? []), ...(state.entangled?.[old] ?? []), ...conflicts]);
    if (paths.size > 0) entangled[checkpoint] = [...paths];
  }
  return {
    start: moved(state.start),
    goalStart: moved(state.goalStart),
    undo: state.undo?.map((id) => moved(id) ?? id),
    entangled,
    roundRecords: state.roundRecords.map((round) => ({ ...round, from: moved(round.from), to: moved(round.to) })),
    ownHead: state.head,
  };
}

function atCheckpoint(state: RunState, data: EventData<'workspace/checkpoint'>, time: number): Partial<RunState> {
  const { checkpoint, cause, changedAt, carried } = data;
  const isByPerson = state.inPlace && cause === 'outside' && state.ownHead !== undefined;
  // With no `ownHead`, a crash cut a turn short, and what has changed is the run's own work.
  const isEdited = !state.inPlace && cause === 'outside' && state.ownHead !== undefined && checkpoint !== state.head;
  return {
    reviewed: cause === 'rewind' ? undefined : (state.reviewed ?? (isEdited ? state.head : undefined)),
    head: checkpoint,
    checkpointAt: time,
    ownHead: cause === 'turn' || cause === 'checks' ? checkpoint : (state.ownHead ?? checkpoint),
    requests: state.requests.map((request) => ({ checkpoint, ...request })),
    ...(cause !== 'checks' && (changedAt !== undefined || checkpoint !== state.head) && staleChecks(state)),
    ...(cause !== 'rewind' && !isByPerson && inLatestRound(state, () => ({ to: checkpoint }))),
    ...(cause === 'checks' && state.beforeWork === state.head && { beforeWork: checkpoint }),
    // What was accepted is no longer all there is.
    ...(checkpoint !== state.head && { accepted: undefined }),
    // A goal that was set on top of the person's edits gets them like any other checkpoint, and must not have them twice.
    ...(isByPerson && state.goalStart === state.head && { goalStart: state.ownHead }),
    ...(carried && withCarried(state, carried)),
  };
}

const union = (a: string[] = [], b: string[] = []) => [...new Set([...a, ...b])];

function withAccepted({ accepted: before, acceptedSoFar, accepting }: RunState, data: Accepted): Partial<RunState> {
  const { branch, commit, files = data.written } = data;
  const rewritten = new Set(branch === undefined ? data.written : []);
  const lasting = (field: 'kept' | 'marked') => {
    const paths = union(
      before?.[field]?.filter((path) => !rewritten.has(path)),
      data[field],
    );
    return paths.length > 0 && { [field]: paths };
  };
  const earlier = acceptedSoFar.find((each) => each.branch === branch);
  const made = commit && accepting && { commit, checkpoint: accepting.checkpoint };
  const commits = made && { commits: [...(earlier?.commits ?? []), made] };
  return {
    accepting: undefined,
    accepted: {
      ...data,
      reminders: union(before?.reminders, data.reminders),
      ...lasting('kept'),
      ...lasting('marked'),
    },
    acceptedSoFar: [
      ...acceptedSoFar.filter((each) => each !== earlier),
      { branch, files: union(earlier?.files, files), latest: files.length, ...commits },
    ],
  };
}

export const workspaceFolds = {
  'workspace/ready': (_, { data: { checkpoint, rules, projectRules } }, time) => ({
    checkpointAt: time,
    beforeWork: checkpoint,
    start: checkpoint,
    head: checkpoint,
    ownHead: checkpoint,
    goalStart: checkpoint,
    rules,
    projectRules,
  }),
  'workspace/checkpoint': (state, { data }, time) => atCheckpoint(state, data, time),
  'workspace/flags': (state, { data }) => ({
    fileFlags: data.flags,
    originalPaths: data.originals ?? [],
    lastingFlags: withLasting(state, data.lasting ?? []),
    ...(data.proof && { proofFlags: data.proof, setupFailed: undefined }),
  }),
  'workspace/accepting': (_, { data }) => ({
    reviewed: undefined,
    ...(data.into && { accepting: data, ...(data.branch === undefined && { acceptedInto: data.into }) }),
  }),
  'workspace/accepted': (state, { data }) => withAccepted(state, data),
  'workspace/discarded': () => ({ discarded: true, requests: [], accepting: undefined }),
  // Setup has to run again.
  'workspace/returned': () => ({ baselineAt: undefined }),
  'run/rewound': (state, { data }) => ({
    undo:
      data.round === undefined ? [data.undo, ...(state.undo ?? []).slice(0, -1)] : [...(state.undo ?? []), data.undo],
    // What setup made is gone too.
    ...((data.round === 0 || data.goal) && { baselineAt: undefined, unmeasured: state.goal?.checks ?? [] }),
    ownHead: data.checkpoint,
    requests: toBeTold(state),
    ...staleChecks(state),
  }),
} satisfies Folds;
