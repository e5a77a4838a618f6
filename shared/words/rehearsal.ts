import type { HiddenTrial, Rehearsal } from '../api/view.ts';
import type { HiddenTests } from '../domain/plan.ts';
import { passed } from '../log/state.ts';

/** What a rehearsal comes to, and the steps that are the reason. */
export function verdictOf({ steps }: Rehearsal) {
  const faults = steps.filter(({ ok }) => !ok);
  const names = faults.map(({ name }) => name).join('; ');
  if (faults.length === 0) return { tone: 'good', words: 'Safe to leave', names } as const;
  if (faults.every(({ doubtful }) => doubtful)) return { tone: 'warn', words: 'Look before you leave', names } as const;
  return { tone: 'bad', words: 'Not safe to leave', names } as const;
}

/** Why these hidden tests cannot show that the goal was met, if so. `isCertain` if no work could make them pass. */
export function doubtAbout(trial: HiddenTrial, { command }: Pick<HiddenTests, 'command'>) {
  const [, program = ''] = /(\S+): (?:command )?not found$/m.exec(trial.output) ?? [];
  if (trial.exitCode === 127 && /^[\w.+-]+$/.test(program) && command.split(/[\s;&|()]+/).includes(program))
    return { isCertain: true, text: `The hidden tests cannot run: ${program} is not installed, or not on the PATH.` };
  if (trial.timedOut) return { text: 'The hidden tests ran out of time on the old code.' };
  if (passed(trial))
    return { text: 'The hidden tests pass on the old code, so they cannot show that the goal was met.' };
  return undefined;
}
