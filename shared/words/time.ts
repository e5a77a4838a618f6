const MINUTE = 60_000;
const DAY = 86_400_000;
const timeOnly = new Intl.DateTimeFormat(undefined, { hour: '2-digit', minute: '2-digit' });
const withDay = new Intl.DateTimeFormat(undefined, { weekday: 'short', hour: '2-digit', minute: '2-digit' });
const dateOnly = new Intl.DateTimeFormat(undefined, { dateStyle: 'medium' });

export function when(time: number): string {
  if (new Date(time).toDateString() === new Date().toDateString()) return timeOnly.format(time);
  return (Math.abs(Date.now() - time) < 6 * DAY ? withDay : dateOnly).format(time);
}

/** As `23:05:09`. */
export const clockOf = (time: number | string): string => new Date(time).toTimeString().slice(0, 8);

export function duration(ms: number): string {
  const minutes = Math.floor(ms / MINUTE);
  if (minutes < 1) return `${Math.max(0, Math.floor(ms / 1000))} s`;
  return minutes < 60 ? `${minutes} min` : `${Math.floor(minutes / 60)} h ${minutes % 60} min`;
}
