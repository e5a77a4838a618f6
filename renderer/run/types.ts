import type { RunSummary } from '#shared/api/view';
import type { Results } from '#shared/api/window';
import type { RunState } from '#shared/log/state';

/** One reading of a run. All that is on screen, and every command sent from there, comes from the same one. */
export interface Seen {
  view: Results['view'];
  state: RunState;
  run: RunSummary;
  /** The run and the revision that the person is looking at. */
  at: { runId: string; revision: number | null };
  /** It is stopped, and this app may change it. */
  settled: boolean;
  showEvent(seq: number): void;
  open(dialog: RunDialog): void;
}

export type RunDialog =
  'goal' | 'follow-up' | 'profile' | 'limits' | 'rewind' | 'discard' | 'delete' | 'accept' | 'send-back';

export interface DialogProps {
  seen: Seen;
  onClose(): void;
}
