import { Pause as PauseIcon, Play } from 'lucide-react';
import type { ReactNode } from 'react';
import type { CommandInput } from '#shared/commands';
import type { RunSummary } from '#shared/view';
import { count, dollars } from '../format.ts';
import { Command } from '../ui/Button.tsx';

const MORE_ROUNDS = 10;

type Change = Omit<CommandInput<'resume'>, 'runId' | 'revision'>;

/** What it takes to get this run going again. The words always say how far a budget is raised. */
export function wayOn(run: RunSummary): { words: string; change: Change } | undefined {
  if (run.status !== 'stopped' || run.discarded || run.damage || run.pending > 0) return undefined;
  if (run.phase === null || run.phase === 'complete') return undefined;
  switch (run.stopped?.stop) {
    case 'round-cap':
      return { words: `Add ${MORE_ROUNDS} rounds and resume`, change: { maxRounds: run.rounds + MORE_ROUNDS } };
    case 'token-cap': {
      const maxTokens = Math.ceil(run.usage.tokens * 2);
      return { words: `Allow ${count(maxTokens)} tokens in all and resume`, change: { budgets: { maxTokens } } };
    }
    case 'cost-cap': {
      // No cap, however large, can be kept without prices.
      if (run.usage.cost === null)
        return { words: 'Resume without a spend cap', change: { budgets: { maxCost: null } } };
      const maxCost = Math.ceil(run.usage.knownCost * 2);
      return { words: `Allow ${dollars(maxCost)} in all and resume`, change: { budgets: { maxCost } } };
    }
    case 'deadline':
      return { words: 'Resume for up to 12 hours', change: {} };
    default:
      return { words: run.stopped?.stop === 'judge-error' ? 'Retry the judge' : 'Resume', change: {} };
  }
}

export function Resume({ run, look, otherwise }: { run: RunSummary; look?: 'primary'; otherwise?: ReactNode }) {
  const way = wayOn(run);
  if (!way) return otherwise;
  return (
    <Command name="resume" input={{ runId: run.runId, revision: run.revision, ...way.change }} look={look} icon={Play}>
      {way.words}
    </Command>
  );
}

export function Pause({ run }: { run: RunSummary }) {
  if (run.status === 'stopped' || run.owner) return null;
  return (
    <Command name="pause" input={run.pausing ? null : { runId: run.runId }} icon={PauseIcon}>
      Pause
    </Command>
  );
}
