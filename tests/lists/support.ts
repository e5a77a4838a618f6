import { type Answer, bash, type Seen, say } from '../support/model-server.ts';

/** The goal in the latest round's message. */
export const goalOf = ({ messages }: Seen): string =>
  [
    ...messages
      .map(({ content }) => content)
      .join('\n')
      .matchAll(/<goal>\n(.*?)\n<\/goal>/gs),
  ].at(-1)?.[1] ?? '';

/** A worker that runs each goal as a command, once, and then ends its round. A goal that begins with `ask` needs a host. */
export function obedient(seen: Seen): Answer {
  const goal = goalOf(seen);
  if (seen.messages.some(({ role }) => role === 'tool')) return say(`I did: ${goal}`);
  if (!goal.startsWith('ask ')) return bash(goal);
  const [before = '', after = ''] = goal.slice(4).split(' then ');
  return {
    calls: [...bash(before).calls, ...bash(after, { needs: { hosts: ['example.test:443'] } }).calls],
  };
}

export const INIT =
  'git init -q -b main; git config user.name P; git config user.email p@example.test; git add -A; git commit -qm Start';
