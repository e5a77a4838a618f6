import { homedir } from 'node:os';
import { join, resolve, sep } from 'node:path';

/** Where the app and the CLI keep their data. */
export function defaultDataDir(env: NodeJS.ProcessEnv): string {
  if (env.NIGHTJAR_HOME) return resolve(env.NIGHTJAR_HOME);
  if (process.platform === 'darwin') return join(homedir(), 'Library', 'Application Support', 'Nightjar');
  if (process.platform === 'win32') return join(env.APPDATA || join(homedir(), 'AppData', 'Roaming'), 'Nightjar');
  return join(env.XDG_CONFIG_HOME || join(homedir(), '.config'), 'Nightjar');
}

export const runsDir = (dataDir: string): string => join(dataDir, 'runs');

export function runPaths(dataDir: string, runId: string) {
  const dir = join(runsDir(dataDir), runId);
  // A list of runs asks for thousands of these, and `join` would normalise each again.
  const inRun = (name: string) => dir + sep + name;
  return {
    dataDir,
    runId,
    dir,
    log: inRun('log.jsonl'),
    summary: inRun('summary.json'),
    workspace: inRun('workspace'),
    sandbox: inRun('sandbox'),
    external: inRun('external'),
    scratch: inRun('scratch'),
  };
}
export type RunPaths = ReturnType<typeof runPaths>;
