import { endpointOf, type Models } from '#shared/domain/config';
import { profileFromOrigin } from '#shared/domain/folder';
import { HOST } from '#shared/log/source';
import { nativeWorker } from '../../engine/native/worker.ts';
import { openExternals } from '../../external/externals.ts';
import { haltFor, metered } from '../../goal/budgets.ts';
import { withGrantOnDelivery } from '../../goal/proof/delivery.ts';
import type { CheckContext, GoalContext } from '../../goal/types.ts';
import { createModel } from '../../model/model.ts';
import type { Model } from '../../model/types.ts';
import { Gate } from '../../permission/gate.ts';
import { RunBoundaries } from '../../sandbox/run-boundaries.ts';
import type { AppContext } from '../app-context.ts';
import { DEMO_URL, scriptedModel } from '../demo/model.ts';
import type { OpenRun } from '../store/open-run.ts';
import { installCommand } from '../suggest/suggest.ts';
import { type KeyHolder, keyOf, keysOf } from './keys.ts';
import { workspaceOf } from './workspace-of.ts';

/** Puts a run's parts together. `context` can run setup and the checks; `withWorker` adds the models and the tools. */
export async function assemble(
  app: AppContext,
  run: OpenRun,
  signal: AbortSignal,
  watcher: Pick<CheckContext, 'onDoing' | 'onOutput'>,
) {
  const { journal, paths, history, evidence, progress, facts, blobs, armed } = run;
  const { runId, origin, folder, config } = journal.state;
  // A model's key stays out even if the profile names its variable.
  const keys = keysOf(app, journal.state);
  const holdsKey = ([name, value = '']: [string, string | undefined]) => name !== 'PATH' && keys.includes(value.trim());
  const env = Object.fromEntries(Object.entries(await app.env()).filter((variable) => !holdsKey(variable)));
  const workspace = workspaceOf(paths, journal.state);
  const profile = profileFromOrigin(journal.state, config.profile);
  const confinement = { profile, env, workspace: { origin, root: workspace.root, folder }, signal };
  const boundaries = new RunBoundaries(
    {
      ...confinement,
      runId,
      backend: config.backend,
      image: config.image,
      dataDir: app.dataDir,
      stateDir: paths.sandbox,
      tracking: workspace.tracking,
      linksOut: workspace.linksOut,
      secrets: workspace.secrets,
      onAdvice: (text) => void journal.append('run/notice', HOST, { text }),
      onProgress: watcher.onDoing,
    },
    journal,
  );
  const context: CheckContext = {
    journal,
    workspace,
    boundaries,
    signal,
    scratch: paths.scratch,
    installCommand: () =>
      installCommand(journal.state, journal.state.boundary?.backend === 'docker' && process.platform !== 'linux'),
    ...watcher,
  };

  async function withWorker<T>(onText: (delta: string) => void, work: (context: GoalContext) => Promise<T>) {
    const isCallIdUsed = (id: string) => run.earlierCallIds.has(id);
    const ask = metered(modelsFor(app, journal.state), journal, signal, { onText, isCallIdUsed });
    const serverFaults: string[] = [];
    const externals = await openExternals({
      ...confinement,
      stateDir: paths.external,
      servers: app.settings.read().mcpServers,
      connectInside: (port) => boundaries.connect(port),
      isOwnPort: (port) => boundaries.isOwnPort(port),
      onHost: boundaries.onHost,
      onNotice: (text) => void serverFaults.push(text),
    });
    const gate = new Gate({
      ...context,
      facts,
      blobs,
      withGrantOnDelivery: (grant, use) => withGrantOnDelivery(context, grant, use),
      reviewer: ask('reviewer'),
      externals: externals.tools,
    });
    const worker = nativeWorker({
      journal,
      history,
      signal,
      ask,
      haltFor: (failure) => haltFor(failure, journal, signal),
    });
    return work({
      ...context,
      worker,
      gate,
      evidence,
      progress,
      facts,
      armed,
      serverFaults,
      askJudge: ask('judge'),
    }).finally(() => externals.close());
  }

  return { context, withWorker };
}

/** Each role's model, made when it is first needed. */
function modelsFor(app: AppContext, run: KeyHolder): (name: keyof Models) => Model {
  const { models } = run.config;
  function make(name: keyof Models): Model {
    const endpoint = endpointOf(models, name);
    return endpoint.baseUrl === DEMO_URL ? scriptedModel(name) : createModel(endpoint, keyOf(app, run, name));
  }
  const made: Partial<Record<keyof Models, Model>> = {};
  return (name) => (made[name] ??= make(name));
}
