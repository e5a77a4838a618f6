import type { Worker } from '../worker.ts';
import { systemPrompt } from './prompt.ts';
import { subagentTool } from './subagent.ts';
import { runTurn } from './turn.ts';
import type { Agent } from './types.ts';

/** The worker that Nightjar runs itself, on any model that it can reach. */
export function nativeWorker(parts: Pick<Agent, 'journal' | 'history' | 'signal' | 'ask' | 'haltFor'>): Worker {
  return {
    runTurn({ boundary, workTools, runTools, steps, guard }) {
      const { state } = parts.journal;
      const common = { ...parts, guard, steps: { left: steps } };
      const subagent = subagentTool({
        ...common,
        kind: 'subagent',
        system: systemPrompt('subagent', state, boundary),
        offered: workTools,
        get tools() {
          return tools;
        },
      });
      const tools = [...workTools, ...runTools, subagent];
      return runTurn({
        ...common,
        kind: 'model',
        system: systemPrompt('model', state, boundary),
        offered: tools,
        tools,
      });
    },
  };
}
