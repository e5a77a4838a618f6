import type { RunEvent } from '#shared/log/events';
import { bytesUnder } from '../../base/files/raw-files.ts';
import { blobsOf } from '../../log/blobs.ts';
import { eventsFrom, searchLog } from '../../log/seek.ts';
import { keysOf } from '../lifecycle/keys.ts';
import type { Registry } from '../registry.ts';
import type { KeepImage } from '../report/proof.ts';
import { renderReport } from '../report/report.ts';
import { verifyRun } from '../store/read-run.ts';
import { fileQueries } from './files.ts';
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

  async function report(runId: string, keepImage?: KeepImage): Promise<string> {
    const [run, changes] = [await view({ runId }), await fileQueries(runs).changes({ runId })];
    const eventAt = async (seq: number) => (await events({ runId, seqs: [seq] }))[0];
    const env = await runs.app.env();
    const secrets = [
      ...keysOf(runs.app, run.state),
      ...run.state.config.profile.env.flatMap((name) => env[name] || []),
    ];
    return renderReport(run, changes, eventAt, secrets, keepImage);
  }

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
    report: ({ runId }) => report(runId),
    async reportWithImages({ runId }) {
      const images: Record<string, string> = {};
      const markdown = await report(runId, ({ blob, mediaType }) => {
        // Named by its content, so that it replaces no other file.
        const name = `nightjar-${blob.slice(0, 16)}.${/^image\/(png|jpeg|gif|webp)$/.exec(mediaType)?.[1] ?? 'png'}`;
        images[name] ??= image({ runId, blob });
        return name;
      });
      return { markdown, images };
    },
  } satisfies SomeQueries;
}
