// What the text of a flag stands for.

import { closeSync, openSync, readSync } from 'node:fs';
import { InvalidArgumentError } from 'commander';
import { messageOf, NightjarError } from '#shared/base/errors';
import { nextTime } from '#shared/base/time';
import type { Endpoint } from '#shared/domain/model';
import { type RoundName, roundNameSchema } from '#shared/log/rounds';

const MAX_FILE_BYTES = 1_000_000;

export function wholeNumber(least: number): (text: string) => number {
  return (text) => {
    if (/^\d+$/.test(text.trim()) && Number(text) >= least && Number.isSafeInteger(Number(text))) return Number(text);
    throw new InvalidArgumentError(`It must be a whole number, ${least} or more.`);
  };
}

export const roundName =
  (least: number) =>
  (text: string): RoundName =>
    roundNameSchema.safeParse(text.trim()).data ?? wholeNumber(least)(text);

export function amount(text: string): number {
  if (/^\d*\.?\d+$/.test(text.trim())) return Number(text);
  throw new InvalidArgumentError('It must be a number of US dollars, such as 2.50.');
}

export function prices(text: string): Endpoint['prices'] {
  const [input, output, cachedInput, ...rest] = text.split(',').map(amount);
  if (input === undefined || output === undefined || rest.length > 0)
    throw new InvalidArgumentError('Write it as 1.25,10 or 1.25,10,0.125.');
  return { input, output, cachedInput };
}

export const collect = (value: string, earlier: string[] = []): string[] => [...earlier, value];

/** Such as `1,3`, added to those of the same flag before. */
export const numbers = (text: string, earlier: number[] = []): number[] => [
  ...earlier,
  ...text.split(',').map(wholeNumber(1)),
];

export const time = (text: string): number => nextTime(text, Date.now());

/** A pipe has no size to look at, so reading stops at the limit. */
export function readText(file: string): string {
  try {
    const bytes = Buffer.allocUnsafe(MAX_FILE_BYTES + 1);
    const fd = openSync(file, 'r');
    let size = 0;
    for (let read = 1; read > 0; size += read) read = readSync(fd, bytes.subarray(size));
    closeSync(fd);
    if (size > MAX_FILE_BYTES) throw new Error('it is larger than 1 MB');
    return new TextDecoder('utf-8', { fatal: true }).decode(bytes.subarray(0, size));
  } catch (error) {
    const cause = error instanceof TypeError ? 'it is not UTF-8 text. Save it as UTF-8' : messageOf(error);
    throw new NightjarError('bad-input', `${file} cannot be read: ${cause}.`);
  }
}
