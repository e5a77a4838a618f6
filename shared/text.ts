/** Cuts the middle out of a long text and says how much went. The result is at most `limit` characters. */
export function headAndTail(text: string, limit: number): string {
  if (text.length <= limit) return text;
  const kept = Math.max(0, Math.floor((limit - 48) / 2));
  const notice = `\n[… ${text.length - 2 * kept} characters left out …]\n`;
  return (text.slice(0, kept) + notice + text.slice(text.length - kept)).toWellFormed();
}

/** The first of some names, and how many more there are. */
export function listed(names: string[], most = 20): string {
  const more = names.length > most ? ` and ${names.length - most} more` : '';
  return names.slice(0, most).join(', ') + more;
}

export const plural = (count: number, noun: string): string => `${count} ${noun}${count === 1 ? '' : 's'}`;
