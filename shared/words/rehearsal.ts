import type { Rehearsal } from '../api/view.ts';

/** What a rehearsal comes to, and the steps that are the reason. */
export function verdictOf({ steps }: Rehearsal) {
  const faults = steps.filter(({ ok }) => !ok);
  const names = faults.map(({ name }) => name).join('; ');
  if (faults.length === 0) return { tone: 'good', words: 'Safe to leave', names } as const;
  if (faults.every(({ doubtful }) => doubtful)) return { tone: 'warn', words: 'Look before you leave', names } as const;
  return { tone: 'bad', words: 'Not safe to leave', names } as const;
}
