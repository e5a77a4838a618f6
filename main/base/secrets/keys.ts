// The one rule, for the app and the CLI: a key reaches only the provider that it was given for.
import { parseBaseUrl, presets } from '#shared/domain/presets';
import { attempt } from '../attempt.ts';

/** A text that is no base URL stays as it is, and so has no key. */
export const storedForm = (address: string): string => attempt(() => parseBaseUrl(address)) ?? address;

export const usualVariable = (baseUrl: string): string | undefined =>
  presets.find((preset) => `${baseUrl}/`.startsWith(`${preset.baseUrl}/`))?.keyVariable;

/**
 * A variable that a command line `named` for an endpoint is for that one. A provider's usual variable is for that
 * provider. `OPENAI_API_KEY` is for the endpoint that `OPENAI_BASE_URL` names, or that a command line gave if its usual
 * variable is not set, and only failing those for OpenAI.
 */
export function keyFromEnvironment(
  env: NodeJS.ProcessEnv,
  baseUrl: string,
  givenFor: string | null = null,
  named: Record<string, string> = {},
) {
  if (Object.hasOwn(named, baseUrl)) return env[named[baseUrl] as string]?.trim() || undefined;
  const redirected = storedForm(env.OPENAI_BASE_URL?.trim() ?? '');
  const usual = usualVariable(baseUrl);
  const isElsewhere = redirected || (givenFor && usualVariable(givenFor) !== 'OPENAI_API_KEY');
  const variables = [
    baseUrl && baseUrl === redirected && 'OPENAI_API_KEY',
    !(isElsewhere && usual === 'OPENAI_API_KEY') && usual,
    baseUrl && baseUrl === givenFor && 'OPENAI_API_KEY',
  ];
  const isFree = (name: string) => !Object.values(named).includes(name) || name !== 'OPENAI_API_KEY';
  return variables.map((name) => name && isFree(name) && env[name]?.trim()).find(Boolean) || undefined;
}
