import type { Role } from '#shared/events';
import type { History } from '../agent/history.ts';
import type { Journal } from '../log/journal.ts';
import type { Ask } from '../model/types.ts';
import type { Gate } from '../permission/gate.ts';
import type { RunBoundaries } from '../sandbox/run-boundaries.ts';
import type { Workspace } from '../workspace/workspace.ts';
import type { Evidence } from './judge/evidence.ts';
import type { Progress } from './progress.ts';

/** What it takes to run the person's commands on a run's files. */
export interface Bench {
  journal: Journal;
  workspace: Workspace;
  boundaries: RunBoundaries;
  /** Its reason is a Halt. */
  signal: AbortSignal;
  /** A folder of the run's for a delivery, which exists only while one is in use. */
  scratch: string;
  /** For the person watching. Neither is logged. */
  onDoing(doing: string): void;
  onOutput(text: string): void;
}

/** A run while this process drives it. */
export interface Drive extends Bench {
  history: History;
  evidence: Evidence;
  progress: Progress;
  gate: Gate;
  ask(role: Role): Ask;
  /** Whether the goal was set or resumed in this process, and is still active. */
  armed(): boolean;
}
