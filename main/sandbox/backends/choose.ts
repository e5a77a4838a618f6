import type { BackendName } from '#shared/domain/boundary';
import type { BackendChoice } from '#shared/domain/profile';
import { StartError } from '../boundary/start-error.ts';
import { bubblewrap } from './bubblewrap.ts';
import { docker } from './docker.ts';
import { seatbelt } from './seatbelt.ts';
import type { Backend } from './types.ts';

const NATIVE: Partial<Record<NodeJS.Platform, BackendName>> = { linux: 'bubblewrap', darwin: 'seatbelt' };
const byDefault = NATIVE[process.platform] ?? 'docker';

export const BACKENDS_HERE = [...new Set<BackendName>([byDefault, 'docker'])];

export const backendName = (choice: BackendChoice): BackendName => (choice === 'auto' ? byDefault : choice);

export function chooseBackend(choice: BackendChoice): Backend {
  const name = backendName(choice);
  if (!BACKENDS_HERE.includes(name)) {
    throw new StartError(`There is no ${name} on this system.`, `Choose ${BACKENDS_HERE.join(' or ')}.`);
  }
  return { bubblewrap: bubblewrap(), seatbelt, docker }[name];
}
