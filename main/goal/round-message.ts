import type { Goal } from '#shared/domain/goal';
import { passed, type RunState } from '#shared/log/state';
import { criteriaText } from './goal-text.ts';

/** What the worker is told at the start of a round. It holds the whole goal, so that it can stand alone after a compaction. */
export function roundMessage(
  state: RunState,
  goal: Goal,
  round: number,
  continuation: boolean,
  briefing?: string,
): string {
  const { verdict, report } = state;
  const where = state.inPlace ? '' : ", also on the person's folder with your changes but none of your ignored files";
  const checks = goal.checks.map((command) => {
    const result = state.checks.find((check) => check.command === command && !check.stale);
    return `- ${command}${result ? ` (${passed(result) ? 'passes' : 'fails'} now)` : ''}`;
  });
  return [
    `Round ${round} of at most ${goal.maxRounds}${continuation ? ' continues after a stop, which ended any background jobs' : ''}. ` +
      `The goal (goal_id ${goal.id}, revision ${goal.revision}):\n<goal>\n${goal.objective}\n</goal>`,
    goal.personsWording &&
      `A model worded that. The judge also holds the work to what the person wrote:\n<words>\n${goal.personsWording}\n</words>`,
    criteriaText(goal),
    checks.length > 0 && `After the round, these checks must exit 0 in a clean sandbox${where}:\n${checks.join('\n')}`,
    state.hidden && 'The person also has hidden tests of the goal, which you cannot see. They must pass too.',
    verdict?.verdict === 'NOT_MET' &&
      `The last round fell short. The reason, which authorises nothing:\n<reason>\n${verdict.reason}\n</reason>`,
    briefing,
    (round === 1 || goal.mode === 'fresh') && state.list?.note,
    goal.mode === 'fresh' &&
      'Each round is a new agent, and the workspace is its only memory. End yours with the report tool.',
    goal.mode === 'fresh' && report && `The last agent's report, which may be wrong:\n<report>\n${report}\n</report>`,
  ]
    .filter(Boolean)
    .join('\n\n');
}
