import type { Parsed } from '#shared/api/api';
import { areSameModels } from '#shared/domain/config';
import { expectRevision, given } from '../../goal/change.ts';
import { expectCapCanBeKept } from '../../goal/obstacles/start.ts';
import { withCatalogue } from '../../model/catalogue.ts';
import { checkedModels } from '../lifecycle/create.ts';
import { askToLetGo, forOtherModels } from '../lifecycle/let-go.ts';
import type { Registry } from '../registry.ts';

/**
 * Stops a run that only waits if a resume brings other models, in whichever process it waits. It gives the revision at
 * which the resume goes on.
 */
export async function endWait(runs: Registry, { runId, revision, models, budgets = {} }: Parsed<'resume'>) {
  const view = models && (await runs.read(runId)).view;
  const driver = runs.driver(runId);
  const waits = view?.status === 'waiting' || (view?.status === 'queued' && driver?.task.kind === 'work');
  if (!models || !view || !waits || areSameModels(models, view.state.config.models)) return { runId, revision };

  // A resume that would be refused leaves the run waiting.
  const { config } = view.state;
  expectRevision(view.state, revision);
  expectCapCanBeKept({
    ...config,
    models: await withCatalogue(checkedModels(models)),
    budgets: { ...config.budgets, ...given(budgets) },
  });
  if (driver) {
    driver.stop(forOtherModels());
    await runs.whenStopped(runId);
  } else await askToLetGo(runs.paths(runId));
  return { runId, revision: (await runs.read(runId)).view.state.goal?.revision ?? null };
}
