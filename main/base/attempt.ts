/** For a look at a file or process that may be missing or out of reach, where either means "nothing there". */
export function attempt<T>(action: () => T): T | undefined {
  try {
    return action();
  } catch {
    return undefined;
  }
}
