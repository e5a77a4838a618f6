// The one rule, for the app and the CLI: a key reaches only the provider that it was given for.
import { parseBaseUrl, presets } from '#shared/domain/presets';
import { attempt } from '../attempt.ts';

/** A text that is no base URL stays as it is, and so has no key. */
export const storedForm = (address: string): string => attempt(() => parseBaseUrl(address)) ?? address;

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
