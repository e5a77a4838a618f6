import { ipcMain } from 'electron';
import type * as z from 'zod';
import type { Api, CommandName, QueryName } from '#shared/api/api';
import type { commands } from '#shared/api/commands';
import type { queries } from '#shared/api/queries';
import type { Handlers, Table } from '#shared/api/table';
import { type Answer, windowCommands, windowQueries } from '#shared/api/window';
import { explained, parseInput } from '#shared/base/errors';
import type { Human } from '#shared/log/source';
import { FIELD_NAMES } from '#shared/words/fields';
import { humanStamp } from '../runs/human.ts';
import { isOurPage } from './window.ts';

/** The desktop has to serve what the API does not have, and may serve anything else itself. */
type Own<T extends Table, Served, Extra extends unknown[]> = Omit<Handlers<T, Extra>, keyof Served> &
  Partial<Handlers<T, Extra>>;
export type OwnQueries = Own<typeof windowQueries, typeof queries, []>;
export type OwnCommands = Own<typeof windowCommands, typeof commands, [Human]>;

function handle(name: string, schema: z.ZodType, handler: (input: never) => unknown): void {
  ipcMain.handle(name, async (event, payload: unknown): Promise<Answer<unknown>> => {
    // Before any await: afterwards the frame may be another.
    if (!isOurPage(event)) return { ok: false, code: 'illegal', message: 'Only the window of Nightjar may ask this.' };
    try {
      return { ok: true, value: await handler(parseInput(schema, payload, FIELD_NAMES) as never) };
    } catch (error) {
      const { code, message } = explained(error);
      return { ok: false, code, message };
    }
  });
}

/** The preload has checked the gesture. The stamp is made here, and no payload can hold one. */
export function serveWindow(api: Api, ownQueries: OwnQueries, ownCommands: OwnCommands): void {
  const onQuery: Partial<Record<string, (input: never) => unknown>> = ownQueries;
  const onCommand: Partial<Record<string, (input: never, human: Human) => unknown>> = ownCommands;
  for (const [name, schema] of Object.entries(windowQueries))
    handle(name, schema, onQuery[name] ?? ((input) => api.ask(name as QueryName, input)));
  for (const [name, schema] of Object.entries(windowCommands)) {
    const command = onCommand[name] ?? ((input, human) => api.act(human, name as CommandName, input));
    handle(name, schema, (input) => command(input, humanStamp()));
  }
}
