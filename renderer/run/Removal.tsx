import type { RunSummary } from '#shared/view';
import { useQuery } from '../bridge.ts';
import { size } from '../format.ts';
import { clearComments } from '../review/comments.ts';
import { Command } from '../ui/Button.tsx';
import { Dialog } from '../ui/Dialog.tsx';
import { Notice } from '../ui/Notice.tsx';
import type { DialogProps } from './types.ts';

export function DiscardDialog({ seen: { run, at }, onClose }: DialogProps) {
  const verb = run.inPlace ? 'Close' : 'Discard';
  const action = (
    <Command name="discard" input={at} look="danger" onDone={onClose}>
      {verb} the run
    </Command>
  );
  return (
    <Dialog title={`${verb} this run?`} onClose={onClose} actions={action}>
      <p>
        {run.inPlace ? 'Its changes stay in your folder.' : 'Its copy is freed, and your own folder is not touched.'} It
        can no longer be resumed or rewound. You can still read its log and its diff.
      </p>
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
  function done(): void {
    clearComments(runId);
    onDeleted();
  }
  const bytes = useQuery('bytesOnDisk', { runId }).value;
  const action = (
    <Command name="remove" input={{ runId }} look="danger" onDone={done}>
      Delete the run
    </Command>
  );
  return (
    <Dialog title="Delete this run?" onClose={onClose} actions={action}>
      <strong className="clip">{run.title}</strong>
      <p>
        Its log, checkpoints and copy are removed for good{bytes !== undefined && `, which frees ${size(bytes)}`}. Your
        own folder is not touched.
      </p>
      {!run.accepted && !run.inPlace && <Notice tone="warn">Its work has not been accepted.</Notice>}
    </Dialog>
  );
}
