import * as z from 'zod';

/** A file of a project's instructions, as the run first found it. Paths begin at the origin, with forward slashes. */
export const projectRuleSchema = z.object({
  file: z.string(),
  /** The file that `file` leads to, if it is reached through a link. */
  target: z.string().optional(),
  text: z.string(),
  /** The name of a skill. Its `text` is then only its description. */
  skill: z.string().optional(),
});
export type ProjectRule = z.infer<typeof projectRuleSchema>;

/** It is given when the worker touches `folder` or, with `globs`, a file in it that matches one. */
export const nestedRuleSchema = projectRuleSchema.extend({ folder: z.string(), globs: z.array(z.string()).optional() });
export type NestedRule = z.infer<typeof nestedRuleSchema>;
