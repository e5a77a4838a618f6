// A change to a run's choices that may let a check run. The window makes it in one click, and the CLI spells it out.
import type { Profile } from './profile.ts';

export type Remedy =
  | { kind: 'setup'; command: string }
  | { kind: 'check'; from: string; command: string }
  | { kind: 'checkSeconds'; seconds: number }
  | { kind: 'noCap' }
  | { kind: 'hosts' | 'read' | 'write' | 'env'; name: string }
  | { kind: 'services'; port: number }
  | { kind: 'openLoopback' };

export function remedyWords(remedy: Remedy): string {
  switch (remedy.kind) {
    case 'setup':
      return `Set up with ${remedy.command}`;
    case 'check':
      return `Check with ${remedy.command}`;
    case 'checkSeconds':
      return `Allow ${remedy.seconds} seconds`;
    case 'noCap':
      return 'Drop the spend cap';
    case 'hosts':
      return `Allow ${remedy.name}`;
    case 'read':
    case 'write':
      return `Let it ${remedy.kind} ${remedy.name}`;
    case 'env':
      return `Pass in your ${remedy.name}`;
    case 'services':
      return `Allow local port ${remedy.port}`;
    case 'openLoopback':
      return 'Let it use localhost';
  }
}

/** The field of the profile that a remedy changes, with its new value. */
export function profileChange(remedy: Remedy, profile: Profile): Partial<Profile> | undefined {
  if (remedy.kind === 'openLoopback') return { openLoopback: true };
  if (remedy.kind === 'services') return { services: [...profile.services, remedy.port] };
  return 'name' in remedy ? { [remedy.kind]: [...profile[remedy.kind], remedy.name] } : undefined;
}

const quoted = (text: string) => `'${text.replaceAll("'", `'\\''`)}'`;

/** The flag or the line of the profile that makes the change. */
export function remedyFlag(remedy: Remedy, profile: Profile): string {
  if (remedy.kind === 'setup' || remedy.kind === 'check') return `Use --${remedy.kind} ${quoted(remedy.command)}`;
  if (remedy.kind === 'checkSeconds') return `Use --check-seconds ${remedy.seconds}`;
  if (remedy.kind === 'noCap') return 'Use --prices IN,OUT or --max-cost none';
  return `Put this in the --profile file: ${JSON.stringify(profileChange(remedy, profile))}`;
}
