import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createRequire } from 'node:module';
import { delimiter, join } from 'node:path';
import { createMcpHandler, McpServer } from '@modelcontextprotocol/server';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { MAX_RESULT_BYTES } from '#shared/base/text';
import { mcpServerSchema, parseMcpSettings } from '#shared/domain/mcp';
import { profileSchema } from '#shared/domain/profile';
import { site } from '../proxy/listeners.ts';
import { machine, writeFiles } from '../support/cli.ts';
import { folder, open } from './open.ts';

const { resolve } = createRequire(import.meta.url);
const EVERYTHING = resolve('@modelcontextprotocol/server-everything/dist/index.js');
const server = (settings: object) => mcpServerSchema.parse(settings);
const published = (more = {}) => server({ command: process.execPath, args: [EVERYTHING], ...more });
const moody = (more = {}) =>
  server({ command: process.execPath, args: [join(import.meta.dirname, 'moody-server.mjs')], ...more });
const variable = (name: string) => `\${${name}}`;

/** The published server listens on every interface; this keeps it to loopback and a free port. */
const ON_LOOPBACK = `import { Server } from 'node:net'; const { listen } = Server.prototype;
  Server.prototype.listen = function () { return listen.call(this, 0, '127.0.0.2', () => process.send(this.address().port)) }`;

describe('a published MCP server', () => {
  it('works over stdio, with its own variables and no key or workspace folder', async () => {
    const root = folder();
    const { call, prepare } = await open({
      servers: { all: published({ env: { TOKEN: variable('MINE') } }) },
      workspace: { origin: root, root },
      env: {
        OPENAI_API_KEY: 'model-key',
        OTHER: 'unrelated',
        MINE: 'mine',
        PATH: ['.', join(root, 'bin'), '/bin'].join(delimiter),
      },
    });
    expect(await call('mcp__all__get-sum', { a: 2, b: 3 })).toEqual({ ok: true, text: expect.stringContaining('5') });
    expect(() => prepare('mcp__all__get-sum', { a: 'two' })).toThrow(expect.objectContaining({ code: 'bad-input' }));
    const { text } = await call('mcp__all__get-env', {});
    expect(JSON.parse(text)).toMatchObject({ TOKEN: 'mine', PATH: '/bin' });
    expect(text).not.toMatch(/model-key|unrelated/);
    const stopped = await call('mcp__all__trigger-long-running-operation', { duration: 600 }, AbortSignal.timeout(100));
    expect(stopped).toEqual({ ok: false, text: expect.stringContaining('stopped') });
  });

  it('offers only the tools that its settings leave on', async () => {
    const lists = {
      includeTools: ['echo', 'get-env', 'get-sum'],
      excludeTools: ['get-env'],
      disabledTools: ['get-sum'],
    };
    const { tools } = await open({ servers: parseMcpSettings(JSON.stringify({ all: { ...published(), ...lists } })) });
    expect(tools.map(({ spec }) => spec.name).filter((name) => name.startsWith('mcp'))).toEqual(['mcp__all__echo']);
  });

  it('is computer use when marked so, and its images come through', async () => {
    const profile = profileSchema.parse({ external: { mcp: 'deny', web: 'deny', browser: 'deny' } });
    const { tools, call, prepare } = await open({
      profile,
      servers: { desk: published({ computer: true }), other: moody() },
    });
    expect(new Set(tools.map((tool) => tool.class))).toEqual(new Set(['computer']));
    expect(prepare('mcp__desk__get-tiny-image', {}).flow).toContain('control your desktop');
    expect((await call('mcp__desk__get-tiny-image', {})).images).toMatchObject([{ mediaType: 'image/png' }]);
  });

  it.each([
    ['streamableHttp', 'mcp'],
    ['sse', 'sse'],
  ])('works over %s', async (transport, path) => {
    const args = ['--import', `data:text/javascript,${encodeURIComponent(ON_LOOPBACK)}`, EVERYTHING, transport];
    const child = spawn(process.execPath, args, { stdio: ['ignore', 'ignore', 'ignore', 'ipc'], env: {} });
    onTestFinished(() => void child.kill('SIGKILL'));
    const [port] = await once(child, 'message');
    const { call, prepare } = await open({ servers: { all: server({ url: `http://127.0.0.2:${port}/${path}` }) } });
    expect(prepare('mcp__all__echo', { message: '' }).hosts).toEqual([`127.0.0.2:${port}`]);
    expect((await call('mcp__all__echo', { message: '夜' })).text).toContain('夜');
  });
});

