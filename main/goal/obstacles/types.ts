import type { Remedy } from '#shared/domain/remedy';
import type { RunState } from '#shared/log/state';
import type { AccessSpec } from '../../sandbox/rules/access.ts';
import type { ProjectFiles } from '../project-files.ts';
import type { CheckResult } from '../proof/checks.ts';

/**
 * Something that kept a command from doing its job. It is `certain` that no work of the worker's would mend it, or that
 * is `doubtful`, or it is `expected`: what is missing is the goal's own work.
 */
export interface Obstacle {
  level: 'certain' | 'doubtful' | 'expected';
  cause: string;
  /** What to do, where no remedy does it. */
  advice?: string;
  remedies?: Remedy[];
  /** The program that is not installed. */
  program?: string;
}

/** What is known of the run. */
export interface Surroundings {
  state: RunState;
  project: ProjectFiles;
  access: AccessSpec;
  /** From the origin. */
  hiddenCredentials: string[];
  /** The command that installs the project's dependencies, if one is known. */
  install(): string | undefined;
}

/** A result to explain. Output can say anything, so it only ever leads to an offer, which a person decides on. */
export interface Scene extends Surroundings {
  result: CheckResult;
  /** The output, without colours and the names of tests that passed. */
  text: string;
  objective: string;
}
