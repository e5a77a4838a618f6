import { Anthropic, APIConnectionError, APIError } from '@anthropic-ai/sdk';
import { presetAt } from '#shared/domain/presets';
import { bodyIn, RequestFailed, SDK_OPTIONS } from '../client.ts';
import { createFetch } from '../http.ts';
import { fieldsOf } from '../json.ts';
import type { Access, Client } from '../wire.ts';

/** The version that the SDK's types describe. */
const API_VERSION = '2026-10-21';
/** The largest page of models. */
const PAGE = 1000;

function fail(error: unknown): never {
  if (error instanceof APIConnectionError)
    throw new RequestFailed({ kind: 'unreachable', cause: error.cause ?? error });
  if (!(error instanceof APIError)) throw error;
  const { status, headers } = error;
  // The SDK ends its message with the request's path and id.
  const body = fieldsOf(error.error).error || error.error || bodyIn(error).replace(/ \((request_id|path): .*\)$/, '');
  throw new RequestFailed({ kind: 'error', status, headers, body });
}

export async function createClient({ baseUrl, key }: Access): Promise<Client> {
  const fetch = await createFetch(baseUrl, {
    'anthropic-version': API_VERSION,
    ...(key && { authorization: `Bearer ${key}` }),
    // Other servers of this API may know only the header that it began with.
    ...(key && presetAt(baseUrl)?.id !== 'anthropic' && { 'x-api-key': key }),
  });
  // Providers give this API's address both with its /v1 and without.
  const baseURL = baseUrl.replace(/\/v1$/, '');
  const sdk = new Anthropic({ ...SDK_OPTIONS, baseURL, fetch, streamIdleTimeout: null, openTelemetry: false });
  return {
    post: (body, signal) => sdk.post('/v1/messages', { body, signal }).asResponse().catch(fail),
    models: (signal) => sdk.get<unknown>('/v1/models', { query: { limit: PAGE }, signal }).catch(fail),
  };
}
