import { count, dollars } from '#shared/base/text';
import type { Spending } from '#shared/log/state';

export { clockOf, duration, when } from '#shared/words/time';

/** An unknown price is never shown as zero. */
export function spent({ cost, tokens, estimated, requests }: Spending): string {
  const amount = cost === null || requests === 0 ? `${count(tokens)} tokens` : dollars(cost);
  return estimated ? `about ${amount}` : amount;
}

export function size(bytes: number): string {
  const power = Math.min(4, Math.floor(Math.log10(Math.max(bytes, 1)) / 3));
  return `${Number((bytes / 1000 ** power).toPrecision(3))} ${['B', 'kB', 'MB', 'GB', 'TB'][power]}`;
}

// biome-ignore lint/suspicious/noControlCharactersInRegex: a terminal's colour codes begin with ESC
export const stripColours = (output: string): string => output.replace(/\x1b\[[\d;]*[A-Za-z]/g, '');
