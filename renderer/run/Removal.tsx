import type { RunSummary } from '#shared/api/view';
import { listed } from '#shared/base/text';
import { useQuery } from '../bridge.ts';
import { forgetDrafts } from '../drafts.ts';
import { size } from '../format.ts';
import { Unsent } from '../review/SendBack.tsx';
import { Dialog } from '../ui/Dialog.tsx';
import { Notice } from '../ui/Notice.tsx';
import type { DialogProps } from './types.ts';

/** What discarding or deleting would destroy. Neither is offered until that is known. */
function useLosses({ runId, partlyAccepted, acceptCutShort }: RunSummary, { keepsDiff }: { keepsDiff: boolean }) {
  const inCopy = useQuery('onlyInCopy', { runId });
  const view = useQuery('view', partlyAccepted ? { runId } : null);
  const onlyInCopy = inCopy.value ?? [];
  const left = (view.value?.state.accepted?.left ?? []).map(({ path }) => path);
  const inDiff = left.filter((path) => !onlyInCopy.includes(path));
  const lost = keepsDiff ? onlyInCopy : [...inDiff, ...onlyInCopy];
  const isAnswered = ({ value, error }: { value?: unknown; error?: string }) => value !== undefined || Boolean(error);
  const warning = [
    acceptCutShort && 'Its accept did not finish, so your folder may hold only part of the work.',
    partlyAccepted && 'It is only partly accepted.',
    lost.length > 0 && `This will be lost: ${listed(lost)}`,
    keepsDiff && inDiff.length > 0 && `This stays only in its diff: ${listed(inDiff)}`,
  ].filter(Boolean);
  return {
    isKnown: isAnswered(inCopy) && (!partlyAccepted || isAnswered(view)),
    notice: warning.length > 0 && <Notice tone="warn">{warning.join('\n')}</Notice>,
  };
}

export function DiscardDialog({ seen: { run, at }, onClose }: DialogProps) {
  const { isKnown, notice } = useLosses(run, { keepsDiff: true });
  const verb = run.inPlace ? 'Close' : 'Discard';
  const isFreeing = run.accepted && !run.inPlace;
  const title = isFreeing ? 'Free this run’s copy?' : `${verb} this run?`;
  const label = isFreeing ? 'Free the copy' : `${verb} the run`;
  const input = isKnown ? { ...at, force: true } : null;
  return (
    <Dialog title={title} onClose={onClose} submit={{ name: 'discard', input, look: 'danger', children: label }}>
      <p>
        {run.inPlace ? 'Its changes stay in your folder.' : 'Its copy is freed, and your own folder is not touched.'} It
        can no longer be resumed or rewound. You can still read its log, and read and accept its diff.
      </p>
      <Unsent runId={run.runId} />
      {notice}
    </Dialog>
  );
}

export function DeleteDialog({
  run,
  onClose,
  onDeleted = onClose,
}: {
  run: RunSummary;
  onClose(): void;
  onDeleted?(): void;
}) {
  const { runId } = run;
  function onDone(): void {
    forgetDrafts(`run/${runId}`);
    onDeleted();
  }
  const bytes = useQuery('bytesOnDisk', { runId }).value;
  const { isKnown, notice } = useLosses(run, { keepsDiff: false });
  const input = isKnown ? { runId, force: true } : null;
  const submit = { name: 'remove', input, look: 'danger', onDone, children: 'Delete the run' } as const;
  return (
    <Dialog title="Delete this run?" onClose={onClose} submit={submit}>
      <strong className="clip">{run.title}</strong>
      <p>
        Its log, checkpoints and copy are removed for good{bytes !== undefined && `, which frees ${size(bytes)}`}. Your
        own folder is not touched.
      </p>
      {!run.accepted && !run.inPlace && <Notice tone="warn">Its work has not been accepted.</Notice>}
      {notice}
    </Dialog>
  );
}
