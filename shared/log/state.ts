import type { BoundaryReport } from '../domain/boundary.ts';
import type { Accepted, Accepting } from '../domain/changes.ts';
import type { Config } from '../domain/config.ts';
import type { Flag } from '../domain/flags.ts';
import type { Goal } from '../domain/goal.ts';
import type { Opinion, Request } from '../domain/request.ts';
import type { Verdict } from '../domain/verdict.ts';
import type { TurnStamps } from './authority.ts';
import type { EventData, Role, Stop } from './events.ts';

export interface Spending {
  /** What the budget counts: input and output, with cached input at a tenth. */
  tokens: number;
  /** In US dollars. Null once a request had no known price. */
  cost: number | null;
  /** The cost of the requests whose price was known. */
  knownCost: number;
  estimated: boolean;
  requests: number;
}

export interface OpenRequest extends Request {
  status: 'pending' | 'approved' | 'denied' | 'spent';
  time: number;
  opinion?: Opinion;
  note?: string;
  /** The first checkpoint after it was made. */
  checkpoint?: string;
}

export type CheckRecord = Omit<EventData<'check/result'>, 'output' | 'refusals'> & {
  seq: number;
  time: number;
  /** The files or the profile have changed since. */
  stale?: boolean;
};

export interface RoundRecord {
  round: number;
  startedAt: number;
  /** The checkpoints before and after it. */
  from?: string;
  to?: string;
  verdict?: Verdict['verdict'];
  checksPassed?: boolean;
  tokens: number;
  cost: number;
}

export interface Span {
  kind: 'queued' | 'working' | 'waiting' | 'asleep' | 'parked' | 'stopped';
  /** It lasts until the next span begins. */
  from: number;
}

/** All that a run's log comes to, except its conversation. It is plain JSON and does not grow with the steps. Times are in ms. */
export interface RunState {
  runId: string;
  seq: number;
  createdAt: number;
  updatedAt: number;
  origin: string;
  inPlace: boolean;
  exclude: string[];
  forkedFrom?: string;
  config: Config;

  /** What the log last said. Whether the process behind a `queued` or `working` run lives is not in the log. */
  activity: 'queued' | 'working' | 'stopped';
  stopped?: { stop: Stop; detail: string; time: number };
  startAt?: number;
  deadline: number;
  waiting?: { reason: string; until: number };
  spans: Span[];

  goal: Goal | null;
  /** The latest goal, also after it was cleared. A goal that follows inherits its checks, setup and cap. */
  lastGoal?: Goal;
  /** Why the worker called the goal blocked, in its own words. */
  blocker?: string;
  /** The checkpoint when the goal was set. */
  goalStart?: string;
  /** The same, with what setup and the checks wrote before the worker changed anything. */
  beforeWork?: string;
  /** When setup and the checks had run for this goal. */
  baselineAt?: number;
  /** The same for each goal of the run: the times at which its dependencies had been installed. */
  installedAt: number[];
  /** The checks that have no baseline yet. */
  unmeasured: string[];
  rounds: number;
  roundRecords: RoundRecord[];
  /** The revision that the latest `goal-round` message carried. */
  roundRevision: number;
  /** Of the latest round: the worker has more to do, a verdict is due, or it is over. */
  stage: 'working' | 'judging' | 'closed';
  claimed: boolean;
  verdict?: Verdict & { seq: number; checkpoint?: string };
  baseline: CheckRecord[];
  /** The latest result of each check, and of each run with the original tests. */
  checks: CheckRecord[];
  originals: CheckRecord[];
  /** The latest result of each check on the worker's files, and on the delivery. A flaky check disagrees with it. */
  earlierChecks: CheckRecord[];
  /** Setup, or the command to run after accepting, failed on the latest delivery. */
  setupFailed?: boolean;
  /** The command that the worker named. If it was `granted` a host once, what it downloaded is kept for it. */
  afterAccept?: { command: string; granted: boolean };
  /** `flagsOf` has all of a run's flags. `proofFlags` is set only while the latest results are a finished proof. */
  fileFlags: Flag[];
  proofFlags?: Flag[];
  lastingFlags: Flag[];
  originalPaths: string[];
  /** The worker's latest words, cut to size. They are never evidence. */
  lastWords: string;
  /** The report that the latest fresh agent left. */
  report?: string;

  inTurn: boolean;
  turn: TurnStamps;
  /** The `seq` of a person's message that the model has not seen yet. */
  unseen?: number;
  /** A turn outside any round was cut short. */
  turnCut: boolean;
  /** The worker's calls that have no result yet, in order. */
  openCalls: { id: string; name: string }[];

  /** The first checkpoint and the latest. */
  start?: string;
  head?: string;
  /** When the latest was logged. */
  checkpointAt?: number;
  /** The files as the run itself left them, without what the person has changed since. Unset during a turn. */
  ownHead?: string;
  rules?: { file: string; text: string };
  /** The checkpoints that rewinds left behind. Undo goes to the last, so that undoing again and again visits them all. */
  undo?: string[];
  /** By checkpoint, the files that cannot go back to it without losing an edit that the person made in place. */
  entangled?: Record<string, string[]>;
  /** Where the diff ended before somebody edited the run's copy, until an accept has named those edits. */
  reviewed?: string;
  /** An accept that has begun to write and has not ended. */
  accepting?: Accepting;
  accepted?: Accepted;
  /** The folder that the latest accept wrote. */
  acceptedInto?: string;
  /** The paths that grants which ran could write. */
  grantedWrites: string[];
  discarded: boolean;

  /** The `seq` of the latest tool results that hold images. */
  imageResults: number[];
  boundary?: BoundaryReport;
  hosts: { host: string; allowed: number; refused: number }[];
  requests: OpenRequest[];
  /** The latest requests that were decided. */
  decisions: (Pick<Request, 'id' | 'digest' | 'tool' | 'needs'> & {
    seq: number;
    approved: boolean;
    by: 'human' | 'reviewer';
  })[];
  reviewerDenials: number;

  usage: Spending;
  usageByRole: Partial<Record<Role, Spending>>;
  /** Loss or repair that the person should know of. */
  repairs: string[];
}

export const pendingOf = (state: RunState): OpenRequest[] => state.requests.filter((r) => r.status === 'pending');
export const passed = (check: { exitCode: number; timedOut: boolean; rewrote?: string[] }): boolean =>
  check.exitCode === 0 && !check.timedOut && !check.rewrote;
/** When the run last stopped, also once it is going again. */
export const lastStopOf = ({ spans }: RunState): number | undefined =>
  spans.findLast(({ kind }) => kind === 'stopped' || kind === 'parked')?.from;
export const isPartlyAccepted = ({ accepted }: RunState): boolean => Boolean(accepted?.left.length);
/** Where the run's diff ends. In place, that leaves out what the person has changed since. */
export const endOf = (state: RunState): string | undefined => (state.inPlace && state.ownHead) || state.head;

/** For work that needs the run's files, and so cannot begin before their first checkpoint. */
export function checkpointsOf(state: RunState): { start: string; head: string; end: string } {
  const { start, head } = state;
  if (!start || !head) throw new Error('The run has no checkpoint yet.');
  return { start, head, end: endOf(state) ?? head };
}

/** Whether the result of a check at this `seq` is its latest, and nothing that it could see has changed since. */
export const isFresh = ({ checks, originals }: RunState, seq: number): boolean =>
  [...checks, ...originals].some((check) => check.seq === seq && !check.stale);
