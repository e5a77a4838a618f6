// Servers differ in every field, so what they send is read leniently: a value of the wrong type counts as absent.

import { attempt } from '../base/attempt.ts';

export type Fields = Record<string, unknown>;

export const isFields = (value: unknown): value is Fields =>
  typeof value === 'object' && value !== null && !Array.isArray(value);
export const fieldsOf = (value: unknown): Fields => (isFields(value) ? value : {});
export const listOf = (value: unknown): Fields[] => (Array.isArray(value) ? value.filter(isFields) : []);
export const textOf = (value: unknown): string => (typeof value === 'string' ? value : '');
export const countOf = (value: unknown): number | undefined =>
  typeof value === 'number' && Number.isFinite(value) && value >= 0 ? value : undefined;

/** Some servers send arguments as an object and not as its text. */
export const argumentsOf = (value: unknown): string =>
  typeof value === 'string' ? value : isFields(value) ? JSON.stringify(value) : '';

export const parseJson = (text: string): unknown => attempt(() => JSON.parse(text));

/** JSON with no lone surrogate. JSON.stringify writes one as an escape, which strict servers refuse. */
export const toJson = (value: unknown): string => withoutLoneSurrogates(JSON.stringify(value));

export function withoutLoneSurrogates(json: string): string {
  if (!/\\ud[89a-f]/i.test(json)) return json;
  const escapes = /\\\\|\\ud[89ab]\w\w\\ud[c-f]\w\w|(\\ud[89a-f]\w\w)/gi;
  return json.replace(escapes, (sequence, lone) => (lone ? '\ufffd' : sequence));
}
