import * as z from 'zod';
import { eventsFrom } from '../../log/seek.ts';
import { failed } from '../../permission/outcome.ts';
import { defineTool } from '../tools/define.ts';
import type { Tool } from '../worker.ts';
import { RECALL } from './results.ts';
import type { Agent } from './types.ts';

const count = z.int().positive().optional();

/** It reads the log, and only results that were given to this agent. What it shows is old, and so is no evidence. */
const recallTool = ({ history, journal }: Pick<Agent, 'history' | 'journal'>): Tool =>
  defineTool(
    RECALL,
    'See a trimmed result again, as it was then. Nothing is run. offset (from 1) and limit count lines.',
    z.object({ id: z.int(), offset: count, limit: count }),
    async ({ id, offset = 1, limit = Infinity }) => {
      const [event] = history.results.has(id) ? await eventsFrom(journal.file, journal.position.bytes, id, 1) : [];
      if (event?.type !== 'tool/result') return failed(`You have no trimmed result with the id ${id}.`);
      const lines = event.data.text.split('\n');
      if (offset > lines.length) return failed(`That result ends at line ${lines.length}.`);
      const text = lines.slice(offset - 1, offset - 1 + limit).join('\n');
      return { status: 'ok', text, images: event.data.images, recalled: id };
    },
  );

/** The tool is offered only once a result has been cut, which has cost the prompt cache anyway. */
export function offerRecall(agent: Agent): void {
  if (!agent.history.results.anyCut || agent.tools.some(({ spec }) => spec.name === RECALL)) return;
  const tool = recallTool(agent);
  agent.tools = [...agent.tools, tool];
  agent.specs = [...agent.specs, tool.spec];
}
