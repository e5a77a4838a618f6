import type { LocalCall } from '#shared/domain/tools';

/** How many seconds a call may take. Only the person's own commands may pass the profile's limit. */
export function timeLimit(call: LocalCall, isCheck: boolean, commandSeconds: number): number {
  const asked = call.tool === 'bash' && call.timeout_seconds ? call.timeout_seconds : commandSeconds;
  return isCheck ? asked : Math.min(asked, commandSeconds);
}

/** A timer set for longer than this fires at once. */
export const timerMs = (seconds: number): number => Math.min(seconds * 1000, 2 ** 31 - 1);
