import type { Models } from '#shared/domain/config';
import { presetAt } from '#shared/domain/presets';
import { useQuery } from '../bridge.ts';
import { go } from '../store.ts';
import { Link } from '../ui/Button.tsx';
import { Notice } from '../ui/Notice.tsx';

function Missing({ baseUrl }: { baseUrl: string }) {
  const source = useQuery('key', { baseUrl }).value?.source;
  if (source !== 'lost' && !(source === 'none' && presetAt(baseUrl)?.needsKey)) return null;
  return (
    <Notice tone="warn">
      {source === 'lost'
        ? `The key for ${baseUrl} was not kept when Nightjar quit. `
        : `There is no key for ${baseUrl}. `}
      <Link onClick={() => go('settings/models')}>Enter it in Settings</Link>
    </Notice>
  );
}

/** Says so before a run would fail for want of a key. */
export function MissingKey({ models }: { models: Models }) {
  const baseUrls = new Set(Object.values(models).map(({ baseUrl }) => baseUrl));
  return [...baseUrls].map((baseUrl) => <Missing key={baseUrl} baseUrl={baseUrl} />);
}
