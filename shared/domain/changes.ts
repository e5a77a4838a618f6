import * as z from 'zod';

export interface FileChange {
  path: string;
  status: 'added' | 'modified' | 'deleted' | 'renamed';
  oldPath?: string;
  binary: boolean;
  added: number;
  removed: number;
  /** Why accept leaves this file behind unless it is chosen by name. */
  heldBack?: 'runs-by-itself' | 'symlink-outside';
}

export interface CopyEstimate {
  files: number;
  bytes: number;
  freeBytes: number;
  /** The largest top-level entries, as candidates to leave out. */
  largest: { path: string; bytes: number }[];
}

export interface AcceptChoice {
  /** Only these files and folders, absolute or from the top of the folder. Without it, everything that is not held back. New ignored outputs may be named too. */
  paths?: string[];
  /** Commit to this new branch and leave the checkout alone. */
  branch?: string;
}

/** What an accept is about to write. */
export const acceptingSchema = z.object({
  checkpoint: z.string(),
  paths: z.array(z.string()).optional(),
  branch: z.string().optional(),
  anyway: z.boolean().optional(),
  /** The folder that is written. Where it is named, nothing stood in the way, and the writing begins. */
  into: z.string().optional(),
});
export type Accepting = z.infer<typeof acceptingSchema>;

export interface SinceAccepted {
  /** Paths that an earlier accept wrote and the run has since undone. An accept into the folder puts them back. */
  undone: Pick<FileChange, 'path' | 'status' | 'heldBack'>[];
  /** Changes that the person accepted and then put back. They come back only if chosen by name. */
  reverted: string[];
}

/** How the person's folder is not what the run started from. */
export interface FolderChange {
  missing: boolean;
  detail: string;
}

export const acceptedSchema = z.object({
  written: z.array(z.string()),
  left: z.array(z.object({ path: z.string(), reason: z.string() })),
  /** Ignored outputs that were not chosen. */
  ignored: z.array(z.string()).optional(),
  branch: z.string().optional(),
  commit: z.string().optional(),
  reminders: z.array(z.string()),
});
export type Accepted = z.infer<typeof acceptedSchema>;

/** For each checkpoint, the one that also has the person's later edits, and the files whose edits would not merge. */
export const carriedSchema = z.record(z.string(), z.object({ checkpoint: z.string(), conflicts: z.array(z.string()) }));
export type Carried = z.infer<typeof carriedSchema>;

/** What undoing a run's changes does to the folder, or would do. */
export interface Reverted {
  written: string[];
  removed: string[];
  /** Files that were changed since in a way that cannot be merged. */
  conflicts: string[];
}
