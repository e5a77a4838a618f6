/** GitHub takes 65,536 characters. `glab` gets the body as one argument, which Linux limits to 128 KiB. */
export const MAX_BODY_BYTES = 60_000;
export const MAX_TITLE_CHARS = 255;

/** What opening a pull request would do. */
export interface PullRequestDraft {
  branch: string;
  /** The branch's commit, which is what is pushed. */
  commit: string;
  /** The names of all the repository's remotes. */
  remotes: string[];
  remote: string;
  /** Where the push goes, without any user or password. */
  address: string;
  /** The project that gets the pull request, where a remote's address names one. */
  project?: string;
  /** The branch to merge into. Without it, that is the project's default. */
  base?: string;
  /** The subjects of the latest commits that the remote is not known to have, and how many there are in all. */
  commits: string[];
  commitCount: number;
  /** The installed programs that could open it. */
  programs: string[];
  title: string;
  body: string;
}

export type PullRequestOpened =
  /** `url` is absent if the program printed none. */
  | { outcome: 'opened' | 'updated'; url?: string }
  /** No program is installed, so nothing was pushed. */
  | { outcome: 'commands'; commands: string[] };
