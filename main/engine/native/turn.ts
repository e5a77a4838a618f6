import { NightjarError } from '#shared/base/errors';
import { Halt } from '#shared/domain/halt';
import type { Reply, ToolCall } from '#shared/domain/model';
import { describeCall, failed, notRun, type ToolOutcome } from '../../permission/outcome.ts';
import { makeRoom, recoverFromOverflow } from './compact.ts';
import type { Agent } from './types.ts';

/** The turn loop, for the worker and for a subagent. */
export async function runTurn(agent: Agent): Promise<'finished' | 'blocked'> {
  while (agent.steps.left-- > 0) {
    agent.guard();
    const reply = await nextReply(agent);
    if (reply.calls.length === 0 && !agent.history.hasWaiting) break;
    const ends = await runCalls(agent, reply);
    if (ends instanceof Halt) throw ends;
    if (ends) return ends;
  }
  return 'finished';
}

async function nextReply(agent: Agent): Promise<Reply> {
  const { journal, history, system, specs } = agent;
  for (;;) {
    const saw = journal.state.seq;
    history.deliver(saw);
    await makeRoom(agent, saw);
    const ask = agent.ask(agent.kind === 'model' ? 'worker' : 'subagent');
    const result = await ask({ system, tools: specs, messages: history.messages });
    if (result.ok) {
      const { reply, usage, promptDropped } = result;
      journal.append('model/reply', { kind: agent.kind }, { ...reply, usage, saw, promptDropped });
      return reply;
    }
    if (result.failure.kind !== 'overflow') throw agent.haltFor(result.failure);
    await recoverFromOverflow(agent, saw, result.failure);
  }
}

/** One at a time, each logged before the next begins: after a crash only the first without a result is in doubt. */
async function runCalls(agent: Agent, reply: Reply): Promise<ToolOutcome['ends']> {
  const { journal, signal } = agent;
  let ending: ToolOutcome['ends'];
  for (const call of reply.calls) {
    const { args, described } = readCall(call);
    const startedAt = journal.clock.now();
    const skip = ending ?? signal.aborted;
    const { ends, ...outcome } = skip ? notRun('the turn ended first.') : await runCall(agent, call, args, reply.text);
    const rules =
      skip || !args ? undefined : await agent.history.rules.dueAfter(journal.state, call.name, args, agent.history);
    const about = { callId: call.id, ...described, startedAt, rules };
    journal.append(
      'tool/result',
      { kind: 'tool' },
      { ...about, ...(agent.kind === 'subagent' && { subagent: true }), ...outcome },
    );
    ending ??= ends;
  }
  signal.throwIfAborted();
  return ending;
}

async function runCall(
  agent: Agent,
  call: ToolCall,
  args: Record<string, unknown> | undefined,
  words: string,
): Promise<ToolOutcome> {
  const tool = agent.tools.find(({ spec }) => spec.name === call.name);
  if (!tool) return failed(`There is no such tool. There are: ${agent.specs.map(({ name }) => name).join(', ')}.`);
  if (!args) return failed('The arguments must be one JSON object.');
  try {
    return await tool.run(args, agent.kind, words);
  } catch (error) {
    if (error instanceof NightjarError && error.code === 'bad-input') return failed(error.message);
    throw error;
  }
}

/** A call has no `args` if they are not an object, or one too odd or too deep to be named in the log. */
function readCall({ name, args: text }: ToolCall) {
  try {
    const args: Record<string, unknown> = JSON.parse(text.trim() || '{}');
    if (typeof args === 'object' && !Array.isArray(args)) return { args, described: describeCall(name, args) };
  } catch {
    // The model is told.
  }
  return { described: describeCall(name, {}) };
}
