import * as z from 'zod';
import { type Needs, needsSchema } from './boundary.ts';
import { externalClassSchema } from './profile.ts';

export const requestSchema = z.object({
  /** Names this one asking. The same request made again has the same digest and a new id. */
  id: z.string(),
  digest: z.string(),
  tool: z.string(),
  args: z.record(z.string(), z.unknown()),
  needs: needsSchema,
  /** In plain words, what data goes where. */
  flow: z.string(),
  profileHash: z.string(),
  boundaryHash: z.string().optional(),
  external: z.object({ class: externalClassSchema, policy: z.string(), identity: z.string() }).optional(),
  personOnly: z.boolean(),
  /** The needs that the boundary really saw refused. */
  seen: needsSchema,
  /** The same call already ran without the grant, and may have done part of its work. */
  ranBefore: z.boolean(),
  /** For a call to the sandbox's own loopback: the commands of the background jobs that were running. */
  jobs: z.array(z.string()).optional(),
  /** The model's own words. */
  reason: z.string(),
  /** The host's words, such as why an earlier grant could not be used. */
  notice: z.string().optional(),
});
export type Request = z.infer<typeof requestSchema>;

/** Whether each host and path that is needed is named in what is given. */
export const covers = (given: Needs, needs: Needs): boolean =>
  (['hosts', 'read', 'write'] as const).every((kind) => (needs[kind] ?? []).every((one) => given[kind]?.includes(one)));

export const opinionSchema = z.object({
  decision: z.enum(['approve', 'deny', 'unsure', 'unavailable']),
  reason: z.string(),
});
export type Opinion = z.infer<typeof opinionSchema>;
