import type { Halt } from '#shared/domain/halt';
import type { ToolSpec } from '#shared/domain/model';
import type { Journal } from '../../log/journal.ts';
import type { Ask, ModelFailure } from '../../model/types.ts';
import type { Caller, Tool } from '../worker.ts';
import type { History } from './history.ts';

/** The worker or a subagent, for one turn. */
export interface Agent {
  kind: Caller;
  system: string;
  /** The tools that the model is told of. It is the same list at every step, so that it is serialised only once. */
  specs: ToolSpec[];
  /** Those that it can call, which may be more: a tool that is not for this agent says so itself. */
  tools: Tool[];
  history: History;
  journal: Journal;
  signal: AbortSignal;
  /** Shared by the worker and its subagents. */
  steps: { left: number };
  ask(role: 'worker' | 'subagent' | 'summary'): Ask;
  /** Why the run stops, after a failure that waiting cannot mend. */
  haltFor(failure: ModelFailure): Halt;
  /** Throws a Halt if the agent is going round in circles. */
  guard(): void;
}
