import { ipcMain } from 'electron';
import type * as z from 'zod';
import { messageOf, NightjarError, parseInput } from '#shared/errors';
import { type Answer, commands, type Parsed, type Query, queries, type Results, type WindowCommand } from '#shared/ipc';
import type { Human } from '#shared/source';
import { humanStamp } from '../runs/human.ts';
import { isOurPage } from './window.ts';

type Awaitable<T> = [T] extends [undefined] ? Promise<void> | undefined : T | Promise<T>;
export type QueryHandlers = { [N in Query]: (input: Parsed<N>) => Awaitable<Results[N]> };
export type CommandHandlers = { [N in WindowCommand]: (input: Parsed<N>, human: Human) => Awaitable<Results[N]> };

function handle(name: string, schema: z.ZodType, handler: (input: never) => unknown): void {
  ipcMain.handle(name, async (event, payload: unknown): Promise<Answer<unknown>> => {
    // Before any await: afterwards the frame may be another.
    if (!isOurPage(event)) return { ok: false, code: 'illegal', message: 'Only the window of Nightjar may ask this.' };
    try {
      return { ok: true, value: await handler(parseInput(schema, payload) as never) };
    } catch (error) {
      return { ok: false, code: error instanceof NightjarError ? error.code : 'failed', message: messageOf(error) };
    }
  });
}

/** The preload has checked the gesture. The stamp is made here, and no payload can hold one. */
export function serveWindow(onQuery: QueryHandlers, onCommand: CommandHandlers): void {
  for (const name of Object.keys(queries) as Query[]) handle(name, queries[name], onQuery[name]);
  for (const name of Object.keys(commands) as WindowCommand[]) {
    handle(name, commands[name], (input) => onCommand[name](input, humanStamp()));
  }
}
