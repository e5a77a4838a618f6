import { join } from 'node:path';

import { messageOf, NightjarError } from '#shared/errors';
import { allows, ruleFor } from './access.ts';
import { chooseBackend } from './backends/choose.ts';
import type { Backend, Launched } from './backends/types.ts';
import { ExecutorClient } from './client.ts';
import { createGateway } from './gateway.ts';
import { type Guard, guardNames, sweepAfterCrash } from './guard.ts';

import { type Defer, makePlan, type Plan } from './plan/plan.ts';
import { privateNote, refusalOf, strayWrite } from './refusals.ts';
import { reportOf } from './report.ts';
import { StartError } from './start-error.ts';
import { timeLimit } from './time-limit.ts';
import type { Boundary, BoundarySpec, Starting } from './types.ts';
import { CANARY_VARIABLE, verify } from './verify.ts';

const STOPPED = 'the boundary was stopped';

/** Resolves with another backend if this one could not start and that is worth a try. */
type Open = () => Promise<Omit<Boundary, 'stop'> | Backend>;

async function launch(spec: BoundarySpec, backend: Backend, defer: Defer): Promise<Open> {
  await sweepAfterCrash(spec);
  const plan = await makePlan(spec, backend, defer);
  const startGuard = guardNames(spec, (name) => allows(ruleFor(plan.rules, join(plan.workdir, name)), 'write'));
  let guard: Guard | undefined;
  defer(() => guard?.release());
  const gateway = createGateway(spec, plan);
  defer(gateway.close);
  const canaryEnv = { [CANARY_VARIABLE]: '1' };
  const launched = await backend.launch({ spec, plan, canaryEnv, listenForProxy: gateway.listenForProxy });
  const executor = new ExecutorClient(launched, gateway.onChannel);
  defer(() => executor.fail(STOPPED));
  return () => {
    guard = startGuard();
    return open({ spec, backend, plan, guard, gateway, launched, executor });
  };
}

interface Parts {
  spec: BoundarySpec;
  backend: Backend;
  plan: Plan;
  guard: Guard;
  gateway: ReturnType<typeof createGateway>;
  launched: Launched;
  executor: ExecutorClient;
}

async function open({ spec, backend, plan, guard, gateway, launched, executor }: Parts): ReturnType<Open> {
  const stop = () => executor.fail(STOPPED);
  // Not at once: the backend waits for what is still being written to it.
  if (spec.onLaunched) setTimeout(spec.onLaunched, 5);

  spec.signal.throwIfAborted();
  spec.signal.addEventListener('abort', stop);
  const probes = await verify(spec, plan, backend, (request) => executor.probe(request))
    .catch((error) => (executor.complaint === undefined ? Promise.reject(error) : undefined))
    .finally(() => spec.signal.removeEventListener('abort', stop));
  spec.signal.throwIfAborted();
  if (!probes) {
    const remedy = backend.diagnose(executor.complaint ?? '', spec);
    if (typeof remedy !== 'string') return remedy;
    throw new StartError(`The ${backend.name} sandbox could not start: ${executor.complaint}.`, remedy);
  }
  const failed = probes.filter(({ passed }) => !passed);
  if (failed.length > 0) {
    const faults = failed.map(({ name, detail }) => `"${name}": ${detail}`).join('; ');
    const fix = failed.every(({ name }) => name === 'write inside')
      ? 'The workspace must belong to you, and be on a disk that is writable, has room and is shared with the backend.'
      : `Nothing was run. Install ${backend.name} again, or choose another backend.`;
    throw new StartError(`The ${backend.name} sandbox failed its probes. ${faults}.`, fix);
  }

  const report = reportOf(spec, plan, backend, probes);
  const { env, outputDir, limits } = plan;
  const error = await executor.start({
    ...launched.settings,
    ...{ workdir: report.workdir, env, outputDir, commandSeconds: limits.commandSeconds, umask: process.umask() },
    limits: backend.mounts ? limits : undefined,
  });
  if (error) throw new StartError(`The sandbox could not start: ${error}.`, 'A service needs a port from 1024 up.');

  return {
    report,
    jobs: () => executor.jobs,
    connect: (port) => executor.connect(port),
    async call(call, options) {
      if (options.signal.aborted) return { ok: false, text: 'Not run: it was stopped first.', refusals: [] };
      const stray = strayWrite(plan, call);
      if (stray) return { ok: false, text: `Outside the sandbox: ${stray.target}`, refusals: [stray] };
      const seconds = timeLimit(call, options.persons ?? false, limits.commandSeconds);
      const { unreached, ...outcome } = await executor.call(call, options, seconds);
      const refusals = [...refusalOf(spec, plan, unreached), ...gateway.takeRefusals(), ...guard.sweep()];
      return { ...outcome, text: outcome.text + (outcome.ok ? privateNote(plan, call) : ''), refusals };
    },
  };
}

async function launchOn(backend: Backend, spec: BoundarySpec): Promise<Starting> {
  const cleanUps: Parameters<Defer>[0][] = [];
  let stopping: Promise<void> | undefined;
  async function cleanUp(): Promise<void> {
    const failures: unknown[] = [];
    for (const step of cleanUps) await (async () => step())().catch((error) => failures.push(error));
    if (failures.length > 0)
      throw new NightjarError('sandbox-error', `The sandbox was not cleaned up: ${messageOf(failures[0])}`);
  }
  const stop = () => {
    stopping ??= cleanUp();
    return stopping;
  };

  async function stopAndThrow(error: unknown): Promise<never> {
    // The first failure is the one to tell.
    await stop().catch(() => {});
    if (error instanceof NightjarError && error.code === 'sandbox-error') throw error;
    throw new NightjarError('sandbox-error', `The sandbox could not start: ${messageOf(error)}`);
  }

  const open = await launch(spec, backend, (step) => cleanUps.unshift(step)).catch(stopAndThrow);
  async function verified(): Promise<Boundary> {
    const opened = await open();
    if ('report' in opened) return { ...opened, stop };
    await stop();
    return (await launchOn(opened, spec)).verified();
  }
  return { verified: () => verified().catch(stopAndThrow), stop };
}

/** Compiles the profile and starts the executor inside it. There is no fallback to the host. */
export const launchBoundary = async (spec: BoundarySpec): Promise<Starting> =>
  launchOn(chooseBackend(spec.backend), spec);

export const startBoundary = async (spec: BoundarySpec): Promise<Boundary> => (await launchBoundary(spec)).verified();
