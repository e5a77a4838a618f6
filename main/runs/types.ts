import type { Health } from '#shared/boundary';
import type { CopyEstimate, FileChange, FolderChange, SinceAccepted } from '#shared/changes';
import type { Clock } from '#shared/clock';
import type { CommandInput, CommandName, CommandResult, RunInput } from '#shared/commands';
import type { EventType, RunEvent } from '#shared/events';
import type { Profile } from '#shared/profile';
import type { Settings } from '#shared/settings';
import type { Human } from '#shared/source';
import type { Rehearsal, RunSummary, RunUpdate, RunView, Suggestions } from '#shared/view';

export interface SupervisorOptions {
  dataDir: string;
  /** The person's environment. Asked for whenever a run starts. */
  env(): Promise<NodeJS.ProcessEnv>;
  /** Asked for whenever a run starts. `givenFor` is the base URL that a command line of that run named. */
  keyFor(baseUrl: string, givenFor: string | null): string | undefined;
  clock?: Clock;
}

export interface Verification {
  ok: boolean;
  events: number;
  fault?: string;
  /** The length of a torn last line, which the next change sets aside. */
  tornBytes: number;
}

/** The one API that the window and the CLI call. A failure that was foreseen is a NightjarError. */
export interface Supervisor {
  /** Validates the input. A command that sets a run going resolves once that is in the log, not when the run stops. */
  command<N extends CommandName>(human: Human, name: N, input: CommandInput<N>): Promise<CommandResult<N>>;
  /** Resolves when this process no longer drives the run. */
  whenStopped(runId: string): Promise<void>;
  /** The runs that this process drives or has queued. */
  driving(): string[];
  subscribe(listener: (update: RunUpdate) => void): () => void;
  /** Logs, in each run that is going, that the machine slept from this time until now. */
  slept(from: number): void;
  /** Stops every run as `interrupted`. */
  shutdown(): Promise<void>;

  /** Newest first. */
  list(): Promise<RunSummary[]>;
  view(runId: string): Promise<RunView>;
  /** Up to `limit` events from `seq` on, found without reading what lies before. The first event's `seq` is 1. */
  events(runId: string, from: number, limit: number): Promise<RunEvent[]>;
  /** The `seq` of the events of these types that hold this text, in any letter case: the last 10,000 at most. */
  search(runId: string, query: { text?: string; types?: EventType[] }): Promise<number[]>;
  blob(runId: string, name: string): Promise<Buffer>;
  /** Of the whole run, or of one round of the current goal. */
  changes(runId: string, round?: number): Promise<FileChange[]>;
  patch(runId: string, options?: { round?: number; paths?: string[]; binary?: boolean }): Promise<Buffer>;
  /** What a rewind would change. */
  previewRewind(runId: string, round: number | 'undo'): Promise<FileChange[]>;
  newIgnored(runId: string): Promise<string[]>;
  /** What freeing the copy would destroy. */
  onlyInCopy(runId: string): Promise<string[]>;
  sinceAccepted(runId: string): Promise<SinceAccepted>;
  /** Of the folder that an accept would write. */
  folderChange(runId: string, into?: string): Promise<FolderChange | undefined>;
  /** The folder that the run works on. */
  folder(runId: string): Promise<string>;
  bytesOnDisk(runId: string): Promise<number>;
  /** Markdown, with secrets removed. */
  report(runId: string): Promise<string>;
  verify(runId: string): Promise<Verification>;

  settings(): Settings;
  /** Changes the settings as they are on disk now. */
  updateSettings(change: (settings: Settings) => Settings): Settings;
  doctor(): Promise<Health[]>;
  suggest(workspace: string): Promise<Suggestions>;
  estimate(workspace: string, profile: Profile, exclude: string[], signal: AbortSignal): Promise<CopyEstimate>;
  /** The files that a run would hide unless its profile names them. */
  credentials(workspace: string, signal: AbortSignal): Promise<string[]>;
  /** It runs the person's setup and checks, so it takes a human stamp. */
  rehearse(human: Human, input: RunInput, signal: AbortSignal, onStep: (doing: string) => void): Promise<Rehearsal>;
}
