import { realpathSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { shell } from 'electron';
import { type Command, type CommandName, commandSchemas } from '#shared/commands';
import { codeOf, messageOf, NightjarError } from '#shared/errors';
import type { Human } from '#shared/source';
import { testAlerts } from './alerts.ts';
import { chooseFileToWrite, chooseFolder } from './choosers.ts';
import type { CommandHandlers } from './ipc.ts';
import { powerWarnings } from './power.ts';
import { settingsCommands } from './settings-commands.ts';
import type { Desk } from './types.ts';
import { push, showWindow } from './window.ts';

const PAST_A_CONFLICT = 'You can accept the other files or, in a git repository, commit all of them to a new branch.';

function runCommands({ supervisor, board }: Desk) {
  const forward = (name: CommandName) => (input: never, human: Human) =>
    // The window hears of the change before it gets the answer, so it never offers the old state's buttons again.
    supervisor.command(human, name, input).finally(board.flush);
  const names = Object.keys(commandSchemas) as CommandName[];
  return Object.fromEntries(names.map((name) => [name, forward(name)])) as Pick<CommandHandlers, CommandName>;
}

export function commandHandlers(desk: Desk): CommandHandlers {
  const { supervisor } = desk;
  const forwarded = runCommands(desk);
  let rehearsal = new AbortController();

  function remember({
    workspace,
    profile,
    objective: _o,
    models: _m,
    startAt: _s,
    ...choices
  }: Command<'start'>): void {
    const projects = { [realpathSync.native(workspace)]: { profile, choices, usedAt: Date.now() } };
    supervisor.updateSettings((settings) => ({ ...settings, projects: { ...settings.projects, ...projects } }));
  }

  return {
    ...forwarded,
    ...settingsCommands(desk),
    async start(input, human) {
      rehearsal.abort();
      const started = await forwarded.start(input, human);
      remember(input);
      return started;
    },
    async accept(input, human) {
      try {
        return await forwarded.accept(input, human);
      } catch (error) {
        if (codeOf(error) !== 'conflict') throw error;
        throw new NightjarError('conflict', `${messageOf(error)} ${PAST_A_CONFLICT}`);
      }
    },
    async rehearse(input, human) {
      rehearsal.abort();
      const mine = new AbortController();
      rehearsal = mine;
      const stop = () => mine.abort();
      const window = showWindow().once('closed', stop);
      const result = await supervisor
        .rehearse(human, input, mine.signal, (doing) => push({ kind: 'rehearsing', doing }))
        .finally(() => window.off('closed', stop));
      mine.signal.throwIfAborted();
      const unheard = (await testAlerts(null)).filter(({ ok }) => !ok).map(({ detail }) => detail);
      return { ...result, warnings: [...result.warnings, ...powerWarnings(), ...unheard] };
    },
    stopRehearsal: () => void rehearsal.abort(),
    chooseFolder,
    async openCopy({ runId }) {
      const folder = await supervisor.folder(runId);
      // Showing it, not opening it: macOS would launch a folder that the worker had dressed as an app.
      shell.showItemInFolder(folder);
      return folder;
    },
    async export({ runId, what }) {
      const filePath = await chooseFileToWrite(`nightjar-${runId}.${what === 'patch' ? 'patch' : 'md'}`);
      if (!filePath) return undefined;
      await writeFile(
        filePath,
        await (what === 'patch' ? supervisor.patch(runId, { binary: true }) : supervisor.report(runId)),
      );
      return filePath;
    },
  };
}
