/** A shorter page costs less than the doubt about what was left out. */
const SHORT_LINES = 40;
const CONTEXT_LINES = 3;

/** After a click most of a long page is as it was. This gives the stretch that is not, or else the whole outline. */
export function changedPart(before: string, after: string): string {
  const [old, now] = [before.split('\n'), after.split('\n')];
  if (now.length <= SHORT_LINES) return after;
  if (before === after) return 'The page is as it was.';
  const most = Math.min(old.length, now.length);
  let [start, end] = [0, 0];
  while (start < most && old[start] === now[start]) start++;
  while (end < most - start && old.at(-1 - end) === now.at(-1 - end)) end++;
  const shown = now.slice(Math.max(0, start - CONTEXT_LINES), now.length - Math.max(0, end - CONTEXT_LINES));
  if (shown.length > now.length / 2) return after;
  return `The page is as it was, except in this part. \`read\` gives all of it.\n${shown.join('\n')}`;
}
