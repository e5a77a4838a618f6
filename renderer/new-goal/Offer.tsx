import { type LucideIcon, Plus } from 'lucide-react';
import { Button } from '../ui/Button.tsx';

interface Offered {
  words: string;
  why?: string;
  take(): void;
}

/** Choices that take one click each. */
export function Offers({ label, offers, icon = Plus }: { label: string; offers: Offered[]; icon?: LucideIcon }) {
  if (offers.length === 0) return null;
  return (
    <fieldset className="wrap" aria-label={label}>
      <span className="muted small">{label}</span>
      {offers.map(({ words, why, take }) => (
        <Button key={words + why} look="offer" icon={icon} title={why} onClick={take}>
          {words}
        </Button>
      ))}
    </fieldset>
  );
}
