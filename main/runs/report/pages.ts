// Gathers what the report of a run, or of a list's branch, is made of.
import { isListId } from '#shared/api/lists';
import { plural } from '#shared/base/text';
import type { RunState } from '#shared/log/state';
import { blobsOf } from '../../log/blobs.ts';
import { eventsFrom } from '../../log/seek.ts';
import { targetOf } from '../commands/accept.ts';
import { workspaceOf } from '../lifecycle/workspace-of.ts';
import { readList } from '../lists/store.ts';
import { entriesOf, isStarted, takenBy } from '../lists/view.ts';
import { fileQueries } from '../queries/files.ts';
import type { Registry } from '../registry.ts';
import { secretsOf } from './commit-message.ts';
import { cleaned, list, quoting } from './markdown.ts';
import type { KeepImage } from './proof.ts';
import { type Layout, renderReport } from './report.ts';

/** Given `images`, the report shows pictures, and they are added there in base64 by the name that each must have. */
export async function runPage(runs: Registry, runId: string, images?: Record<string, string>, layout?: Layout) {
  const [{ view, bytes }, { dir, log }] = [await runs.read(runId), runs.paths(runId)];
  const changes = await fileQueries(runs).changes({ runId });
  const eventAt = async (seq: number) => (await eventsFrom(log, bytes, seq, 1))[0];
  const keep: KeepImage | undefined =
    images &&
    (({ blob, mediaType }) => {
      // Named by its content, so that it replaces no other file.
      const name = `nightjar-${blob.slice(0, 16)}.${/^image\/(png|jpeg|gif|webp)$/.exec(mediaType)?.[1] ?? 'png'}`;
      images[name] ??= blobsOf(dir).read(blob).toString('base64');
      return name;
    });
  return renderReport(view, changes, eventAt, await secretsOf(runs.app, view.state), keep, layout);
}

/** Of the run's first commit on the branch, as the person had it made. */
async function subjectOn(runs: Registry, state: RunState, branch: string, into?: string): Promise<string> {
  const origin = targetOf(runs.app.dataDir, state, into);
  const workspace = workspaceOf(runs.paths(state.runId), state, { origin, isReadOnly: true });
  const commit = state.acceptedSoFar.find((each) => each.branch === branch)?.commits?.[0]?.commit;
  const [subject = branch] = commit ? await workspace.recentSubjects(commit) : [];
  return cleaned(subject, await secretsOf(runs.app, state));
}

/** The title and the description of a pull request. That of a list has only the items that are on the branch. */
export async function branchPage(runs: Registry, id: string, branch: string, into?: string) {
  const images: Record<string, string> = {};
  if (!isListId(id)) {
    const title = await subjectOn(runs, (await runs.read(id)).view.state, branch, into);
    return { title, images, markdown: await runPage(runs, id, images, { title: false, branch }) };
  }
  const { state } = await readList(runs.app.dataDir, id);
  const entries = await entriesOf(runs, state);
  const taken = new Set(takenBy(state, entries, branch).map((step) => step.id));
  const items = [...taken].flatMap((item) => entries.filter(isStarted).filter((entry) => entry.id === item));
  const [subjects, pages]: [string[], string[]] = [[], []];
  for (const { runId, view } of items.filter(({ view }) => view.state.start !== view.state.head)) {
    const subject = await subjectOn(runs, view.state, branch, into);
    subjects.push(subject);
    pages.push(await runPage(runs, runId, images, { title: `Goal ${subjects.length}: ${subject}`, depth: 2, branch }));
  }
  const { prose } = quoting([]);
  const [first = branch, ...more] = subjects;
  const overview = `${plural(subjects.length, 'goal')} of a list, each with its own proof below:\n\n${list(subjects.map((each) => prose(each)))}\n`;
  const title = more.length > 0 ? `${first}, and ${plural(more.length, 'more change')}` : first;
  return { title, images, markdown: [overview, ...pages].join('\n') };
}
