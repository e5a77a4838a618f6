import * as z from 'zod';

const backendNameSchema = z.enum(['bubblewrap', 'seatbelt', 'docker']);
export type BackendName = z.infer<typeof backendNameSchema>;

/** A capability beyond the profile. Hosts are `host:port`. */
export const needsSchema = z.object({
  hosts: z.array(z.string()).optional(),
  read: z.array(z.string()).optional(),
  write: z.array(z.string()).optional(),
});
export type Needs = z.infer<typeof needsSchema>;

/** Something that the proxy or the executor saw refused. It is never taken from a command's output. */
export const refusalSchema = z.object({
  kind: z.enum(['hosts', 'read', 'write']),
  target: z.string(),
  reason: z.string(),
});
export type Refusal = z.infer<typeof refusalSchema>;

export const hostAttemptSchema = z.object({ host: z.string(), allowed: z.boolean(), reason: z.string().optional() });
export type HostAttempt = z.infer<typeof hostAttemptSchema>;

export const boundaryReportSchema = z.object({
  backend: backendNameSchema,
  /** Of the backend and its rules alone: the same profile on the same run gives the same hash after a restart. */
  hash: z.string(),
  /** Where commands see the workspace. */
  workdir: z.string(),
  covered: z.array(z.string()),
  rules: z.array(z.string()),
  unsupported: z.array(z.string()),
  probes: z.array(z.object({ name: z.string(), passed: z.boolean(), detail: z.string() })),
});
export type BoundaryReport = z.infer<typeof boundaryReportSchema>;

export interface Job {
  id: string;
  command: string;
  running: boolean;
  exitCode?: number;
}

/** One line of `nightjar doctor`. */
export interface Health {
  name: string;
  ok: boolean;
  detail: string;
  fix?: string;
}
