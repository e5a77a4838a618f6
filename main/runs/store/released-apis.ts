// Builds up to 0.3 know only Chat Completions and Responses, and refuse settings or a log that name another API.

import { NightjarError } from '#shared/base/errors';
import { defaultApi } from '#shared/domain/presets';
import { type Fields, isFields } from '../../model/json.ts';

function withEachEndpoint<T>(value: T, change: (endpoint: Fields) => Fields): T {
  if (!isFields(value)) return value;
  const parts = Object.fromEntries(Object.entries(value).map(([name, part]) => [name, withEachEndpoint(part, change)]));
  return (typeof parts.baseUrl === 'string' && 'api' in parts ? change(parts) : parts) as T;
}

/** Settings name Messages in a field of its own. Those builds pass over it and use Chat Completions, which Anthropic has too. */
export const toStored = <T>(models: T): T =>
  withEachEndpoint(models, (each) => (each.api === 'messages' ? { ...each, api: 'chat', laterApi: each.api } : each));

export const fromStored = <T>(models: T): T =>
  withEachEndpoint(models, ({ laterApi, ...each }) => ({ ...each, api: laterApi ?? each.api }));

/** A run in log format 1 reaches Anthropic as it always did. */
export const inFormat1 = <T>(config: T): T =>
  withEachEndpoint(config, (each) => {
    if (each.api !== 'messages') return each;
    if (defaultApi(String(each.baseUrl)) === 'messages') return { ...each, api: 'chat' };
    throw new NightjarError(
      'bad-input',
      'An earlier Nightjar began this run, so it cannot use the Messages API. Choose another API, or start a new run.',
    );
  });
