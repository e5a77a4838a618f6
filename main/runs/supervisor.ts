import { mkdirSync, realpathSync } from 'node:fs';
import { systemClock } from '#shared/clock';
import { type Command, commandSchemas } from '#shared/commands';
import { parseInput } from '#shared/errors';
import { Halt } from '#shared/halt';
import { defaultProfile } from '#shared/profile';
import { HOST } from '#shared/source';
import type { RunUpdate } from '#shared/view';
import { checkBackends } from '../sandbox/doctor.ts';
import { credentialsIn, estimateCopy } from '../workspace/estimate.ts';
import { checkGit } from '../workspace/git.ts';
import { acceptCommands } from './commands/accept.ts';
import { fileCommands } from './commands/files.ts';
import { fork } from './commands/fork.ts';
import { goalCommands } from './commands/goal.ts';
import { recheck } from './commands/recheck.ts';
import { requestCommands } from './commands/requests.ts';
import { rewind } from './commands/rewind.ts';
import type { Handlers } from './commands/types.ts';
import { workspaceFolder } from './create.ts';
import type { Host } from './host.ts';
import { queries } from './queries.ts';
import { Queue } from './queue.ts';
import { Registry } from './registry.ts';
import { rehearse } from './rehearse.ts';
import { settingsIn } from './settings.ts';
import { suggest } from './suggest/suggest.ts';
import type { Supervisor, SupervisorOptions } from './types.ts';

const HANDLERS: Handlers = {
  ...goalCommands,
  ...requestCommands,
  ...fileCommands,
  ...acceptCommands,
  rewind,
  fork,
  recheck,
};

export function createSupervisor(options: SupervisorOptions): Supervisor {
  mkdirSync(options.dataDir, { recursive: true, mode: 0o700 });
  const dataDir = realpathSync.native(options.dataDir);
  const settings = settingsIn(dataDir);
  const listeners = new Set<(update: RunUpdate) => void>();
  let concurrency: number | undefined;
  const host: Host = {
    ...{ ...options, dataDir, clock: options.clock ?? systemClock, settings: settings.read },
    queue: new Queue(() => (concurrency ??= settings.read().concurrency)),
    emit(update) {
      for (const listener of listeners) listener(update);
    },
  };
  const runs = new Registry(host);
  const drivers = () => runs.driving().flatMap((runId) => runs.driver(runId) ?? []);

  return {
    ...queries(runs),
    command: async (human, name, input) =>
      HANDLERS[name](runs, human, parseInput(commandSchemas[name], input) as Command<typeof name>),
    whenStopped: (runId) => runs.whenStopped(runId),
    driving: () => runs.driving(),
    subscribe(listener) {
      listeners.add(listener);
      return () => void listeners.delete(listener);
    },
    slept(from) {
      for (const { run } of drivers()) if (run.journal.sound) run.journal.append('run/slept', HOST, { from });
    },
    async shutdown() {
      for (const driver of drivers())
        driver.stop(new Halt('interrupted', 'Nightjar was closed while this run was going.'));
      await Promise.all(runs.driving().map((runId) => runs.whenStopped(runId)));
    },
    settings: settings.read,
    updateSettings(change) {
      const changed = settings.update(change);
      concurrency = changed.concurrency;
      host.queue.admit();
      return changed;
    },
    doctor: async () => [...(await checkBackends(await host.env(), dataDir)), await checkGit()],
    suggest: async (folder) => suggest(workspaceFolder(dataDir, folder)),
    estimate: async (folder, profile, exclude, signal) =>
      estimateCopy({ origin: workspaceFolder(dataDir, folder), profile, exclude, dataDir }, signal),
    credentials: async (folder, signal) =>
      credentialsIn(
        { origin: workspaceFolder(dataDir, folder), profile: defaultProfile(), exclude: [], dataDir },
        signal,
      ),
    rehearse: async (human, input, signal, onStep) =>
      rehearse(host, human, parseInput(commandSchemas.start, input), signal, onStep),
  };
}
