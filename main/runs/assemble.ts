import type { Models } from '#shared/config';
import { HOST } from '#shared/source';
import { openExternals } from '../external/externals.ts';
import { metered } from '../goal/budgets.ts';
import { withGrantOnDelivery } from '../goal/proof/delivery.ts';
import type { Bench, Drive } from '../goal/types.ts';
import { createModel } from '../model/model.ts';
import type { Model } from '../model/types.ts';
import { Gate } from '../permission/gate.ts';
import { RunBoundaries } from '../sandbox/run-boundaries.ts';
import { DEMO_URL, scriptedModel } from './demo/model.ts';
import type { Host } from './host.ts';
import { type KeyHolder, keyOf, keysOf } from './keys.ts';
import type { OpenRun } from './open-run.ts';
import { workspaceOf } from './workspace-of.ts';

/** The run's files and boundaries, ready for the person's commands. */
export async function assembleBench(
  host: Host,
  { journal, paths }: OpenRun,
  signal: AbortSignal,
  watcher: Pick<Bench, 'onDoing' | 'onOutput'>,
): Promise<Bench> {
  const { dataDir } = host;
  const { runId, origin, config } = journal.state;
  const { backend, image, profile } = config;
  // A model's key stays out even if the profile names its variable.
  const keys = keysOf(host, journal.state);
  const holdsKey = ([name, value = '']: [string, string | undefined]) => name !== 'PATH' && keys.includes(value.trim());
  const env = Object.fromEntries(Object.entries(await host.env()).filter((variable) => !holdsKey(variable)));
  const workspace = workspaceOf(dataDir, paths.workspace, journal.state);
  const places = { dataDir, stateDir: paths.sandbox, workspace: { origin, root: workspace.root } };
  const onAdvice = (text: string) => void journal.append('run/notice', HOST, { text });
  const boundaries = new RunBoundaries(
    {
      runId,
      backend,
      image,
      profile,
      env,
      signal,
      ...places,
      standIns: workspace.standIns,
      secrets: workspace.secrets,
      onAdvice,
      onProgress: watcher.onDoing,
    },
    journal,
  );

  return { journal, workspace, boundaries, signal, scratch: paths.scratch, ...watcher };
}

/** Each role's model, made when it is first needed.  */
function modelsFor(host: Host, run: KeyHolder): (name: keyof Models) => Model {
  const { models } = run.config;
  const make = (name: keyof Models) =>
    models[name].baseUrl === DEMO_URL ? scriptedModel(name) : createModel(models[name], keyOf(host, run, name));
  const made: Partial<Record<keyof Models, Model>> = {};
  return (name) => (made[name] ??= make(name));
}

/** Adds the models and the tools to a bench, for as long as the work lasts. */
export async function withDrive<T>(
  host: Host,
  run: OpenRun,
  bench: Bench,
  onText: (delta: string) => void,
  work: (drive: Drive) => Promise<T>,
): Promise<T> {
  const { journal, history, evidence, progress, facts, blobs, armed } = run;
  const { boundaries, signal, onOutput } = bench;
  const ask = metered(modelsFor(host, journal.state), journal, signal, {
    onText,
    isCallIdUsed: (id) => run.earlierCallIds.has(id),
  });
  const externals = await openExternals({
    ...{ profile: boundaries.spec.profile, env: boundaries.spec.env, stateDir: run.paths.external },
    workspace: boundaries.spec.workspace,
    signal,
    servers: host.settings().mcpServers,
    connectInside: (port) => boundaries.connect(port),
    onHost: boundaries.onHost,
    onNotice: boundaries.onNotice,
  });
  try {
    const gate = new Gate({
      journal,
      boundaries,
      facts,
      blobs,
      onOutput,
      withGrantOnDelivery: (grant, use) => withGrantOnDelivery(bench, grant, use),
      reviewer: ask('reviewer'),
      externals: externals.tools,
    });
    return await work({ ...bench, history, evidence, progress, gate, ask, armed });
  } finally {
    await externals.close();
  }
}
