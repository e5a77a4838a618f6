import { endpointOf, fallbackOf, leaderOf, type Models, modelsSchema } from '#shared/domain/config';
import type { RunState } from '#shared/log/state';
import type { AppContext } from '../app-context.ts';

export type KeyHolder = Pick<RunState, 'origin' | 'config'>;

/** A log may not say who set its endpoint. The app remembers each folder that it starts a run in, and its endpoints. */
function givenFor(app: AppContext, { origin, config: { models, keyGivenFor } }: KeyHolder): string | null {
  if (keyGivenFor !== undefined) return keyGivenFor;
  const { baseUrl } = models.worker;
  const { projects, models: saved } = app.settings.read();
  return origin in projects || saved?.worker.baseUrl === baseUrl ? null : baseUrl;
}

/** For the role's model, or for its fallback. */
export const keyOf = (
  app: AppContext,
  run: KeyHolder,
  role: keyof Models,
  { baseUrl } = endpointOf(run.config.models, role),
): string | undefined => app.keyFor(baseUrl, givenFor(app, run), leaderOf(role), run.config.keyVariables);

export const keysOf = (app: AppContext, run: KeyHolder): string[] =>
  modelsSchema
    .keyof()
    .options.flatMap((role) => [keyOf(app, run, role), keyOf(app, run, role, fallbackOf(run.config.models, role))])
    .filter((key) => key !== undefined);
