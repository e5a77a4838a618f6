import { mkdirSync, mkdtempSync, realpathSync } from 'node:fs';
import { join } from 'node:path';
import { messageOf } from '#shared/base/errors';
import type { BackendName, Health } from '#shared/domain/boundary';
import { defaultProfile } from '#shared/domain/profile';
import { findProgram, pathEntries } from '../base/files/paths.ts';
import { removeTree } from '../base/files/raw-files.ts';
import { BACKENDS_HERE } from './backends/choose.ts';
import { startBoundary } from './boundary/boundary.ts';
import { StartError } from './boundary/start-error.ts';

const TOOLS = 'git node npm pnpm yarn bun deno python3 uv cargo go java mvn gradle ruby cc make cmake'.split(' ');

export function toolsOnPath(env: NodeJS.ProcessEnv): { name: string; path: string }[] {
  const folders = pathEntries(env);
  return TOOLS.flatMap((name) => {
    const path = findProgram(name, folders);
    return path ? [{ name, path }] : [];
  });
}

async function checkBackend(name: BackendName, env: NodeJS.ProcessEnv, dataDir: string, image?: string) {
  const folder = realpathSync(mkdtempSync(join(dataDir, 'doctor-')));
  const root = join(folder, 'workspace');
  mkdirSync(root);
  const signal = AbortSignal.timeout(60_000);
  try {
    const boundary = await startBoundary({
      runId: 'doctor',
      backend: name,
      image,
      pull: false,
      profile: defaultProfile(),
      home: 'clean',
      workspace: { origin: root, root },
      dataDir,
      stateDir: join(folder, 'state'),
      env,
      signal,
      onHost: () => {},
      onNotice: () => {},
    });
    const result = await boundary.call({ tool: 'bash', command: 'true' }, { signal }).finally(boundary.stop);
    if (result.exitCode !== 0) return { name, ok: false, detail: `It started, but cannot run bash: ${result.text}` };
    return { name, ok: true, detail: `It started, passed ${boundary.report.probes.length} probes and ran a command.` };
  } catch (error) {
    if (error instanceof StartError) return { name, ok: false, detail: error.detail, fix: error.fix };
    return { name, ok: false, detail: messageOf(error) };
  } finally {
    await removeTree(folder);
  }
}

/** Launches each backend that this system can have, the default first. It downloads nothing. */
export function checkBackends(env: NodeJS.ProcessEnv, dataDir: string, image?: string): Promise<Health[]> {
  mkdirSync(dataDir, { recursive: true, mode: 0o700 });
  return Promise.all(BACKENDS_HERE.map((name) => checkBackend(name, env, dataDir, image)));
}
