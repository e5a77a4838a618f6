import type { FileChange } from '#shared/domain/changes';
import type { Flag, FlagKind } from '#shared/domain/flags';

/** A changed file with its text on both sides. A side that is absent, a link or too large to read is empty. */
export interface Edit extends FileChange {
  oldPath: string;
  before: string;
  after: string;
}

export type Finding = Flag & { kind: FlagKind };
