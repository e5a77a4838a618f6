import type { CallToolResult, Client, Tool } from '@modelcontextprotocol/client';
import { CfWorkerJsonSchemaValidator } from '@modelcontextprotocol/client/validators/cf-worker';
import { messageOf, NightjarError } from '#shared/base/errors';
import { normalizeHostPort } from '#shared/domain/hosts';
import { IMAGE_TYPES } from '#shared/domain/images';
import type { McpServer } from '#shared/domain/mcp';
import type { Image } from '#shared/domain/model';
import { DEFAULT_COMMAND_SECONDS } from '#shared/domain/profile';
import { attempt } from '../base/attempt.ts';
import { digestOf } from '../base/digest.ts';
import { excerpt, limited } from './calls.ts';
import { type Connection, connectServer } from './mcp-server.ts';
import { filledIn } from './mcp-variables.ts';
import type { ExternalCall, ExternalOptions, ExternalResult, Externals, ExternalTool } from './types.ts';

const MAX_IMAGES = 4;
/** Endpoints refuse a whole request over one tool's name or description. */
const MAX_NAME_LENGTH = 64;
const MAX_DESCRIPTION_LENGTH = 1024;

/** A name that had to be changed ends in a hash, so that two tools never share one. */
function toolName(server: string, tool: string): string {
  const name = `mcp__${server}__${tool}`;
  const plain = name.replace(/[^\w-]/g, '_');
  if (plain === name && name.length <= MAX_NAME_LENGTH && !/__|_$/.test(server)) return name;
  return `${plain.slice(0, MAX_NAME_LENGTH - 9)}_${digestOf([server, tool]).slice(0, 8)}`;
}

function resultOf({ content, structuredContent, isError }: CallToolResult): ExternalResult {
  const images: Image[] = [];
  const parts = content.map((part) => {
    if (part.type === 'text') return part.text;
    if (part.type === 'resource_link') return `${part.name}: ${part.uri}`;
    if (part.type === 'resource')
      return 'text' in part.resource ? part.resource.text : `[${part.resource.uri}: not text]`;
    if (!IMAGE_TYPES.includes(part.mimeType) || images.length === MAX_IMAGES) return `[${part.mimeType} left out]`;
    return `[image ${images.push({ mediaType: part.mimeType, base64: part.data })}]`;
  });
  if (structuredContent !== undefined && !content.some(({ type }) => type === 'text'))
    parts.push(JSON.stringify(structuredContent));
  return { ok: !isError, text: excerpt(parts.join('\n'), 0, () => 'left out'), ...(images.length > 0 && { images }) };
}

/** The schema is copied because the validator marks it. One that cannot be read is left to the server to enforce. */
function faultIn(args: unknown, schema: object): string | undefined {
  if (typeof args !== 'object' || !args || Array.isArray(args)) return 'The arguments must be a JSON object.';
  return attempt(() => new CfWorkerJsonSchemaValidator().getValidator(structuredClone(schema))(args).errorMessage);
}

type Reach = Pick<ExternalCall, 'hosts' | 'flow'>;

function reachOf(name: string, server: McpServer): Reach {
  const url = 'url' in server ? new URL(server.url) : undefined;
  const where = url ? `at ${url.host}` : 'on this computer';
  const power = server.computer ? 'can see and control your desktop' : 'acts outside the sandbox';
  return {
    hosts: url ? [normalizeHostPort(url.origin)] : [],
    flow: `Sends the arguments to the MCP server "${name}" ${where}, which ${power}. Its reply goes to the model.`,
  };
}

/** A server that does not start costs its tools and a notice, never the run. */
export async function openServer(name: string, server: McpServer, options: ExternalOptions): Promise<Externals> {
  const closing = new AbortController();
  const giveUp = AbortSignal.any([closing.signal, options.signal ?? closing.signal]);
  let connection: Promise<Connection> | undefined;
  const disconnect = async (one = connection) => (await one?.catch(() => undefined))?.close();
  const identityOf = (tool: Tool) => digestOf([name, server, tool.name, tool.description, tool.inputSchema]);

  /** Lists the tools as they are now. A server that has died, or has forgotten us, is connected to again. */
  async function listed(): Promise<{ client: Client; tools: Tool[] }> {
    const list = async ({ client }: Connection) => ({
      client,
      tools: (await client.listTools(undefined, { cacheMode: 'refresh' })).tools,
    });
    const before = connection;
    const current = await before?.then(list).catch(() => undefined);
    if (current) return current;
    if (!connection || connection === before) {
      connection = disconnect(before).then(() => connectServer(filledIn(server, options.env), options, giveUp));
    }
    return list(await connection);
  }

  async function call(tool: Tool, args: Record<string, unknown>, signal: AbortSignal, timeout: number) {
    const { client, tools } = await listed();
    if (!tools.some((now) => identityOf(now) === identityOf(tool))) {
      throw new Error('The server has changed or removed this tool since it was offered, so the call was not sent.');
    }
    return resultOf(await client.callTool({ name: tool.name, arguments: args }, { signal, timeout }));
  }

  function offer(tool: Tool, reach: Reach): ExternalTool {
    const { $schema: _, ...schema } = tool.inputSchema;
    const seconds = options.profile.limits.commandSeconds ?? DEFAULT_COMMAND_SECONDS;
    return {
      spec: {
        name: toolName(name, tool.name),
        description: (tool.description ?? '').slice(0, MAX_DESCRIPTION_LENGTH).toWellFormed(),
        parameters: { properties: {}, ...schema },
      },
      class: server.computer ? 'computer' : 'mcp',
      prepare(given) {
        const fault = faultIn(given, tool.inputSchema);
        if (fault) throw new NightjarError('bad-input', fault);
        const args = given as Record<string, unknown>;
        return {
          args,
          identity: identityOf(tool),
          ...reach,
          run: (stop) => limited(seconds, stop, (signal) => call(tool, args, signal, seconds * 1000)),
        };
      },
    };
  }

  async function close(): Promise<void> {
    closing.abort();
    await disconnect();
  }

  try {
    const wanted = ({ name }: Tool) =>
      (server.includeTools?.includes(name) ?? true) && !server.excludeTools?.includes(name);
    const tools = (await listed()).tools.filter(wanted);
    const reach = reachOf(name, filledIn(server, options.env));
    return { tools: [...new Map(tools.map((tool) => [tool.name, offer(tool, reach)])).values()], close };
  } catch (error) {
    await close();
    options.onNotice(
      `The MCP server "${name}" did not start, so its tools are missing: ${messageOf(error).slice(0, 1000)}`,
    );
    return { tools: [], close };
  }
}
