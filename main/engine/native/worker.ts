import type { Caller, Tool, Worker } from '../worker.ts';
import { systemPrompt } from './prompt.ts';
import { subagentTool } from './subagent.ts';
import { runTurn } from './turn.ts';
import type { Agent } from './types.ts';

/** The worker that Nightjar runs itself, on any model that it can reach. */
export const nativeWorker = (parts: Pick<Agent, 'journal' | 'history' | 'signal' | 'ask' | 'haltFor'>): Worker => ({
  runTurn({ boundary, workTools, runTools, steps: left, guard }) {
    const tools = [...workTools, ...runTools];
    const common = { ...parts, tools, guard, steps: { left } };
    const agent = (kind: Caller, offered: Tool[]): Agent => {
      const system = systemPrompt(kind, parts.journal.state, boundary);
      return { ...common, kind, system, specs: offered.map(({ spec }) => spec) };
    };
    tools.push(subagentTool(agent('subagent', workTools)));
    return runTurn(agent('model', tools));
  },
});
