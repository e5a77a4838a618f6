import { ListOrdered } from 'lucide-react';
import type { ListView } from '#shared/lists/view';
import { isAccepted, listStandingOf } from '#shared/words/open-runs';
import type { Tone } from '../ui/Notice.tsx';

/** Those of the items that have not been accepted. */
export const flagsIn = ({ items }: ListView): number =>
  items.reduce((sum, item) => sum + (item.standing === 'proven' && !isAccepted(item) ? (item.run?.flags ?? 0) : 0), 0);

export function toneOf(list: ListView): Tone {
  const { group, wantsAttention } = listStandingOf(list);
  if (group === 'going') return 'accent';
  if (group === 'done') return flagsIn(list) > 0 ? 'warn' : 'good';
  if (!wantsAttention) return 'plain';
  return group === 'needs-you' || list.stopped?.stop === 'finished' ? 'warn' : 'bad';
}

export const ListIcon = ({ list }: { list: ListView }) => (
  <ListOrdered className="toned" data-tone={toneOf(list)} aria-hidden />
);
