// What "done" means, agreed before the work. A planner proposes it or a person writes it, and only a person approves it.
import * as z from 'zod';
import { messageOf, NightjarError, parseInput } from '../base/errors.ts';
import { parseJsonc } from '../base/jsonc.ts';
import { type Criterion, typed } from './goal.ts';
import { parseHostRule } from './hosts.ts';

const MAX_CRITERIA = 50;
const MAX_CRITERION_CHARS = 1000;
const MAX_HIDDEN_FILES = 50;
const MAX_HIDDEN_CHARS = 500_000;

/** From the chosen folder, with forward slashes. A hidden test is written to that path, so it stays inside. */
function testPath(given: string, context: z.RefinementCtx): string {
  const parts = given
    .trim()
    .split(/[\\/]/)
    .filter((part) => part !== '' && part !== '.');
  const isOutside = /^\s*([/\\~]|[a-z]:)/i.test(given) || parts.some((part) => /^(\.\.|\.git)$/i.test(part));
  if (parts.length === 0 || isOutside || /\p{Cc}/u.test(given))
    context.addIssue(
      `The hidden test ${JSON.stringify(given.slice(0, 200))} needs a path inside the folder, and not in .git`,
    );
  return parts.join('/');
}

export const hiddenTestsSchema = z.strictObject({
  files: z
    .record(z.string(), z.string())
    .transform((files, context) => {
      const entries = Object.entries(files).map(([path, text]) => [testPath(path, context), text] as const);
      const paths = entries.map(([path]) => path);
      const clash = paths.find((path, index) =>
        paths.some((other, at) => at !== index && `${other}/`.startsWith(`${path}/`)),
      );
      if (clash) context.addIssue(`Two hidden tests need the path ${JSON.stringify(clash)}`);
      return Object.fromEntries(entries);
    })
    .refine((files) => Object.keys(files).length > 0, 'The hidden tests have no file')
    .refine(
      (files) => Object.keys(files).length <= MAX_HIDDEN_FILES,
      `There can be at most ${MAX_HIDDEN_FILES} files of hidden tests`,
    )
    .refine((files) => Object.values(files).join('').length <= MAX_HIDDEN_CHARS, 'The hidden tests are over 500 KB'),
  command: typed("The hidden tests' command"),
});
export type HiddenTests = z.output<typeof hiddenTestsSchema>;

/** Nightjar numbers them, so a number that was typed in front goes. */
export const criteriaSchema = z
  .array(
    z.preprocess(
      // As the status and the judge's packet give it.
      (given: unknown) => (given && typeof given === 'object' && 'text' in given ? given.text : given),
      typed('A criterion')
        .max(MAX_CRITERION_CHARS, `A criterion is longer than ${MAX_CRITERION_CHARS} characters`)
        .overwrite((text) => text.replace(/^\d{1,2}[.)]\s+(?=\S)/, '')),
    ),
  )
  .max(MAX_CRITERIA, `A goal has at most ${MAX_CRITERIA} criteria`)
  .overwrite((all) => [...new Set(all)]);

const question = z.union([
  typed('A question').transform((text) => ({ question: text, answer: '' })),
  z.strictObject({ question: typed('A question'), answer: z.string().trim().max(4000).default('') }),
]);

const checks = z.array(typed('A check')).max(50, 'A goal has at most 50 checks');

const step = z.union([
  typed('A step').transform((objective) => ({ objective, checks: [] as string[] })),
  z.strictObject({ objective: typed('A step'), checks: checks.default([]) }),
]);

const host = z.string().transform((text, context) => {
  try {
    return parseHostRule(text);
  } catch (error) {
    context.addIssue(messageOf(error).replace(/\.$/, ''));
    return text;
  }
});

export const planSchema = z
  .strictObject({
    criteria: criteriaSchema,
    /** An answer becomes part of the goal. A question without one is left to the worker. */
    questions: z.array(question).max(20),
    /** For a large goal. They can become the items of a list, and are otherwise part of the goal. */
    steps: z.array(step).max(30, 'A plan has at most 30 steps'),
    checks,
    setup: z.string().trim().max(32_000),
    hosts: z.array(host).max(50),
    hiddenTests: hiddenTestsSchema,
  })
  .partial();
export type Plan = z.output<typeof planSchema>;

export const numbered = (texts: string[]): Criterion[] => texts.map((text, index) => ({ id: index + 1, text }));

export function withAnswers(objective: string, { questions = [] }: Plan): string {
  const lines = questions.filter(({ answer }) => answer).map(({ question, answer }) => `- ${question} ${answer}`);
  return lines.length > 0 ? `${objective}\n\nDecided beforehand:\n${lines.join('\n')}` : objective;
}

export function withSteps(objective: string, { steps = [] }: Plan): string {
  const lines = steps.map((step, at) => `${at + 1}. ${step.objective.replaceAll('\n', '\n   ')}`);
  return lines.length > 0 ? `${objective}\n\nSteps, in order:\n${lines.join('\n')}` : objective;
}

export const checksIn = ({ checks = [], steps = [] }: Plan): string[] => [
  ...new Set([...checks, ...steps.flatMap((step) => step.checks)]),
];

/** Reads a plan file. What `nightjar plan` says about the plan, under `report`, is no part of it. */
export function parsePlan(text: string): Plan {
  try {
    const value = parseJsonc(text);
    if (!value || typeof value !== 'object' || Array.isArray(value)) throw new Error('It must be one JSON object.');
    const given = Object.entries(value).filter(([key, each]) => key !== 'report' && each !== null);
    return parseInput(planSchema, Object.fromEntries(given));
  } catch (error) {
    throw new NightjarError('bad-input', `The plan is not usable: ${messageOf(error).replace(/\.?$/, '.')}`);
  }
}
