import { plural } from '#shared/base/text';
import { setDraft, useDraft } from '../drafts.ts';

export interface Comment {
  path: string;
  /** In the old file, if the line was removed. */
  line: number;
  removed: boolean;
  /** The checkpoint that `path` and `line` are of. */
  checkpoint?: string;
  /** The line itself, so that a comment does not show on another line with the same number. */
  code: string;
  text: string;
}

const NONE: Comment[] = [];
const keyOf = (runId: string) => `run/${runId}/review/comments` as const;

// Up to 0.3.0, comments had a store of their own.
const earlier: Record<string, Comment[]> = JSON.parse(localStorage.getItem('comments') ?? '{}').state ?? {};
for (const [runId, comments] of Object.entries(earlier)) setDraft(keyOf(runId), NONE, comments);
localStorage.removeItem('comments');

export const useComments = (runId: string): Comment[] => useDraft(keyOf(runId), NONE)[0];
export const useNote = (runId: string) => useDraft(`run/${runId}/review/note`, '');

/** What Send back would take to the worker, in words. Empty if there is nothing. */
export function useUnsent(runId: string): string {
  const { length } = useComments(runId).filter(({ text }) => text.trim());
  const [note] = useNote(runId);
  return [length > 0 && plural(length, 'comment'), note.trim() && 'a note'].filter(Boolean).join(' and ');
}

type Place = Omit<Comment, 'text'>;
export const isAt = (a: Place, b: Place): boolean =>
  a.path === b.path && a.line === b.line && a.removed === b.removed && a.code === b.code;

/** Without a text, it removes the comment. */
export function setComment(runId: string, place: Place, text?: string): void {
  setDraft(keyOf(runId), NONE, (all) => {
    const index = all.findIndex((comment) => isAt(comment, place));
    const replacement = text === undefined ? [] : [{ ...place, text }];
    return all.toSpliced(index < 0 ? all.length : index, 1, ...replacement);
  });
}
