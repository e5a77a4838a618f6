import type { Duplex } from 'node:stream';
import type { HostAttempt } from '#shared/domain/boundary';
import type { McpServer } from '#shared/domain/mcp';
import type { Image, ToolSpec } from '#shared/domain/model';
import type { ExternalClass, Profile } from '#shared/domain/profile';

export interface ExternalOptions {
  profile: Profile;
  servers: Record<string, McpServer>;
  /** A folder of the run's that no boundary can write, where MCP servers start and the browser keeps its files. */
  stateDir: string;
  /** The worker can write here, so no program is taken from here. */
  workspace?: { origin: string; root: string };
  env: NodeJS.ProcessEnv;
  /** Gives up on MCP servers that are still starting. */
  signal?: AbortSignal;
  /** Leads to the loopback of the worker's boundary. */
  connectInside(port: number): Promise<Duplex>;
  /** Whether a background job is running, which may be a server that is still starting. */
  hasJobs?(): boolean;
  /** Whether that port can lead only to a program of the run's, and so to no service of the person's. */
  isOwnPort(port: number): boolean;
  onHost(attempt: HostAttempt): void;
  /** Something for the log, such as a server that would not start. */
  onNotice(text: string): void;
}

export interface ExternalResult {
  ok: boolean;
  /** At most MAX_RESULT_BYTES. */
  text: string;
  images?: Image[];
}

/** A call with valid arguments, described exactly enough to be decided on. Nothing has gone out yet. */
export interface ExternalCall {
  args: Record<string, unknown>;
  /** Who receives it: for MCP, a hash of the server's settings and the tool's schema. The same after a restart. */
  identity: string;
  /** The hosts that it will reach, as `host:port`. The sandbox's own loopback is not among them. */
  hosts: string[];
  /** Its port on that loopback, if it goes there. */
  insidePort?: number;
  /** It can reach the run's own servers and nothing else, so there is nothing to approve. */
  staysInside?: boolean;
  /** In plain words, what data goes where. */
  flow: string;
  run(signal: AbortSignal): Promise<ExternalResult>;
}

export interface ExternalTool {
  spec: ToolSpec;
  class: ExternalClass;
  /** Throws `bad-input` for arguments that are not valid. */
  prepare(args: unknown): ExternalCall;
}

export interface Externals {
  /** The tools of every class that the profile does not deny. */
  tools: ExternalTool[];
  close(): Promise<void>;
}