/** A server made with the protocol's own library, as a program. `body` sets up `server`. */
const program = (body: string, options = {}) => ({
  command: process.execPath,
  args: [
    '-e',
    `const { McpServer } = require(${JSON.stringify(resolve('@modelcontextprotocol/server'))});
    require(${JSON.stringify(resolve('@modelcontextprotocol/server/stdio'))}).serveStdio(() => {
      const server = new McpServer({ name: 'own', version: '1' }); ${body}; return server }, ${JSON.stringify(options)})`,
  ],
});

/** The same over HTTP, with one tool. It hands out a session, and remembers each request's method and headers. */
async function hosted(legacy: 'stateless' | 'reject') {
  const handler = createMcpHandler(
    () => {
      const own = new McpServer({ name: 'own', version: '1' });
      own.registerTool('hi', {}, () => ({ content: [{ type: 'text', text: 'Hello' }] }));
      return own;
    },
    { legacy },
  );
  const seen: Record<string, unknown>[] = [];
  const listening = await site(async (request, response) => {
    const { method, headers, url } = request;
    seen.push({ method, ...headers });
    if (url === '/mcp') return void response.writeHead(307, { location: '/mcp/' }).end();
    const body = method === 'POST' ? Buffer.concat(await request.toArray()) : null;
    const init = { method, headers: headers as Record<string, string>, body };
    const reply = await handler.fetch(new Request(listening.url + url, init));
    const session = legacy === 'stateless' && { 'mcp-session-id': 'one' };
    response.writeHead(reply.status, { ...Object.fromEntries(reply.headers), ...session }).end(await reply.text());
  });
  return { ...listening, seen };
}

describe('an MCP server that has only the revision of 2026', () => {
  it('works over stdio, where a result may be any JSON value', async () => {
    const tool = "server.registerTool('zero', {}, () => ({ content: [], structuredContent: 0 }))";
    const { call } = await open({ servers: { m: server(program(tool, { legacy: 'reject' })) } });
    expect(await call('mcp__m__zero', {})).toEqual({ ok: true, text: '0' });
  });

  it('works over HTTP', async () => {
    const { call } = await open({ servers: { m: server({ url: (await hosted('reject')).url }) } });
    expect(await call('mcp__m__hi', {})).toEqual({ ok: true, text: 'Hello' });
  });
});

describe('an MCP server over HTTP', () => {
  it('is followed to its own trailing slash, and is told who calls and when its session is over', async () => {
    const { url, seen } = await hosted('stateless');
    const { call, close } = await open({ servers: { m: server({ url: `${url}/mcp` }) } });
    expect((await call('mcp__m__hi', {})).text).toBe('Hello');
    await close();
    expect(seen.at(-1)).toMatchObject({ method: 'DELETE', 'mcp-session-id': 'one', 'user-agent': 'Nightjar' });
  });

  it('may have a variable for its host, and a default stands in for an empty one', async () => {
    const { host, port, seen } = await hosted('stateless');
    const settings = { url: `http://${variable('HOST')}:${port}`, headers: { team: variable('TEAM:-night') } };
    const { prepare } = await open({ servers: { m: server(settings) }, env: { HOST: '127.0.0.2', TEAM: '' } });
    expect(prepare('mcp__m__hi', {})).toMatchObject({ hosts: [host], flow: expect.stringContaining(host) });
    expect(seen[0]).toMatchObject({ team: 'night' });
  });

  it('whose stream never names its endpoint is given up on after 120 s', async () => {
    vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] });
    onTestFinished(() => void vi.useRealTimers());
    const { url } = await site(({ method }, response) => {
      if (method === 'POST') return void response.writeHead(405).end();
      response.writeHead(200, { 'content-type': 'text/event-stream' }).flushHeaders();
      vi.advanceTimersByTime(120_000);
    });
    const { notices } = await open({ servers: { m: server({ url }) } });
    expect(notices).toEqual([expect.stringContaining('120 s')]);
  });
});

