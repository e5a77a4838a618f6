import * as z from 'zod';
import { NightjarError } from './errors.ts';

const TIME_OF_DAY = /^(\d{1,2})(?:[:.]([0-5]\d)(?::([0-5]\d))?)?\s*(?:([ap])\.?m\.?)?$/i;
const moment = z.iso.datetime({ local: true, offset: true });

export const timeOfDay = (time: number): string =>
  new Date(time).toLocaleTimeString(undefined, { hour: '2-digit', minute: '2-digit' });

/** The next time that the local clock shows "06:30" or "6am", or the moment that an ISO date and time names. */
export function nextTime(text: string, now: number): number {
  const written = text.normalize('NFKC').trim();
  const iso = written.replace(' ', 'T').replace(/T\d\d:\d\d(?=[Z+-])/, '$&:00');
  if (moment.safeParse(iso).success) {
    if (Date.parse(iso) <= now) throw new NightjarError('bad-input', `${written} has already passed.`);
    return Date.parse(iso);
  }

  const [, hours, minutes, seconds = 0, half] = TIME_OF_DAY.exec(written) ?? [];
  const valid = half ? Number(hours) >= 1 && Number(hours) <= 12 : minutes !== undefined && Number(hours) <= 23;
  if (!valid) {
    throw new NightjarError('bad-input', `"${text}" is not a time. Write it as 06:30 or as 2030-01-31T06:30.`);
  }
  const hour = half ? (Number(hours) % 12) + (half.toLowerCase() === 'p' ? 12 : 0) : Number(hours);
  // Counting in calendar days, not in 24 hours, keeps the time right across a clock change.
  const on = (days: number) => {
    const day = new Date(now);
    day.setDate(day.getDate() + days);
    return day.setHours(hour, Number(minutes ?? 0), Number(seconds), 0);
  };
  return on(0) > now ? on(0) : on(1);
}
