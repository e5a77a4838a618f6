import type { Duplex } from 'node:stream';
import type { BoundaryReport, HostAttempt, Job, Needs, Refusal } from '#shared/domain/boundary';
import type { Folders } from '#shared/domain/folder';
import type { BackendChoice, Profile } from '#shared/domain/profile';
import type { LocalCall } from '#shared/domain/tools';
import type { RawPath } from '../base/files/raw-paths.ts';
import type { LinkOut } from '../workspace/copy/links-out.ts';
import type { Tracking } from '../workspace/types.ts';
import type { ExecutorResult } from './channel/protocol.ts';

export interface BoundarySpec {
  runId: string;
  backend: BackendChoice;
  image?: string;
  /** False keeps Docker from downloading an image that it lacks. */
  pull?: boolean;
  /** Its relative paths begin at the origin. */
  profile: Profile;
  /** `root` is what the run works on: its private copy, or `origin` itself. Both are real paths. */
  workspace: Folders & { root: string };
  /** Nightjar's data, which is hidden. */
  dataDir: string;
  /** A folder of the run's, for the private HOME, temporary files, caches and captured output. */
  stateDir: string;
  /** The worker's HOME lasts for the run. A clean one is new and shares only the package caches. */
  home: 'worker' | 'clean';
  /** The person's environment, with the login PATH. Only PATH and what the profile names get in. */
  env: NodeJS.ProcessEnv;
  /** One grant, with real absolute paths, laid over the profile. */
  grant?: Needs;
  /** Cuts start-up short. A boundary that has started lasts until `stop`. */
  signal: AbortSignal;
  onHost(attempt: HostAttempt): void;
  /** Something for the log and the worker, such as a protected path that was moved aside. */
  onNotice(text: string): void;
  /** For the person, once a run: something that they may expect to be open, and how to open it. */
  onAdvice?(text: string): void;
  /** The work trees that get a git directory of the run's own, and the tracked files that commands cannot see. */
  tracking?(): Tracking;
  linksOut?(): LinkOut[];
  /** The files that the run has changed, for git to show as staged. */
  work?: RawPath[];
  /** The credential files of the origin. Each is hidden, in git's history too, unless a rule names that very file. */
  secrets?(): string[];
  /** Slow start-up work, such as pulling an image. */
  onProgress?(text: string): void;
}

export interface LocalResult extends Omit<ExecutorResult, 'unreached'> {
  /** The host stopped it for lack of disk space. */
  interrupted?: boolean;
  /** What was refused since the last result. */
  refusals: Refusal[];
}

export interface LocalOptions {
  /** Aborting ends the command and its children, and the call resolves with what it printed. */
  signal: AbortSignal;
  onOutput?(text: string): void;
  /** For the person's setup and checks: `pipefail`, and `timeout_seconds` may pass the profile's limit. */
  isCheck?: boolean;
}

export interface Boundary {
  /** Every probe passed, or the boundary would not exist. */
  readonly report: BoundaryReport;
  /** Rejects with a `sandbox-error` if the executor has died or broken the protocol. */
  call(call: LocalCall, options: LocalOptions): Promise<LocalResult>;
  /** Background jobs, as last reported. */
  jobs(): Job[];
  /** Opens a connection to a port on the sandbox's own loopback. */
  connect(port: number): Promise<Duplex>;
  /** Resolves when every process inside has ended. It may be called twice. */
  stop(): Promise<void>;
}
