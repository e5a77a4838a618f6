import type * as z from 'zod';

export type ErrorCode =
  | 'bad-input'
  | 'not-found'
  | 'locked'
  | 'stale-revision'
  | 'illegal'
  | 'conflict'
  | 'unreviewed'
  | 'folder-changed'
  | 'folder-missing'
  | 'would-lose-work'
  | 'newer-format'
  | 'sandbox-error'
  | 'log-error'
  | 'failed';

/** A failure that we foresaw. Its message names the cause, and the fix where there is one, for a person to read. */
export class NightjarError extends Error {
  constructor(
    readonly code: ErrorCode,
    message: string,
  ) {
    super(message);
  }
}

export const messageOf = (error: unknown): string => (error instanceof Error ? error.message : String(error));

/** Such as `ENOENT`. */
export const codeOf = (error: unknown): string | undefined => (error as { code?: string } | undefined)?.code;

/** A dropped argument would make a call do something other than what was meant, so it is refused by name. */
export function expectKnownArguments(args: object, known: string[]): void {
  const unknown = Object.keys(args).filter((name) => !known.includes(name));
  if (unknown.length === 0) return;
  const names = unknown.slice(0, 5).map((name) => JSON.stringify(name.slice(0, 60)));
  const advice = known.length > 0 ? `Use only: ${known.join(', ')}.` : 'It takes none.';
  throw new NightjarError('bad-input', `Not run: there is no argument ${names.join(' or ')}. ${advice}`);
}

/** The input as the schema reads it, or a `bad-input` error that names each field at fault. */
export function parseInput<S extends z.ZodType>(schema: S, input: unknown): z.output<S> {
  const result = schema.safeParse(input);
  if (result.success) return result.data;
  // A message of our own names its subject. One of zod's needs the field's name.
  const faults = result.error.issues.map(({ path, message }) =>
    /^(Invalid|Too|Unrecognized)/.test(message) && path.length > 0 ? `${path.join('.')}: ${message}` : message,
  );
  throw new NightjarError('bad-input', `${[...new Set(faults)].slice(0, 5).join('; ')}.`);
}
