import type { OpenRequest } from '../log/state.ts';

const VERBS = { hosts: 'Reach', read: 'Read', write: 'Write' } as const;

export const needsOf = ({ needs, seen }: Pick<OpenRequest, 'needs'> & Partial<OpenRequest>) =>
  (['hosts', 'read', 'write'] as const).flatMap((kind) =>
    (needs[kind] ?? []).map((target) => ({
      words: `${VERBS[kind]} ${target}`,
      refused: seen?.[kind]?.includes(target),
    })),
  );

export const needWords = (request: Pick<OpenRequest, 'needs'>) =>
  needsOf(request)
    .map(({ words }) => words)
    .join(', ');
