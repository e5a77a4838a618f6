// What the controller knows of whoever plans or inspects.
import type { ModelFailure } from '../model/types.ts';
import type { describeCall, ToolOutcome } from '../permission/outcome.ts';
import type { Tool } from './worker.ts';

export interface Examination {
  system: string;
  brief: string;
  /** Beside the local tools and the browser, which it always has. A tool that `ends` ends the examination. */
  tools: Tool[];
  /** The most requests to the model. */
  steps: number;
  /** Once it is true, the next step is the last. */
  isLate?(): boolean;
  /** What the agent is told before its last step. */
  lastStep: string;
  /** Prepares the files and the boundary around `work`. It is not called until there is a call to run. */
  within?(work: () => Promise<void>): Promise<void>;
  onResult(call: ReturnType<typeof describeCall>, outcome: ToolOutcome): void;
}

export interface Examined {
  /** The text of its last reply. */
  words: string;
  failure?: ModelFailure;
}

/** A fresh agent with no goal tools, which can ask for nothing. */
export type Examiner = (role: 'planner' | 'inspector', examination: Examination) => Promise<Examined>;
