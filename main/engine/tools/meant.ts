// Takes a call in any unambiguous form as it was meant. A tool, a request and the log's result see only our own form.
// What is not understood is left as it is, for the tool's own validation to name.
import { isDeepStrictEqual } from 'node:util';
import { attempt } from '../../base/attempt.ts';
import { type Args, FORMS, folded, REMARKS, unclear, wordMeant } from './synonyms.ts';

/** The part of a JSON schema that says what is expected. */
interface Expected {
  type?: string;
  enum?: string[];
  items?: Expected;
  properties?: Record<string, Expected>;
}

export const isArgs = (value: unknown): value is Args =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

/** Some models fill in every optional argument, with null, an empty string or zero. */
const isBlank = (value: unknown) => !value || (Array.isArray(value) && value.length === 0);

/** Some servers leave the namespace in the name. */
export const toolMeant = (name: string, names: readonly string[]): string | undefined =>
  wordMeant(name.replace(/^(functions|default_api)[.:]/, ''), names);

/** Text that stands for a number, a truth value, a list or an object. */
function decoded(value: unknown): unknown {
  if (typeof value !== 'string') return value;
  const parsed = attempt(() => JSON.parse(/^(true|false)$/i.test(value) ? value.toLowerCase() : value));
  return parsed === undefined ? value : parsed;
}

function valueMeant(given: unknown, expected: Expected): unknown {
  if (expected.type === 'string') {
    const value = Array.isArray(given) && given.length === 1 ? given[0] : given;
    if (typeof value === 'number') return String(value);
    return (typeof value === 'string' && expected.enum && wordMeant(value, expected.enum)) || value;
  }
  const value = decoded(given);
  if (expected.type === 'object' && isArgs(value)) return argsMeant(value, expected);
  if (expected.type === 'boolean' && (value === 0 || value === 1)) return value === 1;
  if (expected.type !== 'array' || value === null) return value;
  return value === '' ? [] : Array.isArray(value) ? value : [typeof given === 'string' ? given : value];
}

/** Throws `bad-input` for a call that can be read in two ways. */
export function argsMeant(given: Args, { properties = {} }: Expected): Args {
  const names = Object.keys(properties);
  const forms = FORMS.filter(({ ours }) => names.includes(ours));
  const args: Args = {};
  const givenAs = new Map<string, string>();

  function set(ours: string, name: string, raw: unknown): void {
    const value = valueMeant(raw, properties[ours] ?? {});
    if (value === null || (isBlank(value) && ours in args)) return;
    if (!isBlank(args[ours]) && !isDeepStrictEqual(args[ours], value))
      throw unclear(`${givenAs.get(ours)} and ${name} mean the same, but differ. Give only ${ours}.`);
    args[ours] = value;
    givenAs.set(ours, name);
  }

  const entries = Object.entries(given)
    .filter(([, value]) => value !== null)
    .map(([name, value]) => {
      const ours = wordMeant(name, names);
      const form = forms.find(({ from }) => from.some((one) => folded(one) === folded(ours ?? name)));
      return { name, value, ours, form };
    });
  for (const { name, value, ours, form } of entries) if (ours && !form) set(ours, name, value);
  for (const form of forms) {
    for (const { name, value } of entries.filter((entry) => entry.form === form)) {
      if (form.adds) args[form.ours] = isBlank(value) ? args[form.ours] : form.convert(value, args);
      else if (value !== '' || form.from.includes(form.ours)) set(form.ours, name, form.convert(value, args));
    }
  }
  const unknown = entries.filter(
    ({ name, value, ours, form }) => !ours && !form && !isBlank(value) && !REMARKS.includes(folded(name)),
  );
  return { ...args, ...Object.fromEntries(unknown.map(({ name, value }) => [name, value])) };
}
