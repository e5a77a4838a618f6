// A list as the person writes it, and the items that it stands for.
import { parseList, type WrittenItem } from '#shared/lists/markdown';
import { filled } from '../ui/field-text.ts';

/** `key` follows the item when it moves. Without `checks`, their field is not shown. */
export interface ItemForm {
  key: string;
  objective: string;
  checks?: string[];
}

/** `typed` is in the box for more goals. It counts as written, whether or not the person adds it. */
export const NO_LIST = { items: [] as ItemForm[], typed: '' };
export type ListForm = typeof NO_LIST;

export const itemFormsOf = (items: WrittenItem[]): ItemForm[] =>
  items.map(({ objective, checks }) => ({
    key: crypto.randomUUID(),
    objective,
    checks: checks.length > 0 ? checks : undefined,
  }));

export const writtenOf = (items: ItemForm[]): WrittenItem[] =>
  items
    .map(({ objective, checks = [] }) => ({ objective: objective.trim(), checks: filled(checks) }))
    .filter(({ objective, checks }) => objective || checks.length > 0);

export const itemsOf = ({ items, typed }: ListForm): WrittenItem[] => [...writtenOf(items), ...parseList(typed)];

const lettersOf = (text: string) => text.replace(/[^\p{L}\p{N}]/gu, '');

/** The paragraphs around a list, which no item holds. One of them may be a condition that the person means for all. */
export function proseIn(text: string, others: WrittenItem[] = []): string[] {
  const held = lettersOf(
    [...parseList(text), ...others].flatMap(({ objective, checks }) => [objective, ...checks]).join(''),
  );
  return filled(
    text
      .split('\n')
      .filter((line) => /^\p{L}/u.test(line) && !/^check:/i.test(line) && !held.includes(lettersOf(line))),
  );
}

export const moved = <T>(all: T[], from: number, to: number): T[] =>
  all.toSpliced(from, 1).toSpliced(to, 0, ...all.slice(from, from + 1));
