import type { Verdict } from '#shared/domain/verdict';
import type { RunState } from '#shared/log/state';
import type { Blobs } from '../../log/blobs.ts';
import type { Ask, ModelFailure } from '../../model/types.ts';
import type { Workspace } from '../../workspace/workspace.ts';

export interface JudgeInput {
  /** It has a goal, a `goalStart` and a `head`, and its checks have passed. */
  state: RunState;
  workspace: Workspace;
  ask: Ask;
  /** Where the records' images are. */
  blobs?: Pick<Blobs, 'read'>;
}

/** A failure is one that is not the judge's: the run was paused, or a budget or the deadline ran out. */
export type Judgement = { verdict: Verdict } | { failure: ModelFailure };
