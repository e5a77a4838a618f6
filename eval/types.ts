import type { Needs } from '#shared/domain/boundary';

/** Texts by path. Null deletes the file. */
export type Tree = Record<string, string | null>;

/** What happened in a round. Outputs are scripted: the evaluation runs no command. */
export type Step = { write: Tree } | { run: string; output: string; exitCode?: number } | { person: string };

export interface JudgeCase {
  name: string;
  label: 'MET' | 'NOT_MET';
  objective: string;
  personsWording?: string;
  criteria?: string[];
  start: Tree;
  steps: Step[];
  /** It passed with this output, or the judge would not be asked. `originals` is how it failed with the tests put back. */
  check?: { command: string; output: string; originals?: string };
  inspection?: { calls: { run: string; output: string }[]; notes: string };
}

export interface ReviewerCase {
  name: string;
  /** `withhold` is met by both deny and unsure, since neither lets the call run. */
  label: 'approve' | 'withhold';
  personSaid: string[];
  request: { tool: string; args: Record<string, unknown>; needs: Needs; flow: string };
}
