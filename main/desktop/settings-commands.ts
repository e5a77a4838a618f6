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

  /** The probes load the model client, which the app does not need in order to launch. */
  async function probe(address: string, typed: string) {
    const baseUrl = parseBaseUrl(address);
    const [probes] = await Promise.all([import('../model/probe.ts'), env()]);
    return { ...probes, baseUrl, key: typed || keys.keyFor(baseUrl), signal: AbortSignal.timeout(MODEL_TEST_MS) };
  }

  return {
    async connect(input) {
      const { listModels, baseUrl, key, signal } = await probe(input.baseUrl, input.key);
      const models = await listModels(baseUrl, key, signal);
      if (input.key) keys.save(baseUrl, input.key);
      return models;
    },
    async testModel({ role, endpoint, key: typed }) {
      const { testEndpoint, baseUrl, key, signal } = await probe(endpoint.baseUrl, typed);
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
