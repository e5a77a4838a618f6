import { checksPass } from '../proof.ts';
import { type CheckRecord, passed, type RoundRecord, type RunState, roundsSchema } from '../state.ts';
import { flagsOfGoalChange, withLasting } from './flags.ts';
import type { Folds } from './types.ts';
import { verdictAfter, withVerdict } from './verdict.ts';

const MAX_ROUND_RECORDS = 1000;
const MAX_INSTALLS = 100;

/** What has no default is unset. */
const BEFORE_FIRST_ROUND = {
  ...Object.fromEntries(Object.keys(roundsSchema.shape).map((name) => [name, undefined])),
  ...roundsSchema.parse({}),
};

export function startRound(state: RunState, round: number, time: number): Partial<RunState> {
  const record = { goal: state.goals, round, startedAt: time, from: state.head, tokens: 0, cost: 0 };
  const roundRecords = [...state.roundRecords.slice(-MAX_ROUND_RECORDS), record];
  return { rounds: round, stage: 'working', claimed: false, report: undefined, plannedStart: undefined, roundRecords };
}

export function inLatestRound(
  state: RunState,
  change: (round: RoundRecord) => Partial<RoundRecord>,
): Partial<RunState> {
  const latest = state.roundRecords.at(-1);
  if (latest?.goal !== state.goals || state.stage === 'closed') return {};
  return { roundRecords: state.roundRecords.with(-1, { ...latest, ...change(latest) }) };
}

export function staleChecks({ checks, originals }: RunState): Partial<RunState> {
  const stale = (check: CheckRecord) => ({ ...check, stale: true });
  return { checks: checks.map(stale), originals: originals.map(stale) };
}

export const goalFolds = {
  'goal/change': (state, event) => {
    const { action, goal, reason } = event.data;
    if (!goal)
      return { goal, ...BEFORE_FIRST_ROUND, rounds: state.rounds, requests: [], turnCut: false, goalStop: undefined };
    const current = (check: CheckRecord) => goal.checks.includes(check.command);
    const isSetUp = action !== 'create' && goal.setup === state.goal?.setup;
    const isMeasured = (check: string) =>
      isSetUp && state.goal?.checks.includes(check) && !state.unmeasured.includes(check);
    return {
      lastingFlags: withLasting(state, flagsOfGoalChange(state, event)),
      unmeasured: goal.checks.filter((check) => !isMeasured(check)),
      goal,
      lastGoal: goal,
      checks: state.checks.filter(current),
      originals: state.originals.filter(current),
      oldSource: isSetUp ? state.oldSource.filter(current) : [],
      ...verdictAfter(state, goal, event.data.confirms),
      blocker: action === 'edit' ? state.blocker : action === 'blocked' ? reason : undefined,
      goalStop: action === 'edit' ? state.goalStop : undefined,
      // A resume that keeps the start time queues the run with it.
      plannedStart: action === 'resume' ? undefined : state.plannedStart,
      ...(action === 'create' && {
        ...BEFORE_FIRST_ROUND,
        goals: state.goals + 1,
        goalStart: state.head,
        beforeWork: state.head,
      }),
      ...(event.data.sentBack && state.hidden && { hidden: { ...state.hidden, after: undefined } }),
      ...(action === 'complete' && { stage: 'closed', requests: [], turnCut: false }),
      ...(action === 'edit' && !isSetUp && { baselineAt: undefined, earlierChecks: [], proofFlags: undefined }),
    };
  },
  'goal/call': ({ rounds }, { data: { action, refused, reason } }) => ({
    ...(action === 'complete' && !refused && { claimed: true }),
    // A `blocked` that is accepted brings its own reason.
    ...(action === 'blocked' && !refused && { obstacle: undefined }),
    ...(reason && { obstacle: { round: rounds, reason } }),
  }),
  'goal/baseline': ({ baselineAt, installedAt }, _, time) => ({
    unmeasured: [],
    ...(baselineAt === undefined && { baselineAt: time, installedAt: [...installedAt.slice(0, MAX_INSTALLS), time] }),
  }),
  'goal/report': (_, { data }) => ({ report: data.text }),
  'check/result': (state, { seq, data: { output: _output, refusals: _refusals, ...result } }, time) => {
    const put = (list: CheckRecord[], isKept = (_: CheckRecord) => false) => [
      ...list.filter((check) => check.command !== result.command || isKept(check)),
      { ...result, seq, time },
    ];
    const { kind, delivery } = result;
    if (kind === 'setup') return delivery && !passed(result) ? { setupFailed: true } : {};
    if (kind === 'originals') return { originals: put(state.originals) };
    if (kind === 'old-source') return { oldSource: put(state.oldSource) };
    const baselines = kind === 'baseline' && {
      baseline: put(state.baseline),
      runBaseline: state.goalStart === state.start ? put(state.runBaseline) : state.runBaseline,
    };
    // That is the baseline of a check that came later, which ran on the files of the goal's start.
    if (baselines && delivery) return baselines;
    return {
      ...baselines,
      checks: put(state.checks),
      earlierChecks: put(state.earlierChecks, (check) => check.delivery !== delivery),
      setupFailed: undefined,
      proofFlags: undefined,
    };
  },
  'goal/verdict': (state, { seq, source, data }) => ({
    ...withVerdict(state, { seq, source, data }),
    reviewed: undefined,
    ...inLatestRound(state, () => ({
      verdict: data.verdict,
      checksPassed: state.checks.length > 0 ? checksPass(state) : undefined,
    })),
    // After MET or ERROR a verdict stays due, until the goal is complete.
    ...(data.verdict === 'NOT_MET' && { stage: 'closed', claimed: false }),
  }),
} satisfies Folds;
