import type { HiddenTests } from '#shared/domain/plan';
import type { Examiner } from '../engine/examiner.ts';
import type { Worker } from '../engine/worker.ts';
import type { Blobs } from '../log/blobs.ts';
import type { Journal } from '../log/journal.ts';
import type { Ask } from '../model/types.ts';
import type { Facts } from '../permission/facts.ts';
import type { Gate } from '../permission/gate.ts';
import type { RunBoundaries } from '../sandbox/run-boundaries.ts';
import type { Workspace } from '../workspace/workspace.ts';
import type { Evidence } from './judge/evidence.ts';
import type { Progress } from './progress.ts';

/** What it takes to run setup and the checks on a run's files. */
export interface CheckContext {
  journal: Journal;
  workspace: Workspace;
  boundaries: RunBoundaries;
  /** Its reason is a Halt. */
  signal: AbortSignal;
  /** A folder of the run's for a delivery, which exists only while one is in use. */
  scratch: string;
  approved: { tests?: HiddenTests };
  /** The command that would install the project's dependencies, to offer when they are missing. */
  installCommand(): string | undefined;
  /** For the person watching. Neither is logged. */
  onDoing(doing: string): void;
  onOutput(text: string): void;
}

/** What the controller works with. */
export interface GoalContext extends CheckContext {
  worker: Worker;
  examiner: Examiner;
  facts: Facts;
  evidence: Evidence;
  blobs: Blobs;
  progress: Progress;
  gate: Gate;
  askJudge: Ask;
  /** Why each MCP server that did not start failed. */
  serverFaults: string[];
  /** Whether the goal was set or resumed in this process, and is still active. */
  armed(): boolean;
}
