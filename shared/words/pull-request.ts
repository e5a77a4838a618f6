import type { PullRequestDraft, PullRequestOpened } from '../domain/pull-request.ts';

export const targetWords = ({ base, project }: PullRequestDraft): string =>
  `${base ?? 'the default branch'}${project ? ` of ${project}` : ''}`;

export const commitLines = ({ commits, commitCount }: PullRequestDraft): string[] => [
  ...commits,
  ...(commitCount > commits.length ? [`and ${commitCount - commits.length} more`] : []),
];

export const openedWords = (opened: PullRequestOpened): string =>
  opened.outcome === 'commands'
    ? 'Nothing was pushed, as the program for this host, gh or glab, is not installed. These commands push the branch and open the pull request:'
    : `Pushed the branch and ${opened.outcome} the pull request${opened.url ? `: ${opened.url}` : '.'}`;
