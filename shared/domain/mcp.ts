import * as z from 'zod';
import { messageOf, NightjarError } from '../base/errors.ts';
import { opensObject, parseJsonc } from '../base/jsonc.ts';
import { faultWords } from '../base/plain-words.ts';

const strings = z.record(z.string(), z.string()).default({});
const toolNames = z.array(z.string()).optional();
/** `computer` marks a server that drives the desktop. The lists say which of its tools the worker is offered. */
const common = { computer: z.boolean().default(false), includeTools: toolNames, excludeTools: toolNames };

/** An MCP server that the person set up. */
export const mcpServerSchema = z.union([
  z.object({ command: z.string().min(1), args: z.array(z.string()).default([]), env: strings, ...common }),
  z.object({ url: z.url(), headers: strings, ...common }),
]);
export type McpServer = z.infer<typeof mcpServerSchema>;

const MAX_LENGTH = 200_000;
const EXAMPLE = '{ "mcpServers": { "name": { "command": "npx", "args": ["…"] } } }';

const bad = (message: string) => new NightjarError('bad-input', message);
const isObject = (value: unknown): value is Record<string, unknown> =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

/** JSON as it is copied from a README or an editor: fenced, with comments and trailing commas, or without its braces. */
function looseJson(pasted: string): unknown {
  const fenced = /^ *```.*\r?\n([\s\S]*?)^ *```/m.exec(pasted)?.[1] ?? pasted;
  const straight = fenced.includes('"') ? fenced : fenced.replace(/[“”]/g, '"');
  const json = straight.trim().replace(/,$/, '');
  try {
    return parseJsonc(opensObject(json) ? json : `{${json}\n}`);
  } catch (error) {
    throw bad(`The MCP settings are not valid JSON: ${messageOf(error)}. They should look like ${EXAMPLE}.`);
  }
}

function readServer(name: string, entry: Record<string, unknown>): McpServer {
  const refuse = (why: string) => bad(`The MCP server "${name}" ${why}.`);
  const text = z.union([z.string(), z.number(), z.boolean()]).transform(String);
  const texts = z.record(z.string(), text).default({});
  const parsed = z
    .object({
      command: z.string().trim().min(1).optional(),
      args: z.array(text).optional(),
      env: texts,
      url: z.url({ protocol: /^https?$/ }).optional(),
      headers: texts,
      ...common,
      disabledTools: toolNames,
    })
    .safeParse(
      {
        ...entry,
        url: entry.url ?? entry.serverUrl ?? entry.httpUrl,
        includeTools: entry.includeTools ?? entry.enabledTools,
      },
      { error: (issue) => `it ${faultWords(issue)}` },
    );
  const issue = parsed.error?.issues[0];
  if (!parsed.data) throw refuse(`has a bad "${issue?.path.join('.')}": ${issue?.message}`);
  const { command, args, env, url, headers, disabledTools, ...chosen } = parsed.data;
  if (disabledTools) chosen.excludeTools = [...(chosen.excludeTools ?? []), ...disabledTools];
  const placeholder = /\$\{(input:|workspace)\w*/.exec(JSON.stringify(parsed.data))?.[0];
  if (placeholder) throw refuse(`uses ${placeholder}…}, which only an editor can fill in. Write the value itself`);
  const unsupported = ['cwd', 'envFile'].find((key) => entry[key]);
  if (unsupported) throw refuse(`sets "${unsupported}", which Nightjar does not take. Use absolute paths and "env"`);
  if (url && !command) return { url, headers, ...chosen };
  if (url || !command) throw refuse('needs either a "command" or a "url"');
  // Some editors take a whole command line. A path may hold spaces, so only a bare program name is split off.
  const line = !args?.length && /^[\w.-]+\s/.test(command) ? command.match(/(?:"[^"]*"|'[^']*'|\S)+/g) : null;
  const [program = command, ...rest] = line?.map((word) => word.replace(/(["'])(.*?)\1/g, '$2')) ?? [];
  return { command: program, args: line ? rest : (args ?? []), env, ...chosen };
}

/** The servers in pasted `mcpServers` JSON, or in VS Code's `servers`. Disabled ones are left out. Throws `bad-input`. */
export function parseMcpSettings(text: string): Record<string, McpServer> {
  if (text.length > MAX_LENGTH) throw bad(`The MCP settings may have at most ${MAX_LENGTH} characters.`);
  let servers = looseJson(text);
  for (const key of ['mcp', 'mcpServers', 'servers']) {
    const inner = isObject(servers) ? servers[key] : undefined;
    if (isObject(inner) && !('command' in inner || 'url' in inner)) servers = inner;
  }
  const entries = Object.entries(servers as object).flatMap(([name, entry]) => {
    if (!isObject(entry)) throw bad(`"${name}" is not a named server. The MCP settings should look like ${EXAMPLE}.`);
    return entry.disabled === true || entry.enabled === false ? [] : [[name, readServer(name, entry)] as const];
  });
  return Object.fromEntries(entries);
}
