// What accepts have done, for the window, the CLI and the report.
import { listed, plural } from '../base/text.ts';
import type { Accepted } from '../domain/changes.ts';
import type { RunFacts } from '../log/state.ts';

export const inAll = (latest: number, all: string[] = []): string =>
  all.length > latest ? `, ${all.length} in all` : '';

/** One sentence for the folder and for each branch, over all the run's accepts. `quote` sets off a name. */
export const acceptedWords = ({ acceptedSoFar, accepted }: RunFacts, quote = (name: string) => name): string[] => [
  ...acceptedSoFar.map(({ branch, files, latest }) =>
    branch === undefined
      ? `Wrote ${plural(latest, 'file')} to your folder${inAll(latest, files)}.`
      : `Committed ${plural(latest, 'file')} to the branch ${quote(branch)}.`,
  ),
  ...(accepted ? addedTestsWords(accepted, quote) : []),
];

export const addedTestsWords = ({ hiddenTests }: Accepted, quote = (name: string) => name): string[] =>
  hiddenTests ? [`Added the hidden tests: ${listed(hiddenTests.map(quote))}.`] : [];

/** Why the hidden tests cannot go there yet, if so. A worker reads the folder that it works in, and git's branches. */
export function whyTestsStayHidden({ goal, discarded, inPlace }: RunFacts, isBranch: boolean): string | undefined {
  if (goal?.phase === 'complete' || discarded || !(inPlace || isBranch)) return undefined;
  const where = isBranch ? 'on a branch' : 'in your folder';
  return `The goal is not complete, and its worker could read the hidden tests ${where}. Add them once it is, or after you ${inPlace ? 'close' : 'discard'} the run.`;
}

export const conflictWords = ({ kept = [], marked = [] }: Accepted, quote = (name: string) => name): string[] => [
  ...(kept.length > 0 ? [`You kept your version of ${listed(kept.map(quote))}. Run your checks again.`] : []),
  ...(marked.length > 0 ? [`Conflict markers are in ${listed(marked.map(quote))}. Resolve them in your editor.`] : []),
];

export const accountTitle = ({ round }: { round: number }): string =>
  `The worker’s account${round > 1 ? ` of round ${round}` : ''}`;

export const ACCOUNT_CAUTION = 'The model’s own words, which are not evidence';
