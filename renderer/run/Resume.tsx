import { Pause as PauseIcon, Play } from 'lucide-react';
import type { RunSummary } from '#shared/api/view';
import { standingOf } from '#shared/words/standing';
import { Command } from '../ui/Button.tsx';

export function Resume({ run, look }: { run: RunSummary; look?: 'primary' }) {
  const step = standingOf(run).next;
  const next = step?.action === 'confirm' ? step.otherwise : step;
  if (next?.action !== 'resume') return null;
  return (
    <Command name="resume" input={{ runId: run.runId, revision: run.revision, ...next.change }} look={look} icon={Play}>
      {next.words}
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
