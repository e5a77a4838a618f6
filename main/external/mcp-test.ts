import { mkdtemp } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { listed, plural } from '#shared/base/text';
import type { Health } from '#shared/domain/boundary';
import type { McpServer } from '#shared/domain/mcp';
import { defaultProfile } from '#shared/domain/profile';
import { attempt } from '../base/attempt.ts';
import { removeTree } from '../base/files/raw-files.ts';
import { withoutSecrets } from '../base/secrets/redact.ts';
import { openServer } from './mcp.ts';
import { filledIn } from './mcp-variables.ts';

/** A server that fails may repeat what it was given. */
function secretsOf(server: McpServer): string[] {
  const values = 'url' in server ? [server.url, ...Object.values(server.headers)] : Object.values(server.env);
  return values.flatMap((value) => [value, ...value.split(' ')]);
}

/** Starts a server as a run would, lists its tools and ends it. No tool is called. */
export async function testServer(name: string, server: McpServer, env: NodeJS.ProcessEnv): Promise<Health> {
  const stateDir = await mkdtemp(join(tmpdir(), 'nightjar-mcp-'));
  let failure: string | undefined;
  const { tools, close } = await openServer(name, server, {
    profile: defaultProfile(),
    servers: {},
    stateDir,
    env,
    connectInside: () => Promise.reject(new Error('A test has no sandbox.')),
    isOwnPort: () => false,
    onHost() {},
    onNotice(text) {
      failure = text;
    },
  });
  await close().finally(() => removeTree(stateDir));
  const secrets = secretsOf(attempt(() => filledIn(server, env)) ?? server);
  if (failure) return { name, ok: false, detail: withoutSecrets(failure, secrets) };
  if (tools.length === 0) return { name, ok: false, detail: 'It started, but offers no tool.' };
  const names = tools.map(({ spec }) => spec.name.replace(/^mcp__.*?__/, ''));
  return { name, ok: true, detail: `It started, and offers ${plural(tools.length, 'tool')}: ${listed(names)}` };
}
