import { realpath } from 'node:fs/promises';
import { homedir } from 'node:os';
import { NightjarError } from '#shared/errors';
import type { RunEvent } from '#shared/events';
import type { Preferences } from '#shared/ipc';
import type { Settings } from '#shared/settings';
import type { Supervisor } from '../runs/types.ts';
import { toolsOnPath } from '../sandbox/doctor.ts';
import type { QueryHandlers } from './ipc.ts';
import { typedPath } from './typed-path.ts';
import type { Desk } from './types.ts';

const RECENT_FOLDERS = 6;
const MAX_PATCH_BYTES = 4_000_000;

function preferencesOf({ mcpServers, webhook, projects, ...rest }: Settings): Preferences {
  return {
    ...rest,
    home: homedir(),
    mcpServers: Object.entries(mcpServers).map(([name, server]) => ({
      name,
      where: 'url' in server ? new URL(server.url).origin : server.command,
      computer: server.computer,
    })),
    webhook: webhook && { host: new URL(webhook.url).host, format: webhook.format },
    recentFolders: Object.entries(projects)
      .sort(([, a], [, b]) => (b.usedAt ?? 0) - (a.usedAt ?? 0))
      .slice(0, RECENT_FOLDERS)
      .map(([folder]) => folder),
  };
}

/** Neighbours are read together. */
async function eventsAt(supervisor: Supervisor, runId: string, seqs: number[]): Promise<RunEvent[]> {
  const wanted = new Set(seqs);
  const events: RunEvent[] = [];
  for (const from of seqs.filter((seq) => !wanted.has(seq - 1))) {
    let count = 1;
    while (wanted.has(from + count)) count++;
    events.push(...(await supervisor.events(runId, from, count)));
  }
  return events;
}

/** Gives a new signal each time, and aborts the one before. */
function latestOnly(): () => AbortSignal {
  let latest = new AbortController();
  return () => {
    latest.abort();
    latest = new AbortController();
    return latest.signal;
  };
}

export function queryHandlers({ supervisor, board, keys, env }: Desk): QueryHandlers {
  const [estimating, searching] = [latestOnly(), latestOnly()];
  return {
    runs: () => board.flush().then(board.runs),
    view: async ({ runId }) => ({ ...(await supervisor.view(runId)), stream: board.stream(runId) }),
    events: ({ runId, seqs }) => eventsAt(supervisor, runId, seqs),
    search: ({ runId, ...query }) => supervisor.search(runId, query),
    image: async ({ runId, blob }) => (await supervisor.blob(runId, blob)).toString('base64'),
    changes: ({ runId, round }) => supervisor.changes(runId, round),
    async patch({ runId, ...options }) {
      const patch = await supervisor.patch(runId, options);
      return patch.length > MAX_PATCH_BYTES ? null : patch.toString();
    },
    previewRewind: ({ runId, round }) => supervisor.previewRewind(runId, round),
    beyondDiff: async ({ runId }) => ({
      outputs: await supervisor.newIgnored(runId),
      ...(await supervisor.sinceAccepted(runId)),
    }),
    onlyInCopy: ({ runId }) => supervisor.onlyInCopy(runId),
    folderChange: async ({ runId, into }) => (await supervisor.folderChange(runId, into)) ?? null,
    bytesOnDisk: ({ runId }) => supervisor.bytesOnDisk(runId),
    verify: ({ runId }) => supervisor.verify(runId),
    preferences: () => preferencesOf(supervisor.settings()),
    key: ({ baseUrl }) => env().then(() => keys.status(baseUrl)),
    doctor: async () => ({ health: await supervisor.doctor(), tools: toolsOnPath(await env()) }),
    async project(input) {
      const workspace = await realpath(typedPath(input.workspace)).catch(() => {
        throw new NightjarError('bad-input', `The folder ${input.workspace.trim()} does not exist.`);
      });
      const suggestions = await supervisor.suggest(workspace);
      return { workspace, suggestions, remembered: supervisor.settings().projects[workspace] ?? {} };
    },
    credentials: ({ workspace }) => supervisor.credentials(workspace, searching()),
    estimate: ({ workspace, profile, exclude }) => supervisor.estimate(workspace, profile, exclude, estimating()),
  };
}
