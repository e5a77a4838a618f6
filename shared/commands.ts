import * as z from 'zod';
import type { Accepted } from './changes.ts';
import { budgetsSchema, configSchema, modelsSchema } from './config.ts';
import { modeSchema, typed } from './goal.ts';
import { profileSchema } from './profile.ts';

export const runIdSchema = z.string().regex(/^[\w-]{1,64}$/, 'That is not the id of a run');
const run = z.strictObject({ runId: runIdSchema });
/** The revision that the person was looking at, or null if there was no goal. The command fails if it has moved on. */
const atRevision = run.extend({ revision: z.int().nullable() });

const force = z.boolean().optional();
const objective = typed('The goal');
const checks = z
  .array(typed('A check'))
  .max(50, 'A goal has at most 50 checks')
  .overwrite((all) => [...new Set(all)]);
const maxRounds = z.int().positive().max(100_000, 'The round cap can be at most 100000');
const setup = typed('The setup command');
/** What a person may change of a goal besides its objective. An empty setup command means none. */
const terms = z.object({ checks, setup: z.string().trim().pipe(z.literal('').or(setup)), maxRounds }).partial().shape;
const { backend, image, approvals, onRequest, keyGivenFor } = configSchema.shape;

export const runInputSchema = z.strictObject({
  workspace: z.string().min(1, 'Choose a folder'),
  objective,
  models: modelsSchema,
  keyGivenFor,
  ...z
    .object({
      checks,
      setup,
      maxRounds,
      mode: modeSchema,
      budgets: budgetsSchema.partial(),
      profile: profileSchema,
      backend,
      image,
      approvals,
      onRequest,
      inPlace: z.boolean(),
      exclude: z.array(z.string()),
      startAt: z.number(),
    })
    .partial().shape,
});
export type RunInput = z.input<typeof runInputSchema>;

/** Everything that a person can do to a run. Each needs a human stamp. */
export const commandSchemas = {
  start: runInputSchema,
  /** Starts the scripted demo in a folder of its own. */
  demo: z.strictObject({}),
  /** A message, or a `/goal` command. It joins the current turn, or starts a human turn if the run is stopped. */
  send: atRevision.extend({ text: typed('The message') }),
  /** Also changes the goal's terms, the budgets, the profile or the models, and retries the judge. */
  resume: atRevision.extend({
    message: typed('The message').optional(),
    ...terms,
    budgets: budgetsSchema.partial().optional(),
    profile: profileSchema.optional(),
    models: modelsSchema.optional(),
    keyGivenFor,
  }),
  /** Ends whatever is in flight. It never fails for a stale revision: stopping is always safe. */
  pause: run,
  /** Sets a follow-up goal and starts on it. What is left out is inherited. */
  setGoal: atRevision.extend({ objective, ...terms, mode: modeSchema.optional() }),
  editGoal: atRevision.extend({ objective: objective.optional(), ...terms }),
  markDone: atRevision,
  clearGoal: atRevision,
  /** The note reaches the worker, and opens no authority. */
  decide: run.extend({
    request: z.string(),
    approve: z.boolean(),
    note: typed('The note').optional(),
    resume: z.boolean(),
  }),
  /** Adds what a request needs to the run's profile, which voids the request. */
  addToProfile: run.extend({ request: z.string(), resume: z.boolean() }),
  setProfile: atRevision.extend({ profile: profileSchema }),
  stopJob: run.extend({ job: z.string() }),
  /** Runs the checks again on a stopped run, and nothing else. It resolves when they have ended. */
  recheck: atRevision,
  accept: atRevision.extend({
    paths: z.array(z.string()).optional(),
    branch: typed('The branch name').optional(),
    /** Where the diff that the person reviewed ends. Without it, that is the latest checkpoint in the log. */
    checkpoint: z.string().optional(),
    /** Where the folder is now, if it has moved. */
    into: z.string().min(1).optional(),
    /** The person knows that the folder is no longer what the run started from. */
    anyway: z.boolean().optional(),
  }),
  /** Writes the rest of an accept that was cut short. */
  finishAccept: atRevision.extend({ anyway: z.boolean().optional() }),
  /** Without `force`, it does not destroy work that an accept had to leave in the copy. */
  discard: atRevision.extend({ force }),
  /** To the end of a round of the current goal (0 is its start), or back to before the latest rewind. */
  rewind: atRevision.extend({ round: z.union([z.int().nonnegative(), z.literal('undo')]) }),
  fork: atRevision,
  /** Removes a stopped run and everything stored for it. One that is partly accepted needs `force`. */
  remove: run.extend({ force }),
};

export type CommandName = keyof typeof commandSchemas;
export type CommandInput<N extends CommandName> = z.input<(typeof commandSchemas)[N]>;
export type Command<N extends CommandName> = z.output<(typeof commandSchemas)[N]>;
export type CommandResult<N extends CommandName> = N extends 'start' | 'demo' | 'fork'
  ? { runId: string }
  : N extends 'accept' | 'finishAccept'
    ? Accepted
    : undefined;
