import { randomUUID } from 'node:crypto';
import { realpath } from 'node:fs/promises';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { codeOf, messageOf, NightjarError } from '#shared/base/errors';
import { fromChosen, fromOrigin, profileFromOrigin } from '#shared/domain/folder';
import { defaultProfile } from '#shared/domain/profile';
import { preferencesOf } from '#shared/domain/settings';
import { typedPath } from '../../base/files/typed-path.ts';
import { checkGit } from '../../base/git/git.ts';
import { Latest } from '../../base/latest.ts';
import { catalogueFor } from '../../model/catalogue.ts';
import { checkBackends, toolsOnPath } from '../../sandbox/doctor.ts';
import { compileAccess } from '../../sandbox/rules/access.ts';
import { closedLinks } from '../../sandbox/rules/links-out.ts';
import { credentialsAndLinksIn, estimateCopy } from '../../workspace/copy/estimate.ts';
import type { AppContext } from '../app-context.ts';
import { foldersOf, workspaceFolder } from '../lifecycle/folders.ts';
import { suggest } from '../suggest/suggest.ts';
import type { SomeQueries } from './types.ts';

/** What is asked before there is a run: of the settings, the sandboxes and a folder. */
export function machineQueries({ dataDir, settings, env }: AppContext) {
  const [estimating, searching] = [new Latest(), new Latest()];
  const foldersFor = (workspace: string, choices?: Parameters<typeof foldersOf>[2]) =>
    foldersOf(dataDir, workspaceFolder(dataDir, workspace), choices);
  return {
    settings: settings.read,
    catalogue: ({ models }) => Promise.all(models.map(catalogueFor)),
    preferences: () => preferencesOf(settings.read(), homedir()),
    doctor: async () => ({
      health: [...(await checkBackends(await env(), dataDir)), await checkGit()],
      tools: toolsOnPath(await env()),
    }),
    async project(input) {
      const workspace = await realpath(typedPath(input.workspace)).catch(() => {
        throw new NightjarError('bad-input', `The folder ${input.workspace.trim()} does not exist.`);
      });
      const { origin, folder } = await foldersFor(workspace);
      const remembered = settings.read().projects[workspace] ?? {};
      const suggestions = suggest({ origin, folder }, process.platform === 'win32');
      return { workspace, repository: folder && origin, suggestions, remembered };
    },
    async pathRefusal({ workspace, access, path }) {
      // Before a folder is chosen, any folder serves that the path cannot be in.
      const origin = workspace ?? join(homedir(), randomUUID());
      const spec = { profile: { ...defaultProfile(), [access]: [path] }, workspace: { origin, root: origin }, dataDir };
      try {
        return compileAccess({ ...spec, env: await env() }).advice[0] ?? null;
      } catch (error) {
        if (codeOf(error) !== 'sandbox-error') throw error;
        return messageOf(error).replace('The sandbox cannot be set up: ', '');
      }
    },
    async outOfReach({ workspace, narrow }) {
      const signal = searching.next();
      const folders = await foldersFor(workspace, { narrow });
      const { origin } = folders;
      const spec = { origin, dataDir, profile: defaultProfile(), exclude: [] };
      const { credentials, linksOut } = await credentialsAndLinksIn(spec, signal);
      const links = closedLinks({ ...spec, workspace: { origin, root: origin }, env: await env() }, linksOut);
      return {
        credentials: credentials.map((path) => fromChosen(folders, path)),
        links: links
          .filter(({ canOpen }) => canOpen)
          .map(({ link, target }) => ({ link: fromChosen(folders, link), target })),
      };
    },
    async estimate({ workspace, exclude, ...choices }) {
      const signal = estimating.next();
      const folders = await foldersFor(workspace, choices);
      const profile = profileFromOrigin(folders, choices.profile);
      const spec = {
        origin: folders.origin,
        dataDir,
        profile,
        exclude: exclude.map((path) => fromOrigin(folders, path)),
      };
      const estimate = await estimateCopy(spec, signal);
      // What holds the chosen folder cannot be left out.
      const largest = estimate.largest.filter(({ path }) => path !== folders.folder?.split('/')[0]);
      return { ...estimate, largest: largest.map(({ path, bytes }) => ({ path: fromChosen(folders, path), bytes })) };
    },
  } satisfies SomeQueries;
}
