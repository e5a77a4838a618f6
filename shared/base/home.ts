/** Puts the home folder in the place of a leading `~`, `$HOME` or `${HOME}`. `~name` is left as it is. */
export const expandHome = (path: string, home: string): string =>
  path.replace(/^(~|\$HOME|\$\{HOME\})(?=[\\/]|$)/, () => home);
