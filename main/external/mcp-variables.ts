import { expandHome } from '#shared/base/home';
import type { McpServer } from '#shared/domain/mcp';
import { homeOf } from '../base/files/paths.ts';

/** Fills in `${NAME}`, `${env:NAME}` and `${NAME:-default}`, so that a token need not be stored in the settings. */
export function filledIn(server: McpServer, env: NodeJS.ProcessEnv): McpServer {
  const fill = (text: string) =>
    text.replace(/\$\{(?:env:)?(\w+)(?::-([^}]*))?\}/g, (_match, name: string, otherwise?: string) => {
      if (name.toUpperCase() === 'OPENAI_API_KEY') throw new Error("the model's key is never given to a server");
      const value = env[name] || (otherwise ?? env[name]);
      if (value === undefined) throw new Error(`the variable ${name} is not set`);
      return value;
    });
  const fillAll = (values: Record<string, string>) =>
    Object.fromEntries(Object.entries(values).map(([name, value]) => [name, fill(value)]));
  if ('url' in server) return { ...server, url: fill(server.url), headers: fillAll(server.headers) };
  const word = (text: string) => expandHome(fill(text), homeOf(env));
  return { ...server, command: word(server.command), args: server.args.map(word), env: fillAll(server.env) };
}
