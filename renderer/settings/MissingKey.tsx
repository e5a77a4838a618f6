import type { ModelRole, Models } from '#shared/domain/config';
import { presetAt } from '#shared/domain/presets';
import { useQuery } from '../bridge.ts';
import { go } from '../store.ts';
import { Link } from '../ui/Button.tsx';
import { Notice } from '../ui/Notice.tsx';

function useMissingAt(baseUrl: string, keyOwner: ModelRole): string | undefined {
  const { source, owners } = useQuery('key', { baseUrl, keyOwner }).value ?? {};
  const whose = keyOwner !== 'worker' && owners?.includes(keyOwner) ? `${keyOwner}’s ` : '';
  if (source === 'lost') return `The ${whose}key for ${baseUrl} was not kept when Nightjar quit.`;
  return source === 'none' && presetAt(baseUrl)?.needsKey ? `There is no key for ${baseUrl}.` : undefined;
}

function useMissing(models: Models, role: ModelRole) {
  const { baseUrl, fallback } = models[role];
  return [useMissingAt(baseUrl, role), useMissingAt(fallback?.baseUrl ?? baseUrl, role)];
}

/** Says so before a run would fail for want of a key. */
export function MissingKey({ models }: { models: Models }) {
  const missing = new Set(
    [useMissing(models, 'worker'), useMissing(models, 'judge'), useMissing(models, 'reviewer')].flat(),
  );
  return [...missing].filter(Boolean).map((words) => (
    <Notice key={words} tone="warn">
      {words} <Link onClick={() => go('settings/models')}>Enter it in Settings</Link>
    </Notice>
  ));
}
