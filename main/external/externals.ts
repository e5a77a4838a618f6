import { browserTool } from './browser.ts';
import type { ExternalOptions, Externals } from './types.ts';
import { webFetchTool } from './web-fetch.ts';

/** The tools that act outside the sandbox. Only MCP servers start here, as their tools must be listed. */
export async function openExternals(options: ExternalOptions): Promise<Externals> {
  const policy = options.profile.external;
  const servers = Object.entries(options.servers).filter(
    ([, { computer }]) => policy[computer ? 'computer' : 'mcp'] !== 'deny',
  );
  const mcp = await Promise.all(
    servers.map(async ([name, server]) => (await import('./mcp.ts')).openServer(name, server, options)),
  );
  const browser = browserTool(options);
  const builtIn = [webFetchTool(options), browser.tool].filter((tool) => policy[tool.class] !== 'deny');
  return {
    tools: [...builtIn, ...mcp.flatMap(({ tools }) => tools)],
    async close() {
      await Promise.all([browser, ...mcp].map((one) => one.close()));
    },
  };
}
