import { NightjarError } from '../base/errors.ts';

type GoalCommand =
  { action?: 'pause' | 'resume' | 'clear'; objective?: undefined } | { action: 'create' | 'edit'; objective: string };

/** What a message that begins with `/goal` asks for. Any other message has no `action`. */
export function parseGoalCommand(text = ''): GoalCommand {
  const match = /^\/goal(?:\s+|$)(edit(?:\s+|$))?(.*)$/is.exec(text);
  if (!match) return {};
  const [, edit, objective = ''] = match;
  if (!objective)
    throw new NightjarError(
      'bad-input',
      'Write /goal TEXT, /goal edit TEXT, /goal pause, /goal resume or /goal clear.',
    );
  if (edit) return { action: 'edit', objective };
  const word = objective.toLowerCase();
  return word === 'pause' || word === 'resume' || word === 'clear' ? { action: word } : { action: 'create', objective };
}
