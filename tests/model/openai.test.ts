// What Nightjar uses of the openai package beyond its documentation. These fail if an upgrade changes any of it.
import { Readable } from 'node:stream';
import { _iterSSEMessages } from 'openai/core/streaming';
import { describe, expect, test, vi } from 'vitest';
import { createClient } from '#main/model/client';
import { ok, serve } from './support.ts';

describe('the client', () => {
  test("hands our fetchWithTimeout the caller's own bytes and signal, and gives its answer back unread", async () => {
    const client = await createClient((await serve()).baseUrl, undefined);
    const answer = { ok: true, status: 200, headers: { get: () => null } } as unknown as Response;
    const dispatch = vi.spyOn(client, 'fetchWithTimeout').mockResolvedValue(answer);
    const [body, { signal }] = [Buffer.from('{}'), new AbortController()];
    expect(await client.post('/responses', { body, signal }).asResponse()).toBe(answer);
    expect(dispatch.mock.calls[0]?.[1]?.body).toBe(body);
    expect(dispatch.mock.calls[0]?.[1]?.signal).toBe(signal);
  });

  test('puts no time limit of its own on a request', async () => {
    const { baseUrl } = await serve((response, request) => setTimeout(ok, 20, response, request));
    const client = await createClient(baseUrl, undefined);
    const response = await client.post('/responses', { body: Buffer.from('{}'), timeout: 1 }).asResponse();
    expect(response.status).toBe(200);
  });
});

describe('_iterSSEMessages', () => {
  const decode = (text: string, request = new AbortController()) =>
    _iterSSEMessages({ body: Readable.from([Buffer.from(text)]) } as unknown as Response, request);

  test('reads a body that is no web stream, and gives every event as it came, also a last one left open', async () => {
    const text = ': ping\n\ndata:\n\nevent: error\ndata: words\n\ndata: [DONE]\n\ndata: {}';
    expect(await Readable.from(decode(text)).toArray()).toMatchObject([
      { event: null, data: '' },
      { event: 'error', data: 'words' },
      { event: null, data: '[DONE]' },
      { event: null, data: '{}' },
    ]);
  });

  test('does not abort a request that is left early, which would cost its connection', async () => {
    const request = new AbortController();
    for await (const _ of decode('data: 1\n\ndata: 2\n\n', request)) break;
    expect(request.signal.aborted).toBe(false);
  });
});
