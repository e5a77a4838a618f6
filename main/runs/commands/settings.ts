import { realpathSync } from 'node:fs';
import { NightjarError } from '#shared/base/errors';
import { parseMcpSettings } from '#shared/domain/mcp';
import { parseBaseUrl } from '#shared/domain/presets';
import { typedPath } from '../../base/files/typed-path.ts';
import { listModels } from '../../model/list.ts';
import { testEndpoint } from '../../model/probe.ts';
import type { AppContext } from '../app-context.ts';
import { checkedModels } from '../lifecycle/create.ts';
import type { SomeCommands } from './types.ts';

const MODEL_TEST_MS = 600_000;

export function settingsCommands({ settings, queue, env, keyFor }: AppContext) {
  async function reach(address: string, typedKey: string) {
    const baseUrl = parseBaseUrl(address);
    await env();
    return { baseUrl, key: typedKey || keyFor(baseUrl, null), signal: AbortSignal.timeout(MODEL_TEST_MS) };
  }

  return {
    async listModels(input) {
      const { baseUrl, key, signal } = await reach(input.baseUrl, input.key);
      return listModels(baseUrl, key, signal);
    },
    async testModel({ role, endpoint, key: typedKey }) {
      const { baseUrl, key, signal } = await reach(endpoint.baseUrl, typedKey);
      return testEndpoint({ ...endpoint, baseUrl }, key, role, signal);
    },
    savePreferences({ extraPath, models, ...change }) {
      settings.change(() => ({
        ...change,
        ...(models && { models: checkedModels(models) }),
        ...(extraPath && { extraPath: extraPath.map(typedPath) }),
      }));
      queue.concurrency = settings.read().concurrency;
    },
    rememberChoices: ({ workspace, profile, objective: _o, models: _m, startAt: _s, ...choices }) =>
      settings.change(({ projects }) => ({
        projects: { ...projects, [realpathSync.native(workspace)]: { profile, choices, usedAt: Date.now() } },
      })),
    addMcpServers({ json }) {
      const added = parseMcpSettings(json);
      if (Object.keys(added).length === 0) throw new NightjarError('bad-input', 'That JSON names no enabled server.');
      return settings.change(({ mcpServers }) => ({ mcpServers: { ...mcpServers, ...added } }));
    },
    markMcpServer: ({ name, computer }) =>
      settings.change(({ mcpServers }) => ({
        mcpServers: { ...mcpServers, ...(mcpServers[name] && { [name]: { ...mcpServers[name], computer } }) },
      })),
    removeMcpServer: ({ name }) =>
      settings.change(({ mcpServers: { [name]: _removed, ...mcpServers } }) => ({ mcpServers })),
  } satisfies SomeCommands;
}
