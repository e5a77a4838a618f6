// A pipeline has the exit code of its last command, so `vitest | tail` exits 0 whatever the tests did.

/** What the executor adds to such a result, before the line with the exit code. */
export const pipelineNote = (codes: string[]): string => `[A pipeline's commands exited ${codes.join(' | ')}.]`;

export const hasPipelineNote = (result: string): boolean =>
  /^\[A pipeline's commands exited [\d |]+\.\]\nexit code: 0$/m.test(result.slice(-500));
