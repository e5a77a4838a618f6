import { forgetDrafts } from '../drafts.ts';
import type { DialogProps } from '../run/types.ts';
import { Dialog } from '../ui/Dialog.tsx';
import { AreaField } from '../ui/Fields.tsx';
import { type Comment, useComments, useNote } from './comments.ts';

// What is sent counts as the person's own words, so it names the place but never quotes the worker's code.
const wordsOf = ({ path, line, removed, text }: Comment) =>
  `- ${JSON.stringify(path)}, ${removed ? 'removed ' : ''}line ${line}: ${text.trim()}`;

export function SendBackDialog({ seen: { state, at }, onClose }: DialogProps) {
  const comments = useComments(at.runId).filter(({ text }) => text.trim());
  const [note, setNote] = useNote(at.runId);
  const review = [note.trim(), comments.map(wordsOf).join('\n')].filter(Boolean).join('\n\n');
  const unfinished = state.goal && state.goal.phase !== 'complete';
  const earlier = state.lastGoal?.personsWording ?? state.lastGoal?.objective;
  const objective = `${earlier}\n\nThat must still hold, and this review of the work must be addressed:\n${review}`;
  function onDone(): void {
    forgetDrafts(`run/${at.runId}/review`);
    onClose();
  }
  const [name, change] = unfinished
    ? (['resume', { message: review }] as const)
    : (['setGoal', { objective }] as const);
  const input = review ? { ...at, ...change } : null;
  return (
    <Dialog title="Send it back" onClose={onClose} submit={{ name, input, onDone, children: 'Send back and resume' }}>
      <AreaField
        label="What should change?"
        hint="To comment on a line, click its number in the diff."
        rows={3}
        value={note}
        onChange={setNote}
      />
      {review && (
        <>
          <p className="muted">
            {unfinished ? 'The worker gets this message:' : 'This becomes a follow-up goal, with the same checks:'}
          </p>
          <pre>{unfinished ? review : objective}</pre>
        </>
      )}
    </Dialog>
  );
}
