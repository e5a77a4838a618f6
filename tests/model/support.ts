import { once } from 'node:events';
import { createServer, type IncomingHttpHeaders, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { onTestFinished } from 'vitest';
import { createModel } from '#main/model/model';
import type { CallOptions, ModelFailure, ModelRequest, ModelResult, Wait } from '#main/model/types';
import type { Clock } from '#shared/base/clock';
import type { Endpoint, Message, ToolSpec } from '#shared/domain/model';

export const KEY = 'sk-test-0123456789';
export const START = Date.parse('2030-03-01T22:00:00Z');
export const MINUTE = 60_000;
export const TOOLS: ToolSpec[] = [{ name: 'bash', description: 'Runs a command.', parameters: { type: 'object' } }];
export const HELLO: Message = { role: 'user', text: 'Hello.' };
export const APIS = ['chat', 'responses'] as const;

/** Time stands still until a test moves it. */
class FakeClock implements Clock {
  private time = START;
  private readonly sleepers = new Set<() => void>();

  now = () => this.time;

  sleepUntil(time: number, signal: AbortSignal): Promise<void> {
    return new Promise((resolve) => {
      const look = () => {
        if (this.time < time && !signal.aborted) return;
        this.sleepers.delete(look);
        signal.removeEventListener('abort', look);
        resolve();
      };
      this.sleepers.add(look);
      signal.addEventListener('abort', look);
      look();
    });
  }

  advance(ms: number): void {
    this.time += ms;
    for (const look of [...this.sleepers]) look();
  }
}

interface Received {
  url: string;
  headers: IncomingHttpHeaders;
  raw: string;
  body: { messages: Record<string, unknown>[]; input: Record<string, unknown>[] } & Record<string, unknown>;
  /** The client's port, which tells connections apart. */
  port: number | undefined;
}
export type Answer = (response: ServerResponse, request: Received) => void;

/** Gives the answers in turn, and the last one from then on. */
export async function serve(...answers: Answer[]) {
  const requests: Received[] = [];
  const server = createServer(async (request, response) => {
    const raw = Buffer.concat(await request.toArray()).toString();
    const { url = '', headers, socket } = request;
    const received = { url, headers, raw, body: JSON.parse(raw || '{}'), port: socket.remotePort };
    requests.push(received);
    answers[Math.min(requests.length, answers.length) - 1]?.(response, received);
  });
  server.requestTimeout = server.keepAliveTimeout = 0;
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  const { port } = server.address() as AddressInfo;
  return { server, port, requests, baseUrl: `http://127.0.0.1:${port}/v1` };
}

export const sse = (events: unknown[]): string =>
  events.map((event) => `data: ${typeof event === 'string' ? event : JSON.stringify(event)}\n\n`).join('');
export const open = (response: ServerResponse) => response.writeHead(200, { 'content-type': 'text/event-stream' });
export const stream =
  (...events: unknown[]): Answer =>
  (response) =>
    open(response).end(sse(events));
/** Sends the events and leaves the connection open. */
export const hang =
  (...events: unknown[]): Answer =>
  (response) =>
    open(response).write(sse(events));
export const json =
  (status: number, body: unknown, headers = {}): Answer =>
  (response) =>
    response.writeHead(status, { 'content-type': 'application/json', ...headers }).end(JSON.stringify(body));
export const error = (status: number, message: string, more = {}, headers = {}): Answer =>
  json(status, { error: { message, ...more } }, headers);

export const delta = (fields: object) => ({ choices: [{ index: 0, delta: fields }] });
export const finish = (reason: string, usage?: object) => ({ choices: [{ delta: {}, finish_reason: reason }], usage });
export const fragment = (id: string | undefined, index: number | undefined, name: string | undefined, args: string) =>
  delta({ tool_calls: [{ id, index, function: { name, arguments: args } }] });
export const says = (content: string, usage?: object) => stream(delta({ content }), finish('stop', usage), '[DONE]');
export const callsBash = (id = 'call_1') => stream(fragment(id, 0, 'bash', '{"n":1}'), finish('tool_calls'), '[DONE]');

export const messageItem = (text: string) => ({
  type: 'message',
  id: 'msg_1',
  role: 'assistant',
  content: [{ type: 'output_text', text }],
});
export const outputs = (items: object[], usage?: object) =>
  stream(...items.map((item) => ({ type: 'response.output_item.done', item })), {
    type: 'response.completed',
    response: { usage },
  });
/** Says "ok" in whichever API it is asked. */
export const ok: Answer = (response, request) =>
  (request.url.endsWith('/responses') ? outputs([messageItem('ok')]) : says('ok'))(response, request);

/** A model on its own server, whose waits pass at once. */
export async function setUp(answers: Answer[], settings: Partial<Endpoint> = {}) {
  const served = await serve(...answers);
  const endpoint: Endpoint = { baseUrl: served.baseUrl, model: 'small', api: 'chat', ...settings };
  const clock = new FakeClock();
  const waits: (Wait & { ms: number })[] = [];
  const options: CallOptions = {
    signal: new AbortController().signal,
    clock,
    deadline: START + 720 * MINUTE,
    hasAnswered: true,
    mayRequest: () => true,
    onWait(wait) {
      const ms = wait.until - clock.now();
      waits.push({ ...wait, ms });
      clock.advance(ms);
    },
  };
  const askerFor =
    (model = createModel(endpoint, KEY)) =>
    (request: Partial<ModelRequest> = {}, more: Partial<CallOptions> = {}) =>
      model.complete({ system: 'Work.', messages: [HELLO], tools: TOOLS, ...request }, { ...options, ...more });
  return { ...served, endpoint, clock, waits, options, askerFor, ask: askerFor() };
}

export function success(result: ModelResult) {
  if (!result.ok) throw new Error(result.failure.message);
  return result;
}

export function failure(result: ModelResult): ModelFailure {
  if (result.ok) throw new Error(`Expected a failure, and got ${JSON.stringify(result.reply)}`);
  return result.failure;
}
