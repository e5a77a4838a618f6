import type {
  AcceptChoice,
  Accepted,
  Carried,
  FileChange,
  FolderChange,
  Reverted,
  SinceAccepted,
} from '#shared/changes';
import type { Profile } from '#shared/profile';
import type { CopyOptions } from './copy.ts';
import type { Delivery } from './delivery.ts';
import type { Version } from './trees.ts';

export interface WorkspaceSpec {
  /** The person's folder, as a real path. */
  origin: string;
  /** A folder of the run's, for the copy and the checkpoints. */
  stateDir: string;
  inPlace: boolean;
  /** Says what is hidden: `hide`, and the credential files that `read` and `write` do not name. */
  profile: Profile;
  /** Paths under the origin that the person chose to leave out of the copy. They never count as deleted. */
  exclude: string[];
  /** Nightjar's data, which is never copied even if it lies inside the origin. */
  dataDir: string;
}

export interface Checkpoint {
  /** The same files give the same id. */
  id: string;
  /** The newest ctime, in ms, among the files touched or removed since the checkpoint before. Absent if none was. */
  changedAt?: number;
  /** What could not be stored. The checkpoint holds the version from before, if there was one. */
  skipped?: { path: string; reason: 'unreadable' | 'too-large' }[];
}

export interface PrepareOptions extends CopyOptions {
  signal: AbortSignal;
  /** All that a boundary's plan needs is there. The first checkpoint is still to come, so nothing may write yet. */
  onFiles?(): void;
}

export interface AcceptOptions extends AcceptChoice {
  message: string;
  /** Earlier accepts went to another folder, so this one has taken nothing yet. */
  isOtherFolder?: boolean;
  /** The same accept was cut short before. */
  isFinishing?: boolean;
  /** Told just before the folder or the branch is written. */
  onWriting?(): void;
}

export interface PatchOptions {
  paths?: string[];
  /** Makes a patch that `git apply` takes. */
  binary?: boolean;
  /** A larger file is named, as a binary one is, and its lines are left out. */
  maxFileBytes?: number;
}

export interface VersionedChange {
  change: FileChange;
  before?: Version;
  after?: Version;
}

/** Undefined for a link, and for a file that was too large. */
export type BytesOf = (version?: Version) => Buffer | undefined;

/** The boundary should show the file `source` at `path`. */
export interface StandIn {
  path: string;
  source: string;
}

/** `from` and `to` are checkpoint ids. Paths are relative to the root, with forward slashes. */
export interface Workspace {
  /** The folder that the run works on. */
  readonly root: string;
  /** Makes the private copy, records the ignore rules and takes the first checkpoint. It starts afresh if cut short. */
  prepare(options: PrepareOptions): Promise<Checkpoint>;
  /** Brings the copy in line with a changed profile: files that it newly exposes or hides. */
  applyProfile(stoppedAt?: number): Promise<void>;
  /** For the person's own git indexes, in which hidden files would look deleted. Known after `prepare` or `applyProfile`. */
  standIns(): StandIn[];
  /** Where in the origin the credential files are, and the files that they link to. Known as early. */
  secrets(): string[];
  /** The credential files that the profile does not expose, to be named to the person. Known as early. */
  hiddenCredentials(): string[];
  checkpoint(): Promise<Checkpoint>;
  changes(from: string, to: string): Promise<FileChange[]>;
  versionedChanges(from: string, to: string): Promise<VersionedChange[]>;
  /** Unlike `read`, it takes no longer in a large checkpoint. */
  readVersions(versions: Version[], maxBytes: number): Promise<BytesOf>;
  sinceAccepted(from: string, to: string): Promise<SinceAccepted>;
  folderChange(from: string, to: string): Promise<FolderChange | undefined>;
  /** A unified diff of everything or of some paths. */
  patch(from: string, to: string, options?: PatchOptions): Promise<Buffer>;
  /** Every path in a checkpoint. */
  list(checkpoint: string): Promise<string[]>;
  /** The bytes of some regular files in a checkpoint. A path that is absent or larger than `maxBytes` is left out. */
  read(checkpoint: string, paths: string[], maxBytes: number): Promise<Map<string, Buffer>>;
  /** Makes the files as they were in a checkpoint. No boundary may be running. */
  restore(checkpoint: string): Promise<void>;
  /** Makes the delivery of the files as they are now, in an empty folder. No boundary may be running. */
  deliver(folder: string, from: string, signal: AbortSignal): Promise<Delivery>;
  /**
   * Undoes what changed between `from` and `to` and keeps what changed since, by merging three ways. In place, a rewind
   * must use this and not `restore`. A preview writes nothing. Otherwise a conflict rejects, having written nothing.
   */
  revert(from: string, to: string, options?: { preview?: boolean }): Promise<Reverted>;
  /** What some checkpoints would be, had the changes between `from` and `to` been there all along. */
  carryBack(from: string, to: string, checkpoints: string[]): Promise<Carried>;
  /** The folders under the root but `.git`, ignored or not, in which something has a ctime after this time (ms). */
  touchedSince(time: number): Promise<string[]>;
  /** What the run made or changed that no checkpoint holds, and that freeing the copy would therefore destroy. */
  onlyInCopy(): Promise<string[]>;
  /** Ignored files and folders that the run made, and files too large for a checkpoint, for the person to choose from. */
  newIgnored(): Promise<string[]>;
  /** Files of installed dependencies (node_modules, site-packages, vendor) that existed at one of these times (ms) and were edited after it. */
  editedDependencies(installedAt: number[]): Promise<string[]>;
  /** Rejects with a `conflict` that names the files, having written nothing. */
  accept(from: string, to: string, options: AcceptOptions): Promise<Accepted>;
  /**
   * Gives another run its own copy of the files and the checkpoints. No boundary may be running.
   * A fork that may be accepted needs `from`, the checkpoint that its accept will begin at.
   */
  fork(stateDir: string, from?: string): Promise<void>;
  /** Frees the copy. The checkpoints stay, so the diff can still be read. */
  discard(): Promise<void>;
}
