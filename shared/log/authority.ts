import type { Goal, GoalAction } from '../domain/goal.ts';
import type { RoundSource } from './source.ts';

/** The stamps on the messages of the current turn. Nothing else, and no text, bears on authority. */
export interface TurnStamps {
  human: boolean;
  round?: RoundSource;
}

export interface Refused {
  code: 'SUBAGENT' | 'NEEDS_HUMAN' | 'NO_AUTHORITY' | 'TOO_EARLY';
  message: string;
}

const FIRST_ROUND_TO_BLOCK = 3;

/** Why this agent may not do this to the goal now, or nothing if it may. Replay asks the same question. */
export function refusalOf(
  caller: 'model' | 'subagent',
  action: Exclude<GoalAction, 'clear'>,
  turn: TurnStamps,
  goal: Goal | null,
  rounds: number,
): Refused | undefined {
  if (caller === 'subagent') return { code: 'SUBAGENT', message: 'A subagent has no authority over the goal.' };
  if (turn.human) return undefined;

  const stamp = turn.round;
  const current = stamp && stamp.goalId === goal?.id && stamp.revision === goal.revision && stamp.round === rounds;
  if (!current) {
    return {
      code: 'NO_AUTHORITY',
      message: "This turn holds neither a person's message nor the goal's current round.",
    };
  }
  if (action !== 'complete' && action !== 'blocked') {
    return { code: 'NEEDS_HUMAN', message: `Only a turn in which the person wrote may ${action} a goal.` };
  }
  if (action === 'blocked' && rounds < FIRST_ROUND_TO_BLOCK) {
    return {
      code: 'TOO_EARLY',
      message:
        `Blocked is accepted from round ${FIRST_ROUND_TO_BLOCK} on, but the person is shown your reason now. ` +
        'Do what can honestly be done. Leave the check failing, with no faked result and no weakened test, and say why as you end the round.',
    };
  }
  return undefined;
}
