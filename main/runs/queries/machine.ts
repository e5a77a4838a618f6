import { realpath } from 'node:fs/promises';
import { homedir } from 'node:os';
import { NightjarError } from '#shared/base/errors';
import { defaultProfile } from '#shared/domain/profile';
import { preferencesOf } from '#shared/domain/settings';
import { typedPath } from '../../base/files/typed-path.ts';
import { checkGit } from '../../base/git/git.ts';
import { Latest } from '../../base/latest.ts';
import { checkBackends, toolsOnPath } from '../../sandbox/doctor.ts';
import { credentialsIn, estimateCopy } from '../../workspace/copy/estimate.ts';
import type { AppContext } from '../app-context.ts';
import { workspaceFolder } from '../lifecycle/create.ts';
import { suggest } from '../suggest/suggest.ts';
import type { SomeQueries } from './types.ts';

/** What is asked before there is a run: of the settings, the sandboxes and a folder. */
export function machineQueries({ dataDir, settings, env }: AppContext) {
  const [estimating, searching] = [new Latest(), new Latest()];
  const placesOf = (folder: string) => ({ origin: workspaceFolder(dataDir, folder), dataDir });
  return {
    settings: settings.read,
    preferences: () => preferencesOf(settings.read(), homedir()),
    doctor: async () => ({
      health: [...(await checkBackends(await env(), dataDir)), await checkGit()],
      tools: toolsOnPath(await env()),
    }),
    async project(input) {
      const workspace = await realpath(typedPath(input.workspace)).catch(() => {
        throw new NightjarError('bad-input', `The folder ${input.workspace.trim()} does not exist.`);
      });
      const suggestions = await suggest(workspaceFolder(dataDir, workspace));
      return { workspace, suggestions, remembered: settings.read().projects[workspace] ?? {} };
    },
    credentials: ({ workspace }) =>
      credentialsIn({ ...placesOf(workspace), profile: defaultProfile(), exclude: [] }, searching.next()),
    estimate: ({ workspace, ...choices }) => estimateCopy({ ...placesOf(workspace), ...choices }, estimating.next()),
  } satisfies SomeQueries;
}
