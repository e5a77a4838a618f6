// The goal, as agents are told it.
import type { Goal } from '#shared/domain/goal';

/** Text that cannot end the tag which marks it. */
export const tagged = (tag: string, text: string): string =>
  `<${tag}>\n${text.replace(RegExp(`<(?=\\s*/?\\s*${tag})`, 'gi'), '&lt;')}\n</${tag}>`;

export const criteriaText = ({ criteria }: Goal): string | undefined =>
  criteria &&
  `The person agreed that it is done when all of these hold:\n${criteria.map(({ id, text }) => `${id}. ${text}`).join('\n')}`;

export const goalText = (goal: Goal): string =>
  [
    `The goal:\n${tagged('goal', goal.objective)}`,
    goal.personsWording && `A model worded that. The person wrote:\n${tagged('words', goal.personsWording)}`,
    criteriaText(goal),
  ]
    .filter(Boolean)
    .join('\n\n');
