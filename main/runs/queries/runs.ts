import type { RunEvent } from '#shared/log/events';
import { bytesUnder } from '../../base/files/raw-files.ts';
import { blobsOf } from '../../log/blobs.ts';
import { eventsFrom, searchLog } from '../../log/seek.ts';
import type { Registry } from '../registry.ts';
import { runPage } from '../report/pages.ts';
import { verifyRun } from '../store/read-run.ts';
import { listing } from './list.ts';
import type { SomeQueries } from './types.ts';

/** What a run's log says. */
export function runQueries(runs: Registry) {
  const view = async ({ runId }: { runId: string }) => (await runs.read(runId)).view;

  /** Neighbours are read together. */
  async function events({ runId, seqs }: { runId: string; seqs: number[] }): Promise<RunEvent[]> {
    const { bytes } = await runs.read(runId);
    const wanted = new Set(seqs);
    const found: RunEvent[] = [];
    for (const from of seqs.filter((seq) => !wanted.has(seq - 1))) {
      let count = 1;
      while (wanted.has(from + count)) count++;
      found.push(...(await eventsFrom(runs.paths(runId).log, bytes, from, count)));
    }
    return found;
  }

  const image = ({ runId, blob }: { runId: string; blob: string }) =>
    blobsOf(runs.paths(runId).dir).read(blob).toString('base64');

  return {
    view,
    image,
    events,
    runs: listing(runs),
    driving: () => runs.drivers().map(({ run }) => run.paths.runId),
    whenStopped: (input) => runs.whenStopped(input.runId).then(() => view(input)),
    search: async ({ runId, ...query }) => searchLog(runs.paths(runId).log, (await runs.read(runId)).bytes, query),
    verify: ({ runId }) => verifyRun(runs.paths(runId)),
    bytesOnDisk: ({ runId }) => bytesUnder(runs.paths(runId).dir),
    report: ({ runId }) => runPage(runs, runId),
    async reportWithImages({ runId }) {
      const images: Record<string, string> = {};
      return { markdown: await runPage(runs, runId, images), images };
    },
  } satisfies SomeQueries;
}
