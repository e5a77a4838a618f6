import type { Readable, Writable } from 'node:stream';
import type { BackendName } from '#shared/domain/boundary';
import type { Settings } from '../channel/protocol.ts';
import type { CompiledProfile } from '../rules/types.ts';
import type { BoundarySpec } from '../types.ts';

/** An executor that has been started, and not yet probed. */
export interface Launched {
  input: Writable;
  output: Readable;
  /** Resolves when it has ended, with the last of what it or the backend wrote to stderr. */
  ended: Promise<string>;
  /** Resolves when every process inside has ended. */
  kill(): Promise<void>;
  settings: Pick<Settings, 'pipeDir' | 'ripgrep' | 'proxyUrl' | 'services'>;
}

export interface Launch {
  spec: BoundarySpec;
  compiled: CompiledProfile;
  /** Goes in the environment of whatever starts the executor. The probes check that it does not get through. */
  canaryEnv: Record<string, string>;
  /** For a backend whose commands share the host's loopback, and so can reach the proxy there. */
  listenForProxy(): Promise<{ port: number; url: string }>;
}

/** A backend only starts the executor under a compiled profile. */
export interface Backend {
  name: BackendName;
  /** It can show a folder at another path, and it has a loopback and a process list of its own. */
  mounts: boolean;
  /** It can lay a run's changes over a package cache. */
  overlays: boolean;
  /** Commands use the host's programs, and not an image's. */
  hostPrograms: boolean;
  /** What it does not do, for the report. */
  unsupported: string[];
  launch(launch: Launch): Promise<Launched>;
  /** Given why the executor did not start: another way to try, or else the fix. */
  diagnose(complaint: string, spec: BoundarySpec): Backend | string;
}
