import { join } from 'node:path';
import * as z from 'zod';
import { messageOf, NightjarError, parseInput } from '#shared/base/errors';
import { type Settings, settingsSchema } from '#shared/domain/settings';
import { jsonStore } from './json-file.ts';

const newerSchema = z.object({ version: z.int().gt(settingsSchema.parse({}).version) });

export type SettingsFile = ReturnType<typeof settingsIn>;

/** The app and the CLI share the file, so it is read afresh each time. */
export function settingsIn(dataDir: string) {
  const file = join(dataDir, 'settings.json');
  const store = jsonStore(file, { fsync: true });

  function read(): Settings {
    try {
      store.data = {};
      store.read();
      return parseInput(settingsSchema, store.data);
    } catch (error) {
      if (newerSchema.safeParse(store.data).success)
        throw new NightjarError('newer-format', `The settings in ${file} need a newer Nightjar.`);
      throw new NightjarError(
        'bad-input',
        `The settings in ${file} cannot be read. Mend or move the file. ${messageOf(error)}`,
      );
    }
  }

  function change(changesTo: (settings: Settings) => Partial<Settings>): undefined {
    const before = read();
    store.data = parseInput(settingsSchema, { ...before, ...changesTo(before) });
    store.write();
  }

  return { read, change };
}
