import { APIConnectionError, APIError, OpenAI } from 'openai';
import { bodyIn, RequestFailed, SDK_OPTIONS } from '../client.ts';
import { createFetch } from '../http.ts';
import type { Access, Client } from '../wire.ts';

function fail(error: unknown): never {
  if (error instanceof APIConnectionError)
    throw new RequestFailed({ kind: 'unreachable', cause: error.cause ?? error });
  if (!(error instanceof APIError)) throw error;
  const { status, headers } = error;
  throw new RequestFailed({ kind: 'error', status, headers, body: error.error || bodyIn(error) });
}

export async function createClient({ baseUrl, key }: Access, path: string): Promise<Client> {
  const fetch = await createFetch(baseUrl, key ? { authorization: `Bearer ${key}` } : {});
  const sdk = new OpenAI({ ...SDK_OPTIONS, baseURL: baseUrl, fetch });
  return {
    post: (body, signal) => sdk.post(path, { body, signal }).asResponse().catch(fail),
    models: (signal) => sdk.get<unknown>('/models', { signal }).catch(fail),
  };
}
