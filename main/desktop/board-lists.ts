import type { Api } from '#shared/api/api';
import { codeOf } from '#shared/base/errors';
import type { ListView } from '#shared/lists/view';

export type ListListener = (changed: ListView[], removed: string[]) => void;

/** The board's lists. To read one is to read all its items, so only those that may have changed are read again. */
export function createBoardLists(api: Api) {
  const lists = new Map<string, ListView>();
  const touched = new Set<string>();
  const listeners: ListListener[] = [];
  let hasReadAll = false;

  const readOne = (listId: string) =>
    api.ask('list', { listId }).catch((error: unknown) => {
      if (codeOf(error) !== 'not-found') console.error(error);
      return listId;
    });

  return {
    /** Newest first. */
    all: () => [...lists.values()].sort((a, b) => b.createdAt - a.createdAt),
    get: (listId: string) => lists.get(listId),
    touch: (listId?: string) => void (listId && touched.add(listId)),
    onChange: (listener: ListListener) => listeners.push(listener),
    /** It gives the function that tells the listeners. */
    async read(): Promise<() => void> {
      const listIds = [...touched];
      touched.clear();
      const found = await (hasReadAll ? Promise.all(listIds.map(readOne)) : api.ask('lists', {}));
      hasReadAll = true;
      const changed = found
        .filter((list) => typeof list !== 'string')
        .filter((list) => JSON.stringify(list) !== JSON.stringify(lists.get(list.listId)));
      const removed = found.filter((list) => typeof list === 'string').filter((listId) => lists.delete(listId));
      for (const list of changed) lists.set(list.listId, list);
      return () => {
        if (changed.length + removed.length > 0) for (const listener of listeners) listener(changed, removed);
      };
    },
  };
}
