// What the desktop adds to the API for its window: keys, dialogs, alerts and the board.
import { writeFile } from 'node:fs/promises';
import { nativeTheme, shell } from 'electron';
import type { Api } from '#shared/api/api';
import { codeOf, messageOf, NightjarError } from '#shared/base/errors';
import { parseBaseUrl } from '#shared/domain/presets';
import { testAlerts } from './alerts.ts';
import type { Board } from './board.ts';
import { chooseFileToWrite, chooseFolder } from './choosers.ts';
import type { OwnCommands, OwnQueries } from './ipc.ts';
import type { Keys } from './keys.ts';
import { powerWarnings } from './power.ts';
import { showWindow } from './window.ts';

const PAST_A_CONFLICT = 'You can accept the other files or, in a git repository, commit all of them to a new branch.';

let secretDrafts = '';

/** Until `env` has been awaited once, `keys` knows only the app's own environment, and not the login shell's. */
export const ownQueries = (api: Api, board: Board, keys: Keys, env: () => Promise<unknown>): OwnQueries => ({
  runs: () => board.flush().then(board.runs),
  view: async (input) => ({ ...(await api.ask('view', input)), stream: board.stream(input.runId) }),
  key: ({ baseUrl }) => env().then(() => keys.status(baseUrl)),
  secretDrafts({ replacement = secretDrafts }) {
    secretDrafts = replacement;
    return secretDrafts || null;
  },
});

export const ownCommands = ({ ask, act }: Api, keys: Keys): OwnCommands => ({
  async start({ anyway, ...input }, human) {
    const started = await act(human, 'start', { ...input, anyway });
    await act(human, 'rememberChoices', input);
    return started;
  },
  accept: (input, human) =>
    act(human, 'accept', input).catch((error) => {
      throw codeOf(error) === 'conflict'
        ? new NightjarError('conflict', `${messageOf(error)} ${PAST_A_CONFLICT}`)
        : error;
    }),
  async rehearse(input, human) {
    const stop = () => act(human, 'stopRehearsal', {});
    const window = showWindow().once('closed', stop);
    const result = await act(human, 'rehearse', input).finally(() => window.off('closed', stop));
    const unheard = (await testAlerts(null)).filter(({ ok }) => !ok).map(({ detail }) => detail);
    return { ...result, warnings: [...result.warnings, ...powerWarnings(), ...unheard] };
  },
  chooseFolder,
  async openCopy(input) {
    const folder = await ask('folder', input);
    // Showing it, not opening it: macOS would launch a folder that the worker had dressed as an app.
    shell.showItemInFolder(folder);
    return folder;
  },
  async export({ runId, what }) {
    const file = await chooseFileToWrite(`nightjar-${runId}.${what === 'patch' ? 'patch' : 'md'}`);
    if (file && what === 'patch') await writeFile(file, await ask('patchBytes', { runId, binary: true }), 'base64');
    else if (file) await writeFile(file, await ask('report', { runId }));
    return file;
  },
  async connect(input, human) {
    const models = await act(human, 'listModels', input);
    if (input.key) keys.save(parseBaseUrl(input.baseUrl), input.key);
    return models;
  },
  async saveModels(input, human) {
    for (const { baseUrl, key } of input.keys) if (key) keys.save(parseBaseUrl(baseUrl), key);
    await act(human, 'savePreferences', { models: input.models });
  },
  forgetKey: ({ baseUrl }) => void keys.forget(parseBaseUrl(baseUrl)),
  async savePreferences(input, human) {
    await act(human, 'savePreferences', input);
    if (input.theme) nativeTheme.themeSource = input.theme;
  },
  testAlerts: async ({ webhook }) => testAlerts(webhook ?? (await ask('settings', {})).webhook),
});
