import type * as z from 'zod';

/** By name, the schema of each call's input. */
export type Table = Record<string, z.ZodType>;

/** Marks a schema with the type of its call's result, which is plain JSON. A call without this mark has no result. */
export const returns =
  <Result>() =>
  <S extends z.ZodType>(input: S) =>
    input as S & { result: Result };

export type ResultOf<Entry> = Entry extends { result: infer Result } ? Result : undefined;

type Awaitable<T> = [T] extends [undefined] ? Promise<void> | undefined : T | Promise<T>;

/** What serves a table. Each function gets the parsed input, and then `Extra`. */
export type Handlers<T extends Table, Extra extends unknown[] = []> = {
  [N in keyof T]: (input: z.output<T[N]>, ...extra: Extra) => Awaitable<ResultOf<T[N]>>;
};