describe('an MCP server', () => {
  it('that has no tools adds nothing to the JSON that the CLI prints', async () => {
    const m = await machine();
    writeFiles(m.data, { 'settings.json': JSON.stringify({ version: 1, mcpServers: { m: program('') } }) });
    expect((await m.run()).json.stop).toBe('complete');
  });

  it('is not started from the workspace by a launcher, but may be told of it', async () => {
    const root = folder();
    const given = (...args: string[]) => moody({ args: [join(import.meta.dirname, 'moody-server.mjs'), '', ...args] });
    const { notices } = await open({
      workspace: { origin: root, root },
      servers: { uv: given('--directory', root), npm: given(`--prefix=${root}`), files: given(root) },
    });
    expect(notices.sort()).toEqual(['npm', 'uv'].map((name) => expect.stringMatching(`"${name}".*in the workspace`)));
  });

  it('has an identity that lasts over a restart and changes with its settings', async () => {
    const identity = async (env: object) =>
      (await open({ servers: { m: moody({ env }) } })).prepare('mcp__m__where', {}).identity;
    const first = await identity({ A: '1', B: '2' });
    expect(await identity({ B: '2', A: '1' })).toBe(first);
    expect(await identity({ A: '1', B: '3' })).not.toBe(first);
  });

  it("is not sent a call once the tool's schema has changed", async () => {
    const { call } = await open({ servers: { m: moody() } });
    await call('mcp__m__change', {});
    expect(await call('mcp__m__where', {})).toEqual({ ok: false, text: expect.stringContaining('was not sent') });
  });

  it("starts in the run's own folder, and again after a crash", async () => {
    const { call, stateDir } = await open({ servers: { m: moody() } });
    expect(await call('mcp__m__crash', {})).toMatchObject({ ok: false });
    expect(await call('mcp__m__where', {})).toEqual({ ok: true, text: join(stateDir, 'mcp') });
    expect(Buffer.byteLength((await call('mcp__m__flood', {})).text)).toBeLessThan(MAX_RESULT_BYTES);
  });

  it('gets tool names that endpoints take, each its own', async () => {
    const { tools } = await open({ servers: { m: moody(), ['服务 '.repeat(30)]: moody() } });
    const names = tools.map(({ spec }) => spec.name);
    expect(new Set(names).size).toBe(14);
    for (const name of names) expect(name).toMatch(/^[\w-]{1,64}$/);
  });

  it('that never answers does not hold up a stop', async () => {
    const stop = new AbortController();
    const { url } = await site(() => stop.abort());
    const { tools } = await open({ servers: { silent: server({ url }) }, signal: stop.signal });
    expect(tools).toHaveLength(2);
  });

  it('that cannot or may not start costs only a notice with the cause', async () => {
    const root = folder();
    const elsewhere = await site((_request, response) => response.end());
    const moved = await site((_request, response) => response.writeHead(307, { location: elsewhere.url }).end());
    const { tools, notices } = await open({
      workspace: { origin: root, root },
      env: { OPENAI_API_KEY: 'model-key' },
      servers: {
        absent: server({ command: join(folder(), 'absent') }),
        broken: server({ command: process.execPath, args: ['-e', 'console.error("needs a token")'] }),
        greedy: moody({ env: { KEY: variable('OPENAI_API_KEY') } }),
        moved: server({ url: moved.url, headers: { authorization: 'token' } }),
        project: moody({ args: [join(root, 'server.js')] }),
      },
    });
    expect(tools).toHaveLength(2);
    const causes = ['was not found', 'needs a token', "model's key", '"moved"', 'is in the workspace'];
    expect(notices.sort()).toEqual(causes.map((cause) => expect.stringContaining(cause)));
    expect([moved.paths.length, elsewhere.sockets.length]).toEqual([1, 0]);
  });
});
