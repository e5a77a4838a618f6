import { withoutLineNumbers } from '#shared/base/line-numbers';
import { hasPipelineNote } from '#shared/base/pipeline';
import { headAndTail } from '#shared/base/text';
import { effectOf } from '#shared/domain/tools';
import type { Verdict } from '#shared/domain/verdict';
import type { EventData, RunEvent } from '#shared/log/events';

export const OUTPUT_CHARS = 20_000;
const MESSAGE_CHARS = 6000;
const SUBJECT_CHARS = 2000;
const ACTION_CHARS = 160;
const CALLS_KEPT = 200;
const ACTIONS_KEPT = 1000;
const MESSAGES_KEPT = 20;
const OBJECTIONS_KEPT = 3;
/** A file's ctime comes from the kernel's coarse clock, which is behind the true time by up to this much. */
const CTIME_LAG_MS = 10;

export type Call = ReturnType<typeof callOf>;

type WorkersCall = Call & {
  subagent?: boolean;
  canWrite: boolean;
  /** It is a write or an edit that worked. The diff says more than its result. */
  isEdit: boolean;
  startedAt: number;
  endedAt: number;
};

type Check = Pick<EventData<'check/result'>, 'kind' | 'command' | 'exitCode' | 'timedOut' | 'output' | 'tests'> & {
  seq: number;
};

/** In the log a command that ran is `ok`, whatever came of it. */
function statusOf({ status, exitCode, timedOut, text }: EventData<'inspection/call'>) {
  if (status !== 'ok') return status;
  if (exitCode || timedOut) return 'failed';
  return exitCode === 0 && hasPipelineNote(text) ? 'failed in a pipeline' : status;
}

function callOf(seq: number, data: EventData<'inspection/call'>) {
  const { tool, subject, text, exitCode, timedOut, images } = data;
  // The judge could take a line's number for part of the file.
  const output = headAndTail(tool === 'read' ? withoutLineNumbers(text) : text, OUTPUT_CHARS);
  const status = statusOf(data);
  return { seq, tool, subject: headAndTail(subject, SUBJECT_CHARS), status, exitCode, timedOut, output, images };
}

const nothing = () => ({
  /** The latest calls, oldest first. Those before `staleBefore` are stale. */
  calls: [] as WorkersCall[],
  /** Of the whole goal, without edits. */
  callCount: 0,
  staleBefore: 0,
  /** One line for each distinct call that could write, from the goal's start, with the `seq` of its latest run. */
  actions: new Map<string, number>(),
  /** The latest result of each kind for each check. The run's state says which are stale. */
  checks: [] as Check[],
  /** The `seq` by which the flags are cited. */
  flagsSeq: undefined as number | undefined,
  messages: [] as string[],
  /** The calls of the latest inspection. The run's state says whether they are stale. */
  inspection: [] as Call[],
  /** The judge's latest refusals, oldest first. */
  objections: [] as Verdict[],
});

/** What the host has recorded since the goal was created. It is fed every event, and does not grow with the night. */
export class Evidence {
  held = nothing();
  /** The latest checkpoint. The diff is cited by its event. */
  checkpoint = { seq: 0, id: '' };
  /** The event that set the goal, by which the files of its start are cited. */
  goalSeq = 0;

  apply(event: RunEvent): void {
    const { held } = this;
    switch (event.type) {
      case 'tool/result':
        this.#addCall(event);
        break;
      case 'check/result':
        this.#addCheck(event);
        break;
      case 'inspection/start':
        held.inspection = [];
        break;
      case 'inspection/call':
        if (event.data.status === 'not-run') break;
        held.inspection = [...held.inspection, callOf(event.seq, event.data)].slice(-CALLS_KEPT);
        break;
      case 'goal/verdict':
        if (event.source.kind !== 'judge' || event.data.verdict !== 'NOT_MET') break;
        held.objections = [...held.objections, event.data].slice(-OBJECTIONS_KEPT);
        break;
      case 'workspace/ready':
        this.checkpoint = { seq: event.seq, id: event.data.checkpoint };
        break;
      case 'workspace/checkpoint':
        if (event.data.cause !== 'checks') this.#noteChange(event);
        this.checkpoint = { seq: event.seq, id: event.data.checkpoint };
        break;
      case 'run/rewound':
        this.#makeStale(event.seq);
        break;
      case 'workspace/flags':
        held.flagsSeq = event.seq;
        break;
      case 'message':
        if (event.source.kind !== 'human') break;
        held.messages = [...held.messages, headAndTail(event.data.text, MESSAGE_CHARS)].slice(-MESSAGES_KEPT);
        break;
      case 'goal/change':
        if (event.data.action === 'create') [this.held, this.goalSeq] = [nothing(), event.seq];
        else held.checks = held.checks.filter((check) => event.data.goal?.checks.includes(check.command));
        break;
    }
  }

  #addCall({ seq, time, data }: RunEvent<'tool/result'>): void {
    if (data.status === 'not-run' || effectOf(data.tool) === 'bookkeeping') return;
    const { held } = this;
    const { tool, status, subagent, request } = data;
    const endedAt = Date.parse(time);
    const canWrite = effectOf(tool) === 'writes' || request !== undefined;
    const isEdit = (tool === 'write' || tool === 'edit') && status === 'ok' && request === undefined;
    const call = { ...callOf(seq, data), subagent, canWrite, isEdit, startedAt: data.startedAt ?? endedAt, endedAt };
    if (held.calls.push(call) > CALLS_KEPT) held.calls.shift();
    if (!isEdit) held.callCount++;
    if (!canWrite) return;
    const action = headAndTail(`${tool} ${data.subject}`, ACTION_CHARS);
    if (held.actions.size < ACTIONS_KEPT || held.actions.has(action)) held.actions.set(action, seq);
  }

  #addCheck({ seq, data: { kind, command, exitCode, timedOut, output, tests } }: RunEvent<'check/result'>): void {
    if (kind === 'setup') return;
    const { held } = this;
    held.checks = held.checks.filter((check) => check.command !== command || check.kind !== kind);
    held.checks.push({ seq, kind, command, exitCode, timedOut, tests, output: headAndTail(output, OUTPUT_CHARS) });
  }

  /** The call that made the change stays fresh: it ended with the files as they are. */
  #noteChange({ seq, data: { checkpoint, changedAt } }: RunEvent<'workspace/checkpoint'>): void {
    if (changedAt === undefined) {
      if (checkpoint !== this.checkpoint.id) this.#makeStale(seq);
      return;
    }
    const { calls } = this.held;
    const changer = calls.findLast((call) => call.canWrite && call.startedAt <= changedAt + CTIME_LAG_MS);
    const endedBefore = calls.findLast((call) => call.endedAt < Math.floor(changedAt));
    this.#makeStale(Math.max(changer?.seq ?? 0, endedBefore ? endedBefore.seq + 1 : 0));
  }

  #makeStale(before: number): void {
    this.held.staleBefore = Math.max(this.held.staleBefore, before);
  }
}
