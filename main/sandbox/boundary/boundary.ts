import { join } from 'node:path';
import { messageOf, NightjarError } from '#shared/base/errors';
import { chooseBackend } from '../backends/choose.ts';
import type { Backend } from '../backends/types.ts';
import { timeLimit } from '../channel/time-limit.ts';
import { allows, ruleFor } from '../rules/access.ts';
import { compileProfile } from '../rules/compile.ts';
import type { Defer } from '../rules/types.ts';
import type { Boundary, BoundarySpec } from '../types.ts';
import { ExecutorClient } from './client.ts';
import { createGateway } from './gateway.ts';
import { guardNames, sweepAfterCrash } from './guard.ts';
import { privateNote, refusalOf, strayWrite } from './refusals.ts';
import { reportOf } from './report.ts';
import { StartError } from './start-error.ts';
import { CANARY_VARIABLE, verify } from './verify.ts';

/** Resolves with another backend if this one could not start and that is worth a try. */
async function open(spec: BoundarySpec, backend: Backend, defer: Defer): Promise<Omit<Boundary, 'stop'> | Backend> {
  await sweepAfterCrash(spec);
  const compiled = await compileProfile(spec, backend, defer);
  const guard = guardNames(spec, (name) => allows(ruleFor(compiled.rules, join(compiled.top, name)), 'write'));
  defer(guard.release);
  const gateway = createGateway(spec, compiled, (port, address) => executor.connect(port, address));
  defer(gateway.close);
  const canaryEnv = { [CANARY_VARIABLE]: '1' };
  const launched = await backend.launch({ spec, compiled, canaryEnv, listenForProxy: gateway.listenForProxy });
  const executor: ExecutorClient = new ExecutorClient(launched, gateway.onChannel);
  const stop = () => executor.fail('the boundary was stopped');
  defer(stop);

  spec.signal.throwIfAborted();
  spec.signal.addEventListener('abort', stop);
  const probes = await verify(spec, compiled, backend, (request) => executor.probe(request))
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

  const report = reportOf(spec, compiled, backend, probes);
  const { env, outputDir, limits } = compiled;
  const error = await executor.start({
    ...launched.settings,
    workdir: report.workdir,
    env,
    outputDir,
    commandSeconds: limits.commandSeconds,
    umask: process.umask(),
    limits: backend.mounts ? limits : undefined,
  });
  if (error) throw new StartError(`The sandbox could not start: ${error}.`, 'A service needs a port from 1024 up.');

  if (compiled.gitCommand) {
    const call = { tool: 'bash', command: compiled.gitCommand } as const;
    await executor.call(call, { signal: spec.signal }, limits.commandSeconds);
  }

  return {
    report,
    jobs: () => executor.jobs,
    connect: (port) => executor.connect(port),
    async call(call, options) {
      if (options.signal.aborted) return { ok: false, text: 'Not run: it was stopped first.', refusals: [] };
      const stray = strayWrite(compiled, call);
      if (stray) return { ok: false, text: `Outside the sandbox: ${stray.target}`, refusals: [stray] };
      const seconds = timeLimit(call, options.isCheck ?? false, limits.commandSeconds);
      const { unreached, ...outcome } = await executor.call(call, options, seconds);
      const refusals = [...refusalOf(spec, compiled, unreached), ...gateway.takeRefusals(), ...guard.sweep()];
      return { ...outcome, text: outcome.text + (outcome.ok ? privateNote(compiled, call) : ''), refusals };
    },
  };
}

/** Compiles the profile, starts the executor inside it and probes it. There is no fallback to the host. */
export async function startBoundary(spec: BoundarySpec, backend = chooseBackend(spec.backend)): Promise<Boundary> {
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

  const opened = await open(spec, backend, (step) => cleanUps.unshift(step)).catch(async (error) => {
    // The first failure is the one to tell.
    await stop().catch(() => {});
    if (error instanceof NightjarError && error.code === 'sandbox-error') throw error;
    throw new NightjarError('sandbox-error', `The sandbox could not start: ${messageOf(error)}`);
  });
  if ('report' in opened) return { ...opened, stop };
  await stop();
  return startBoundary(spec, opened);
}
