import { endpointOf, type Models, modelRoleSchema, modelsSchema } from '#shared/domain/config';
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

export const keyOf = (app: AppContext, run: KeyHolder, role: keyof Models): string | undefined =>
  app.keyFor(
    endpointOf(run.config.models, role).baseUrl,
    givenFor(app, run),
    modelRoleSchema.catch('judge').parse(role),
  );

export const keysOf = (app: AppContext, run: KeyHolder): string[] =>
  modelsSchema.keyof().options.flatMap((role) => keyOf(app, run, role) ?? []);
