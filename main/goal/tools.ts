import * as z from 'zod';
import { NightjarError } from '#shared/base/errors';
import { headAndTail } from '#shared/base/text';
import { type Goal, type GoalAction, typed } from '#shared/domain/goal';
import { refusalOf } from '#shared/log/authority';
import type { RunState } from '#shared/log/state';
import { defineTool } from '../engine/tools/define.ts';
import type { Caller, Tool } from '../engine/worker.ts';
import type { Journal } from '../log/journal.ts';
import { done, failed, type ToolOutcome } from '../permission/outcome.ts';
import { changedGoal, expectRevision, newGoal } from './change.ts';
import type { GoalContext } from './types.ts';

const REPORT_FIELD_CHARS = 1500;

const objective = typed('The objective');
const maxRounds = z.int().positive().optional();

const shown = ({ goal, rounds }: RunState) => done(JSON.stringify(goal && { ...goal, rounds }));
const refusal = (error: { code: string; message: string }) => failed(JSON.stringify({ error }));

/**
 * One call of a goal tool. Authority comes first, from the turn's stamps alone; `propose` then gives the new goal or
 * throws. Either way the call is logged with the stamps that decided it.
 */
function attempt(
  journal: Journal,
  kind: Caller,
  action: Exclude<GoalAction, 'clear'>,
  propose: (state: RunState) => Goal,
  reason?: string,
): ToolOutcome {
  const { state } = journal;
  let refused: { code: string; message: string } | undefined = refusalOf(
    kind,
    action,
    state.turn,
    state.goal,
    state.rounds,
  );
  let goal: Goal | undefined;
  try {
    if (!refused) goal = propose(state);
  } catch (error) {
    if (!(error instanceof NightjarError)) throw error;
    refused = { code: error.code.toUpperCase().replace('-', '_'), message: error.message };
  }
  const early = refused?.code === 'TOO_EARLY' && { reason: reason?.trim() || state.lastWords || undefined };
  journal.append('goal/call', { kind }, { action, stamps: state.turn, refused, ...early });
  if (refused) return refusal(refused);
  if (action === 'complete')
    return { ...done('The claim is recorded. The checks and the judge decide.'), ends: 'finished' };
  journal.append('goal/change', { kind }, { action, goal: goal ?? null, reason });
  return { ...shown(journal.state), ...(action === 'blocked' && { ends: 'blocked' }) };
}

function withinCeiling({ config }: RunState, cap: number | undefined): number | undefined {
  if (cap === undefined || cap <= config.roundCeiling) return cap;
  throw new NightjarError('illegal', `max_rounds can be at most ${config.roundCeiling}.`);
}

export function goalTools({ journal, facts, armed }: Pick<GoalContext, 'journal' | 'facts' | 'armed'>): Tool[] {
  /** What the person wrote in this turn, to stand beside the model's wording. */
  const wording = (before?: Goal | null) =>
    [before && (before.personsWording ?? before.objective), ...facts.saidThisTurn].filter(Boolean).join('\n\n');

  const creator = (name: string, description: string, mode: Goal['mode']) =>
    defineTool(name, description, z.object({ objective, max_rounds: maxRounds }), (args, caller) =>
      attempt(journal, caller, 'create', (state) =>
        newGoal(state, {
          objective: args.objective,
          personsWording: wording(),
          maxRounds: withinCeiling(state, args.max_rounds),
          mode,
        }),
      ),
    );

  const update = z.object({
    goal_id: z.string(),
    revision: z.int(),
    action: z.enum(['edit', 'pause', 'resume', 'complete', 'blocked']),
    objective: objective.optional(),
    max_rounds: maxRounds,
    reason: z.string().optional(),
  });
  const updated = (state: RunState, args: z.infer<typeof update>): Goal => {
    if (state.goal?.id !== args.goal_id)
      throw new NightjarError('not-found', 'That is not the current goal. Call get_goal.');
    expectRevision(state, args.revision);
    if (args.action === 'resume' && armed()) throw new NightjarError('illegal', 'The goal is already going.');
    if (args.action !== 'edit') return changedGoal(state, args.action);
    if (state.goal.mode === 'fresh')
      throw new NightjarError('illegal', 'In fresh mode only the person can edit the goal.');
    if (!args.objective && !args.max_rounds)
      throw new NightjarError('bad-input', 'An edit needs objective or max_rounds.');
    const reworded = args.objective !== undefined && args.objective !== state.goal.objective;
    const personsWording = reworded ? wording(state.goal) : undefined;
    return changedGoal(state, 'edit', {
      objective: args.objective,
      personsWording,
      maxRounds: withinCeiling(state, args.max_rounds),
    });
  };

  return [
    defineTool('get_goal', 'The current goal, with its id and revision.', z.object({}), (_, caller) => {
      const { state } = journal;
      const refused = caller === 'subagent' && refusalOf(caller, 'edit', state.turn, state.goal, state.rounds);
      return refused ? refusal(refused) : shown(state);
    }),
    creator('create_goal', 'Set a goal that goes on in rounds, when the person has just asked for one.', 'continue'),
    creator('ralph', 'Like create_goal, but each round is a new agent. Only when the person asks for that.', 'fresh'),
    defineTool(
      'update_goal',
      'complete claims that the goal is met and ends the round. blocked, from round 3 and with a reason, is for what only ' +
        'the person can solve. edit, pause and resume need the person to have just asked.',
      update,
      (args, caller) =>
        attempt(
          journal,
          caller,
          args.action,
          (state) => updated(state, args),
          args.reason && headAndTail(args.reason, 2000),
        ),
    ),
  ];
}

/** In fresh mode, all that one round's agent can tell the next. */
export function reportTool(journal: Journal): Tool {
  const field = z.string().optional();
  const schema = z.object({
    status: z.enum(['continue', 'complete', 'blocked']),
    summary: z.string(),
    evidence: field,
    next_steps: field,
    blocker: field,
  });
  return defineTool('report', 'End the round with a short report for the next agent.', schema, (report, caller) => {
    if (caller === 'subagent') return failed('A subagent reports in its last reply.');
    const lines = Object.entries(report).map(([name, text]) => `${name}: ${headAndTail(text, REPORT_FIELD_CHARS)}`);
    journal.append('goal/report', { kind: 'model' }, { text: lines.join('\n') });
    const { status } = report;
    const reason = headAndTail(report.blocker ?? report.summary, REPORT_FIELD_CHARS);
    const outcome =
      status === 'continue'
        ? done('Recorded.')
        : attempt(journal, caller, status, (state) => changedGoal(state, status), reason);
    return { ends: 'finished', ...outcome };
  });
}
