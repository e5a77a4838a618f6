import type { Goal } from '#shared/goal';
import { Halt } from '#shared/halt';
import { HOST } from '#shared/source';
import { pendingOf } from '#shared/state';
import { answerOpenCalls } from '../agent/open-calls.ts';
import { systemPrompt } from '../agent/prompt.ts';
import { toolset } from '../agent/tools/define.ts';
import { subagentTool } from '../agent/tools/subagent.ts';
import { afterAcceptTool, workTools } from '../agent/tools/work.ts';
import { runTurn } from '../agent/turn.ts';
import { parked } from '../permission/gate.ts';
import { haltFor } from './budgets.ts';
import { checkpoint } from './checkpoint.ts';
import { roundMessage } from './round-message.ts';
import { goalTools, reportTool } from './tools.ts';
import type { Drive } from './types.ts';

/** Gives a function that runs one turn of the worker: a round's if `inRound`, and otherwise a human turn. */
export function createWorker(drive: Drive): (inRound: boolean) => Promise<void> {
  const { journal, boundaries, history, signal, ask, gate } = drive;
  let subagentPrompt = '';
  const work = workTools(gate);
  // In place, what the worker installs or builds is in the person's folder already.
  const delivering = journal.state.inPlace ? [] : [afterAcceptTool(gate)];
  const rootOnly = [
    ...delivering,
    ...goalTools(drive),
    subagentTool(() => ({ system: subagentPrompt, tools: subagentTools })),
  ];
  const subagentTools = toolset(work, [...rootOnly, reportTool()]);
  const toolsets = { continue: toolset([...work, ...rootOnly]), fresh: toolset([...work, ...rootOnly, reportTool()]) };

  return async (inRound) => {
    drive.onDoing('Verifying the boundary');
    const { report } = await boundaries.worker();
    signal.throwIfAborted();
    const { goal, stage, rounds, config } = journal.state;
    // The person may have changed the goal while the boundary started.
    if (inRound && !(goal && drive.armed() && (stage === 'working' || rounds < goal.maxRounds))) return;
    const round = inRound ? goal : null;
    subagentPrompt = systemPrompt('subagent', journal.state, report);

    let end: 'finished' | 'blocked' | 'cut' = 'cut';
    journal.append('turn/start', HOST, {});
    try {
      if (round) announceRound(drive, round);
      drive.onDoing(round ? `Round ${journal.state.rounds}` : 'Answering you');
      await gate.settle();
      // A round that continues keeps its count, and gets at least the step that reads what it waited for.
      const left = Math.max(1, config.budgets.maxSteps - (round ? drive.progress.steps : 0));
      const ended = await runTurn({
        ...{ kind: 'model', journal, history, signal, ask, steps: { left } },
        system: systemPrompt('model', journal.state, report),
        tools: toolsets[round?.mode ?? 'continue'],
        haltFor: (failure) => haltFor(failure, journal, signal),
        guard: repeatGuard(drive),
      });
      if (pendingOf(journal.state).length > 0) throw parked(journal.state);
      const { report: given, lastWords } = journal.state;
      if (round?.mode === 'fresh' && given === undefined) journal.append('goal/report', HOST, { text: lastWords });
      end = ended;
    } finally {
      await boundaries.stopWorker();
      answerOpenCalls(journal);
      await checkpoint(drive, 'turn');
      journal.append('turn/end', HOST, { end });
    }
  };
}

function announceRound({ journal }: Drive, goal: Goal): void {
  const { state } = journal;
  const continuation = state.stage === 'working';
  const round = continuation ? state.rounds : state.rounds + 1;
  journal.append(
    'message',
    { kind: 'goal-round', goalId: goal.id, revision: goal.revision, round },
    {
      text: roundMessage(state, goal, round, continuation),
      ...(continuation ? { continuation } : goal.mode === 'fresh' && { fresh: true }),
    },
  );
}

/** Warns the worker halfway to the limit on identical calls, and stops the run at it. */
function repeatGuard({ journal, progress }: Drive): () => void {
  let warned = false;
  return () => {
    const { maxRepeats } = journal.state.config.budgets;
    const { repeats } = progress;
    if (maxRepeats === 0 || repeats < Math.max(2, maxRepeats / 2)) {
      warned = false;
      return;
    }
    const fact = `The same call has given the same result ${repeats} times.`;
    if (repeats >= maxRepeats) throw new Halt('stalled', fact);
    if (!warned)
      journal.append('message', HOST, { text: `${fact} At ${maxRepeats} the run stops, so try something else.` });
    warned = true;
  };
}
