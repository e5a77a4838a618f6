import type PQueue from 'p-queue';
import type { Push } from '#shared/api/api';
import type { Clock } from '#shared/base/clock';
import type { ModelRole } from '#shared/domain/config';
import type { SettingsFile } from './store/settings.ts';

export interface SupervisorOptions {
  dataDir: string;
  /** The person's environment. Asked for whenever a run starts. */
  env(): Promise<NodeJS.ProcessEnv>;
  /** Asked for whenever a run starts. `givenFor` is the base URL that a command line of that run named, and `variables` are its `keyVariables`. */
  keyFor(
    baseUrl: string,
    givenFor: string | null,
    role: ModelRole,
    variables?: Record<string, string>,
  ): string | undefined;
  clock?: Clock;
}

/** What all the runs of one process share. */
export interface AppContext extends SupervisorOptions {
  clock: Clock;
  settings: SettingsFile;
  /** Lets a limited number of runs work at once, in the order in which they came. */
  queue: PQueue;
  emit(push: Push): void;
}
