import { nativeTheme } from 'electron';
import { NightjarError } from '#shared/errors';
import { parseMcpSettings } from '#shared/mcp';
import { parseBaseUrl } from '#shared/presets';
import type { Settings } from '#shared/settings';
import { checkedModels } from '../runs/create.ts';
import { testAlerts } from './alerts.ts';
import type { CommandHandlers } from './ipc.ts';
import { typedPath } from './typed-path.ts';
import type { Desk } from './types.ts';

const MODEL_TEST_MS = 600_000;

export function settingsCommands({ supervisor, keys, env }: Desk) {
  function save(change: (settings: Settings) => Partial<Settings>): undefined {
    nativeTheme.themeSource = supervisor.updateSettings((settings) => ({ ...settings, ...change(settings) })).theme;
  }

  async function reach(address: string, typed: string) {
    const baseUrl = parseBaseUrl(address);
    await env();
    return { baseUrl, key: typed || keys.keyFor(baseUrl), signal: AbortSignal.timeout(MODEL_TEST_MS) };
  }

  return {
    async connect(input) {
      const { baseUrl, key, signal } = await reach(input.baseUrl, input.key);
      // The app does not need the model client in order to launch.
      const { listModels } = await import('../model/list.ts');
      const models = await listModels(baseUrl, key, signal);
      if (input.key) keys.save(baseUrl, input.key);
      return models;
    },
    async testModel({ role, endpoint, key: typed }) {
      const { baseUrl, key, signal } = await reach(endpoint.baseUrl, typed);
      const { testEndpoint } = await import('../model/probe.ts');
      return testEndpoint({ ...endpoint, baseUrl }, key, role, signal);
    },
    saveModels(input) {
      const models = checkedModels(input.models);
      for (const { baseUrl, key } of input.keys) if (key) keys.save(parseBaseUrl(baseUrl), key);
      return save(() => ({ models }));
    },
    forgetKey: ({ baseUrl }) => void keys.forget(parseBaseUrl(baseUrl)),
    savePreferences: ({ extraPath, ...change }) =>
      save(() => ({ ...change, ...(extraPath && { extraPath: extraPath.map(typedPath) }) })),
    testAlerts: ({ webhook }) => testAlerts(webhook ?? supervisor.settings().webhook),

    addMcpServers({ json }) {
      const added = parseMcpSettings(json);
      if (Object.keys(added).length === 0) throw new NightjarError('bad-input', 'That JSON names no enabled server.');
      return save(({ mcpServers }) => ({ mcpServers: { ...mcpServers, ...added } }));
    },
    markMcpServer: ({ name, computer }) =>
      save(({ mcpServers }) => ({
        mcpServers: { ...mcpServers, ...(mcpServers[name] && { [name]: { ...mcpServers[name], computer } }) },
      })),
    removeMcpServer: ({ name }) => save(({ mcpServers: { [name]: _removed, ...mcpServers } }) => ({ mcpServers })),
  } satisfies Partial<CommandHandlers>;
}
