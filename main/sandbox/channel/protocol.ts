// What the host and the executor say to each other. The executor imports only the types.
import * as z from 'zod';
import { MAX_RESULT_BYTES } from '#shared/base/text';
import { MAX_IMAGE_BYTES } from '#shared/domain/images';
import type { LocalCall } from '#shared/domain/tools';

export interface Probes {
  /** Files to create. */
  create: string[];
  /** Existing paths to test for write access, without changing them. */
  alter: string[];
  /** Paths to open, without reading them. */
  open: string[];
  port: number;
  variable: string;
}

export interface Settings {
  workdir: string;
  env: Record<string, string>;
  umask: number;
  commandSeconds: number;
  /** Where output too long for a result is kept. */
  outputDir: string;
  /** A folder on a file system that has named pipes. */
  pipeDir: string;
  ripgrep?: string;
  /** Set only once the probes have shown that /proc lists the boundary's processes and no others. */
  limits?: { memoryMb: number; processes: number };
  /** Ports to carry to the host. */
  services: number[];
  /** The host's own listener for the proxy, where the loopback is shared. */
  proxyUrl?: string;
}

export type HostMessage =
  | { type: 'probe'; probes: Probes }
  | { type: 'start'; settings: Settings }
  | { type: 'call'; id: number; call: LocalCall; isCheck: boolean; live: boolean }
  | { type: 'cancel'; id: number };

export const MAX_IMAGE_CHARS = 4 * Math.ceil(MAX_IMAGE_BYTES / 3);

const id = z.int();
const text = z.string().max(MAX_RESULT_BYTES);
const short = z.string().max(4096);

const findingsSchema = z.object({
  /** For each path, the error's code, or null if it worked. */
  create: z.array(short.nullable()),
  alter: z.array(short.nullable()),
  /** For each path, its modification time, or null if it could not be opened. */
  open: z.array(z.number().nullable()),
  connected: z.boolean(),
  sawVariable: z.boolean(),
  pidNamespace: short.nullable(),
});
export type Findings = z.infer<typeof findingsSchema>;

const outcomeSchema = z.object({
  /** False if the tool could not do what was asked. A command that ran is `ok` whatever its exit code. */
  ok: z.boolean(),
  /** For the model: at most MAX_RESULT_BYTES. A foreground command's ends with `exit code: N`. */
  text,
  /** In base64, the file that `read` took for an image. The host decides whether it is one. */
  image: z.string().max(MAX_IMAGE_CHARS).optional(),
  exitCode: z.int().optional(),
  timedOut: z.boolean().optional(),
  /** A path that a file tool could not reach. The host decides whether that was the boundary's doing. */
  unreached: z.object({ access: z.enum(['read', 'write']), path: short }).optional(),
});
export type ExecutorResult = z.infer<typeof outcomeSchema>;

export const executorMessageSchema = z.discriminatedUnion('type', [
  z.object({ type: z.literal('findings'), findings: findingsSchema }),
  z.object({ type: z.literal('started'), error: short.optional() }),
  z.object({ type: z.literal('result'), id, outcome: outcomeSchema }),
  z.object({ type: z.literal('output'), id, text }),
  z.object({
    type: z.literal('jobs'),
    jobs: z.array(z.object({ id: short, command: short, running: z.boolean(), exitCode: z.int().optional() })).max(256),
  }),
]);
export type ExecutorMessage = z.infer<typeof executorMessageSchema>;
