import { create } from 'zustand';
import type { Rehearsal } from '#shared/api/view';
import { profileChange, type Remedy } from '#shared/domain/remedy';
import type { RunInput } from '#shared/domain/run-input';
import { useStore } from '../store.ts';
import { linesOf } from '../ui/field-text.ts';
import type { Draft } from './draft.ts';

/** The latest rehearsal, which outlives its screen. `of` is what it tries. A failure's `outcome` is its message. */
export const useRehearsal = create<{ latest?: { of: string }; outcome?: Rehearsal | string; open?: boolean }>(
  () => ({}),
);

export const forgetRehearsal = () => useRehearsal.setState({}, true);

/** All of the form that a rehearsal speaks for. Times move with the clock, and it does not depend on them. */
export const subjectOf = ({ startAt: _start, maxRounds: _rounds, budgets, ...input }: RunInput): string =>
  JSON.stringify([input, budgets?.maxCost, budgets?.checkSeconds]);

/** The props of a button that rehearses. The end of a rehearsal that another has replaced is ignored. */
export function rehearsing(input: RunInput | null, before?: () => void) {
  const latest = { of: input ? subjectOf(input) : '' };
  const ended = (outcome: Rehearsal | string) => {
    if (useRehearsal.getState().latest === latest) useRehearsal.setState({ outcome, open: true });
  };
  function onStart(): void {
    before?.();
    useStore.setState({ rehearsing: undefined });
    useRehearsal.setState({ latest, open: true }, true);
  }
  return { name: 'rehearse', input, onStart, onDone: ended, onError: ended } as const;
}

export function changeFor(remedy: Remedy, { checks, limits, profile }: Draft): Partial<Draft> {
  switch (remedy.kind) {
    case 'setup':
      return { setup: remedy.command };
    case 'check':
      return {
        checks: linesOf(checks)
          .map((check) => (check === remedy.from ? remedy.command : check))
          .join('\n'),
      };
    case 'checkSeconds':
      return { limits: { ...limits, checkSeconds: String(remedy.seconds) } };
    case 'noCap':
      return { limits: { ...limits, maxCost: '' } };
    default:
      return { profile: { ...profile, ...profileChange(remedy, profile) } };
  }
}
