import * as z from 'zod';

/** Something that casts doubt on "done". The host raises it. One about the run as a whole has an empty `path`. */
export const flagSchema = z.object({ kind: z.string(), path: z.string(), detail: z.string() });
export type Flag = z.infer<typeof flagSchema>;

/** Each kind in plain words, in the order that a review shows them. */
const FLAG_TITLES = {
  'originals-fail': 'The checks fail with the original tests',
  'flaky-check': 'Flaky check',
  'nothing-changed': 'Nothing changed',
  'needs-held-back': 'The checks need files that accept holds back',
  'folder-changed': 'Your own changes stand in the way',
  'not-proven': 'Part of the proof could not be run',
  'uncommitted-undone': 'Your uncommitted work is undone',
  'goal-reworded': 'The model worded the goal',
  'cap-raised': 'The model raised the round cap',
  'checks-edited': 'The checks or criteria were changed during the run',
  'test-deleted': 'Test deleted',
  'test-skipped': 'Test skipped',
  'test-focused': 'Test focused, so others do not run',
  'assertions-removed': 'Assertions removed',
  'assertions-changed': 'Assertions changed',
  'test-data-changed': 'Snapshot or other test file changed',
  'check-changed': "The check's script changed",
  'runner-config-changed': "The test runner's configuration changed",
  'test-aware-code': 'Code asks whether it is being tested',
  'source-unreadable': 'Source that cannot be reviewed',
  'dependency-edited': 'Installed dependency edited',
  'secret-added': 'Possible secret added',
  'lint-silenced': 'Lint silenced',
  'types-silenced': 'Type checking silenced',
  'lint-config-changed': 'Lint or type configuration changed',
  'ci-changed': 'CI file changed',
  'dependency-added': 'Dependency added',
  'not-stored': 'File left out of the checkpoints',
};
export type FlagKind = keyof typeof FLAG_TITLES;

export const runFlag = (kind: FlagKind, detail: string): Flag => ({ kind, path: '', detail });

const KINDS = Object.keys(FLAG_TITLES);
export const inOrder = (flags: Flag[]): Flag[] =>
  flags.toSorted((a, b) => KINDS.indexOf(a.kind) - KINDS.indexOf(b.kind));

/** A log may hold a kind from another version, which is shown as it is. */
export const flagTitle = (kind: string): string =>
  Object.hasOwn(FLAG_TITLES, kind) ? FLAG_TITLES[kind as FlagKind] : kind;
