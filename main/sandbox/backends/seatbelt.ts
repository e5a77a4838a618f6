import { spawn } from 'node:child_process';
import { dirname } from 'node:path';
import { StartError } from '../boundary/start-error.ts';
import type { Rule } from '../rules/types.ts';
import { listeningPorts } from './listeners.ts';
import { endOf, executorCommand, executorFile, ripgrepFile } from './runtime.ts';
import { seatbeltProfile } from './seatbelt-profile.ts';
import type { Backend, Launch, Launched } from './types.ts';

const OR_DOCKER = 'choose the Docker backend.';

async function launch({ spec, compiled, canaryEnv, listenForProxy }: Launch): Promise<Launched> {
  const { limits, openLoopback } = spec.profile;
  if (limits.memoryMb || limits.processes) {
    throw new StartError('Seatbelt cannot limit memory or processes.', `Take those limits out, or ${OR_DOCKER}`);
  }
  const [executor, ripgrep] = [executorFile(), ripgrepFile()];
  const app = /^.*?\.app(?=\/)/.exec(process.execPath)?.[0] ?? process.execPath;
  const own = [executor, app, ...(ripgrep ? [dirname(ripgrep)] : [])];
  const rules = [...compiled.rules, ...own.map((path): Rule => ({ path, access: 'read', why: 'system' }))];
  const proxy = await listenForProxy();
  const { text, parameters } = seatbeltProfile(
    { ...compiled, rules },
    {
      ports: [proxy.port, ...compiled.services],
      openExcept: openLoopback ? await listeningPorts(proxy.port) : undefined,
      hasHosts: compiled.hosts.length > 0,
    },
  );
  // Apple's git, make and cc are shims, which take seconds if they cannot keep this file.
  const xcrunCache = `xcrun_db=${compiled.env.TMPDIR}/xcrun_db`;
  const args = [
    ...['-p', text, ...parameters.map((parameter) => `-D${parameter}`), '--'],
    ...['/usr/bin/env', '-i', xcrunCache, ...executorCommand('/bin/bash', process.execPath, executor)],
  ];
  const child = spawn('/usr/bin/sandbox-exec', args, { cwd: '/', env: canaryEnv, detached: true });
  const ended = endOf(child);
  return {
    input: child.stdin,
    output: child.stdout,
    ended,
    settings: { pipeDir: compiled.outputDir, ripgrep, proxyUrl: proxy.url, services: [] },
    async kill() {
      // Only the executor knows its commands, and it ends them when its input closes.
      child.stdin.end();
      const impatience = setTimeout(() => child.kill('SIGKILL'), 3000);
      await ended;
      clearTimeout(impatience);
    },
  };
}

export const seatbelt: Backend = {
  name: 'seatbelt',
  mounts: false,
  overlays: false,
  hostPrograms: true,
  unsupported: [
    'There is no private loopback: only the proxy and the named services can be reached, unless the profile opens it.',
    'The browser and web_fetch ask for localhost too, unless the profile allows them.',
    'Memory and the number of processes are not limited.',
    'Clean-up is best effort: a process that leaves its group may outlive the run, still confined.',
    'A private copy is seen at its own path, and the original is hidden. /tmp is closed: use $TMPDIR.',
    'Watchers must poll. Java programs other than Maven and Gradle do not give the proxy its password.',
    "Tokens in the repository's .git/config can be read.",
  ],
  launch,
  diagnose: (complaint) =>
    complaint.includes('sandbox_apply')
      ? `Seatbelt cannot start inside another sandbox. Start Nightjar outside any, or ${OR_DOCKER}`
      : `Console.app lists what Seatbelt refused, under "Sandbox". To go on, ${OR_DOCKER}`,
};
