import { X } from 'lucide-react';
import type { PlaceNow } from '#shared/domain/changes';
import { standingOf } from '#shared/words/standing';
import { useQuery } from '../bridge.ts';
import { forgetDrafts } from '../drafts.ts';
import type { DialogProps } from '../run/types.ts';
import { Button, Link } from '../ui/Button.tsx';
import { Dialog } from '../ui/Dialog.tsx';
import { ExactCode } from '../ui/Exact.tsx';
import { AreaField } from '../ui/Fields.tsx';
import { Notice } from '../ui/Notice.tsx';
import { type Comment, setComment, useComments, useNote, useUnsent } from './comments.ts';

/** What is sent counts as the person's own words, so it names the place but never quotes the worker's code. */
function placeWords({ removed }: Comment, { path, line, gone }: PlaceNow): string {
  const file = JSON.stringify(path);
  if (gone === 'file') return `${file}, which has been deleted`;
  if (!gone) return `${file}, line ${line}`;
  return `${file}, near line ${line}, on a line that ${removed ? 'was removed' : 'has since been changed'}`;
}

/** For a step after which the review can no longer be sent. */
export function Unsent({ runId, onSend }: { runId: string; onSend?(): void }) {
  const unsent = useUnsent(runId);
  if (!unsent) return null;
  return (
    <Notice tone="warn">
      You wrote {unsent} for the worker, which this does not send. Once the run’s copy is freed, nothing can be sent
      back. {onSend && <Link onClick={onSend}>Send back instead…</Link>}
    </Notice>
  );
}

export function SendBackDialog({ seen: { state, run, at }, onClose }: DialogProps) {
  const { runId } = at;
  const comments = useComments(runId);
  const [note, setNote] = useNote(runId);
  const places = comments.map(({ path, line, checkpoint = state.head ?? '' }) => ({ checkpoint, path, line }));
  const { value: now, error } = useQuery('placesNow', places.length > 0 ? { runId, places } : null, state.head);
  const placed = comments.map((comment, index) => ({ comment, where: placeWords(comment, now?.[index] ?? comment) }));
  const lines = placed.flatMap(({ comment: { text }, where }) => (text.trim() ? `- ${where}: ${text.trim()}` : []));
  const review = [note.trim(), lines.join('\n')].filter(Boolean).join('\n\n');
  const unfinished = state.goal && state.goal.phase !== 'complete';
  const earlier = state.lastGoal?.personsWording ?? state.lastGoal?.objective;
  const objective = `${earlier}\n\nThat must still hold, and this review of the work must be addressed:\n${review}`;
  function onDone(): void {
    forgetDrafts(`run/${runId}/review`);
    onClose();
  }
  // The round that is asked for may lie beyond a limit.
  const { next } = standingOf(run);
  const raised = next?.action === 'confirm' && next.otherwise.change ? next.otherwise : undefined;
  const [name, change] = unfinished
    ? (['resume', { ...raised?.change, message: review }] as const)
    : (['setGoal', { objective, sentBack: true }] as const);
  const label = raised
    ? `Send back: ${raised.words.charAt(0).toLowerCase()}${raised.words.slice(1)}`
    : 'Send back and resume';
  const input = review && (now || places.length === 0) ? { ...at, ...change } : null;
  return (
    <Dialog title="Send it back" onClose={onClose} submit={{ name, input, onDone, children: label }}>
      <AreaField
        label="What should change?"
        hint="To comment on a line, click its number in the diff."
        rows={3}
        value={note}
        onChange={setNote}
      />
      {error && <Notice tone="bad">{error}</Notice>}
      {placed.map(({ comment, where }) => (
        <div key={JSON.stringify({ ...comment, text: '' })} className="row bottom">
          <div className="grow tight">
            <p className="muted small">{where}</p>
            <ExactCode className="clip small">{comment.code.trim()}</ExactCode>
            <textarea
              aria-label={`Your comment on ${where}`}
              value={comment.text}
              onChange={(event) => setComment(runId, comment, event.target.value)}
            />
          </div>
          <Button
            look="quiet"
            icon={X}
            aria-label={`Remove the comment on ${where}`}
            onClick={() => setComment(runId, comment)}
          />
        </div>
      ))}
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
