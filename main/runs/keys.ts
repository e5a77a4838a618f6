// The one rule, for the app and the CLI: a key reaches only the provider that it was given for.
import type { Models } from '#shared/config';
import { parseBaseUrl, presets } from '#shared/presets';
import type { RunState } from '#shared/state';
import type { AppContext } from './app-context.ts';

export type KeyHolder = Pick<RunState, 'origin' | 'config'>;

/** A text that is no base URL stays as it is, and so has no key. */
export function storedForm(address: string): string {
  try {
    return parseBaseUrl(address);
  } catch {
    return address;
  }
}

/**
 * A provider's usual variable is for that provider. `OPENAI_API_KEY` is for the endpoint that a command line named, or
 * that `OPENAI_BASE_URL` names, and only failing the latter for OpenAI.
 */
export function keyFromEnvironment(env: NodeJS.ProcessEnv, baseUrl: string, givenFor: string | null = null) {
  const redirected = storedForm(env.OPENAI_BASE_URL?.trim() ?? '');
  const usual = presets.find((preset) => `${baseUrl}/`.startsWith(`${preset.baseUrl}/`))?.keyVariable;
  const variables = [
    baseUrl && [givenFor, redirected].includes(baseUrl) && 'OPENAI_API_KEY',
    !(redirected && usual === 'OPENAI_API_KEY') && usual,
  ];
  return variables.map((name) => name && env[name]?.trim()).find(Boolean) || undefined;
}

/** A log may not say who set its endpoint. The app remembers each folder that it starts a run in, and its endpoints. */
function givenFor(app: AppContext, { origin, config: { models, keyGivenFor } }: KeyHolder): string | null {
  if (keyGivenFor !== undefined) return keyGivenFor;
  const { baseUrl } = models.worker;
  const { projects, models: saved } = app.settings.read();
  return origin in projects || saved?.worker.baseUrl === baseUrl ? null : baseUrl;
}

export const keyOf = (app: AppContext, run: KeyHolder, role: keyof Models): string | undefined =>
  app.keyFor(run.config.models[role].baseUrl, givenFor(app, run));

export const keysOf = (app: AppContext, run: KeyHolder): string[] =>
  (['worker', 'judge', 'reviewer'] as const).flatMap((role) => keyOf(app, run, role) ?? []);
