import { writeFileSync } from 'node:fs';
import * as z from 'zod';
import { attempt } from '../../base/attempt.ts';
import { smallText } from '../../base/files/paths.ts';

const schema = z.object({ version: z.literal(1), entries: z.record(z.string(), z.string()) });

/** What one boundary leaves for the next. A file that is missing or torn is empty, which every user treats as safe. */
export const readEntries = (path: string): Record<string, string> =>
  attempt(() => schema.parse(JSON.parse(smallText(path) ?? '')).entries) ?? {};

export const writeEntries = (path: string, entries: Record<string, string>): void =>
  writeFileSync(path, JSON.stringify({ version: 1, entries }));
