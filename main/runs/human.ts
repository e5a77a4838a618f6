import type { Human } from '#shared/log/source';

/** Call this only where a person has just acted. Lint lets only the IPC handler, the tray menu and the CLI import it. */
export const humanStamp = (): Human => ({ kind: 'human' }) as Human;
