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

const takeSchema = z.enum(['mine', 'run', 'markers']);
export type Take = z.infer<typeof takeSchema>;

/** A place where the person's changes and the run's cannot both stand. It is a folder if a file is in a folder's way. */
export interface Conflict {
  path: string;
  /** The run renamed it from this. */
  oldPath?: string;
  /** The run's changes that stand or fall with it. */
  changes: string[];
  /** Stands for both sides as they are described here. */
  seen: string;
  /** What each side has there, in words. */
  mine: string;
  run: string;
  /** The hunks that turn the person's text into the run's. Absent if either is not text, or if they are too long. */
  hunks?: string;
  takes: Take[];
}

/** Without `seen`, it is about the sides that the latest refused accept named, and `path` may be a folder of conflicts. */
export const resolutionSchema = z.strictObject({ path: z.string(), take: takeSchema, seen: z.string().optional() });
export type Resolution = z.infer<typeof resolutionSchema>;

/** A line of a file in one checkpoint. */
export const placeSchema = z.object({ checkpoint: z.string(), path: z.string(), line: z.int().positive() });
export type Place = z.infer<typeof placeSchema>;

/** Where that line is in a later checkpoint. Of a line that has been changed or removed, `line` is the nearest. */
export interface PlaceNow {
  path: string;
  line: number;
  gone?: 'line' | 'file';
}

export interface AcceptChoice {
  resolutions?: Resolution[];
  /** Only these files and folders, absolute or from the top of the folder. Without it, everything that is not held back. New ignored outputs may be named too. */
  paths?: string[];
  /** Commit to this branch and leave the checkout alone. */
  branch?: string;
}

/** What an accept is about to write. */
export const acceptingSchema = z.object({
  checkpoint: z.string(),
  paths: z.array(z.string()).optional(),
  branch: z.string().optional(),
  /** Of the commit, if the person gave one. */
  message: z.string().optional(),
  anyway: z.boolean().optional(),
  hiddenTests: z.boolean().optional(),
  /** The folder that is written. Where it is named, nothing stood in the way, and the writing begins. */
  into: z.string().optional(),
});
export type Accepting = z.infer<typeof acceptingSchema>;

export interface SinceAccepted {
  /** Paths that an earlier accept wrote and the run has since undone. An accept into the folder puts them back. */
  undone: Pick<FileChange, 'path' | 'status' | 'heldBack'>[];
  /** Changes that the person accepted and then put back. They come back only if chosen by name. */
  reverted: string[];
  /** Changes to which the person preferred their own version. The same holds for them. */
  kept: string[];
  /** Changes that the folder has taken as they are now. */
  taken: string[];
}

/** How the person's folder is not what the run started from. */
export interface FolderChange {
  missing: boolean;
  detail: string;
}

export const acceptedSchema = z.object({
  /** The paths that were written or removed, so both names of a renamed file. */
  written: z.array(z.string()),
  /** The same, with a renamed file only under its new name. */
  files: z.array(z.string()).optional(),
  /** Conflicts in which the person kept their version, and those that were written with markers. */
  kept: z.array(z.string()).optional(),
  marked: z.array(z.string()).optional(),
  /** The hidden tests among the files that were written. */
  hiddenTests: z.array(z.string()).optional(),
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
