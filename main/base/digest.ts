import { hash } from 'node:crypto';

export const sha256 = (text: string | Buffer): string => hash('sha256', text);

const byKey = ([a]: [string, unknown], [b]: [string, unknown]) => (a < b ? -1 : 1);
const sortKeys = (_: string, value: unknown) =>
  value && typeof value === 'object' && !Array.isArray(value)
    ? Object.fromEntries(Object.entries(value).sort(byKey))
    : value;

/** The same for equal values, in whatever order their keys were written. */
export const digestOf = (value: unknown): string => sha256(JSON.stringify(value, sortKeys));
