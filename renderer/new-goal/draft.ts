import { create } from 'zustand';
import { persist } from 'zustand/middleware';
import { nextTime } from '#shared/base/time';
import type { Models } from '#shared/domain/config';
import { defaultProfile } from '#shared/domain/profile';
import type { RunInput } from '#shared/domain/run-input';
import type { Project } from '#shared/domain/settings';
import { budgetsOf, limitsFormOf } from '../profile/Limits.tsx';
import { binder } from '../ui/Fields.tsx';
import { linesOf, numberIn } from '../ui/field-text.ts';

/** What is remembered for a folder, as the form holds it. */
const choicesOf = ({ profile = defaultProfile(), choices = {}, narrow = false }: Project) => ({
  profile,
  checks: choices.checks?.join('\n') ?? '',
  setup: choices.setup ?? '',
  limits: limitsFormOf(choices.maxRounds, choices.budgets),
  mode: choices.mode ?? 'continue',
  backend: choices.backend ?? 'auto',
  image: choices.image ?? '',
  approvals: choices.approvals ?? 'manual',
  onRequest: choices.onRequest ?? 'park',
  inPlace: choices.inPlace ?? false,
  narrow,
  exclude: choices.exclude ?? [],
});

/** `folder` is as typed. `chosenFor` is the real path of the folder that the other choices were made for. */
const EMPTY = { folder: '', chosenFor: '', objective: '', startTime: '', ...choicesOf({}) };
export type Draft = typeof EMPTY;

/** The form survives a restart. Editing it starts nothing, so unlike a command it needs no click from the person. */
export const useDraft = create<Draft>()(persist(() => EMPTY, { name: 'draft', version: 1 }));
export const edit = (change: Partial<Draft>) => useDraft.setState(change);
export const useDraftFields = () => binder(useDraft(), edit);
export const clearDraft = () => edit(EMPTY);

/** Switches to the choices remembered for a folder, so permissions never carry over. A first, new folder keeps the form. */
export function adopt(workspace: string, remembered: Project): void {
  const { chosenFor } = useDraft.getState();
  if (chosenFor === workspace) return;
  edit({ chosenFor: workspace, ...((chosenFor || remembered.profile) && choicesOf(remembered)) });
}

export function inputOf(draft: Draft, workspace: string, models: Models, now: number): RunInput {
  const { objective, profile, mode, backend, approvals, onRequest, inPlace, narrow, exclude, limits } = draft;
  const startAt = draft.startTime ? nextTime(draft.startTime, now) : undefined;
  return {
    workspace,
    models,
    objective,
    profile,
    mode,
    backend,
    approvals,
    onRequest,
    inPlace,
    narrow,
    exclude,
    startAt,
    checks: linesOf(draft.checks),
    setup: draft.setup.trim() || undefined,
    image: draft.image.trim() || undefined,
    maxRounds: numberIn(limits.maxRounds),
    budgets: budgetsOf(limits, startAt ?? now),
  };
}
