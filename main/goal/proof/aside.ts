// A delivery for the hidden tests or the inspector. Nothing that happens on it reaches the worker or a later check.
import { checkpointsOf } from '#shared/log/state';
import type { Place } from '../../sandbox/run-boundaries.ts';
import type { BoundarySpec } from '../../sandbox/types.ts';
import type { CheckContext } from '../types.ts';
import { NoDelivery, runAll } from './checks.ts';
import { withDelivery } from './delivery.ts';

export type Aside = Place & Pick<BoundarySpec, 'work'>;

/** Lends it as it is `after` the work or was `before`, once setup has run. It rejects with `NoDelivery` if none can be made. */
export function withAside<T>(
  context: CheckContext,
  { when, setup }: { when: 'before' | 'after'; setup?: string },
  use: (aside: Aside) => Promise<T>,
): Promise<T> {
  const { journal, workspace, boundaries } = context;
  const { start, head, end } = checkpointsOf(journal.state);
  const { goalStart = start, inPlace, afterAccept, proofFlags = [] } = journal.state;
  return withDelivery(context, async (delivery, shared) => {
    if (delivery.isLinked) throw new NoDelivery('The disk has no room for a copy of its own.');
    if (when === 'before') {
      const changes = goalStart === head ? [] : await workspace.changes(goalStart, head);
      await delivery.overwrite(goalStart, [...new Set(changes.flatMap(({ path, oldPath = path }) => [path, oldPath]))]);
    } else if (proofFlags.some(({ kind }) => kind === 'needs-held-back' || kind === 'folder-changed')) {
      // The checks passed only with these as the run has them, and the review says so.
      await delivery.overwrite(head, [...delivery.heldBack, ...delivery.personsEdits]);
    }
    const place = await boundaries.setAside(shared);
    const commands = new Set(inPlace ? [] : [setup, when === 'after' ? afterAccept?.command : undefined]);
    await runAll(
      context,
      { kind: 'setup', place },
      [...commands].flatMap((command) => command || []),
    );
    return use({ ...place, work: when === 'after' ? await workspace.changedPaths(start, end) : [] });
  });
}
