import { hashOf } from '../body.ts';
import type { Target } from '../wire.ts';

/** Their Chat Completions know the field. Others refuse a field that they do not know. */
const PROVIDERS = ['openai', 'azure', 'openrouter'];

/** Requests with one key go to one cache. A conversation keeps its system prompt through compactions and restarts. */
export function cacheKeyOf(system: string, { endpoint, provider = '', quirks }: Target): string | undefined {
  const isKnown = endpoint.api === 'responses' || PROVIDERS.includes(provider);
  return isKnown && !quirks.includes('no-cache-key') ? hashOf(system) : undefined;
}
