import * as z from 'zod';

export const MAX_TEXT_CHARS = 32_000;
export const DEFAULT_ROUNDS = 40;

/** Text that a person typed or pasted. Line ends and the space around it make no difference. */
export const typed = (name: string) =>
  z
    .string()
    .overwrite((text) => text.replace(/\r\n?/g, '\n').trim().toWellFormed())
    .min(1, `${name} is empty`)
    .max(MAX_TEXT_CHARS, `${name} is longer than ${MAX_TEXT_CHARS} characters`)
    .refine((text) => !text.includes('\0'), `${name} holds a NUL character: save it as UTF-8 text`);

export const modeSchema = z.enum(['continue', 'fresh']);

const criterionSchema = z.object({ id: z.int(), text: z.string() });
export type Criterion = z.infer<typeof criterionSchema>;

export const goalSchema = z.object({
  id: z.string(),
  revision: z.int(),
  phase: z.enum(['active', 'paused', 'blocked', 'complete']),
  objective: z.string(),
  /** What the person wrote, where the model has worded the objective. */
  personsWording: z.string().optional(),
  /** What the person approved as the meaning of done. Without them the judge finds its own. */
  criteria: z.array(criterionSchema).optional(),
  checks: z.array(z.string()),
  setup: z.string().optional(),
  maxRounds: z.int().positive(),
  /** The cap was given as a number of its own, so no number in an objective changes it. */
  capIsGiven: z.boolean().optional(),
  mode: modeSchema,
});
export type Goal = z.infer<typeof goalSchema>;

/** What a verdict is about. It is equal for two goals if a verdict on one holds for the other. */
export const termsOf = (goal: Goal | null): string =>
  JSON.stringify([goal?.id, goal?.objective, goal?.criteria, goal?.checks, goal?.setup]);

export const goalActionSchema = z.enum(['create', 'edit', 'pause', 'resume', 'blocked', 'complete', 'clear']);
export type GoalAction = z.infer<typeof goalActionSchema>;

/** The phases that an action starts from, and the one it leads to. An edit keeps the phase. */
export const TRANSITIONS = {
  edit: { from: ['active', 'paused', 'blocked'] },
  pause: { from: ['active'], to: 'paused' },
  blocked: { from: ['active'], to: 'blocked' },
  resume: { from: ['active', 'paused', 'blocked'], to: 'active' },
  complete: { from: ['active', 'paused', 'blocked'], to: 'complete' },
} satisfies Record<string, { from: Goal['phase'][]; to?: Goal['phase'] }>;

export type GoalEdit = Partial<
  Pick<Goal, 'objective' | 'personsWording' | 'criteria' | 'checks' | 'setup' | 'maxRounds' | 'capIsGiven'>
>;

export function nextGoal(goal: Goal, action: keyof typeof TRANSITIONS, edit: GoalEdit = {}): Goal {
  const phase = action === 'edit' ? goal.phase : TRANSITIONS[action].to;
  return { ...goal, ...edit, phase, revision: goal.revision + 1 };
}

const NUMBERS =
  'one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen nineteen twenty'.split(
    ' ',
  );
const WRITTEN_LIMIT =
  /\b(?:at most|no more than|max(?:imum)?[.:]?(?: of)?|stop after)\s+(\w+)\s+(?:turns?|rounds?)\b(?![ -]trip)|(?:最多|不超过)\s*(\d+)\s*轮/g;

/** A round limit written in the objective lowers a cap that nobody has given. It never raises one. */
export function capFor(objective: string, cap: number): number {
  const written = [...objective.normalize('NFKC').toLowerCase().matchAll(WRITTEN_LIMIT)];
  const limits = written.map(([, english, count = english ?? '']) => Number(count) || NUMBERS.indexOf(count) + 1);
  return Math.min(cap, limits.find(Boolean) ?? cap);
}
