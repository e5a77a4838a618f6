import { useState } from 'react';
import { type Flag, flagTitle } from '#shared/domain/flags';
import { Link } from '../ui/Button.tsx';
import { Exact } from '../ui/Exact.tsx';
import { Point, Section } from '../ui/Notice.tsx';

interface Props {
  flags: Flag[];
  /** How many are shown before the person asks for all. */
  first: number;
  onPick?(path: string): void;
}

export function Flags({ flags, first, onPick }: Props) {
  const [all, setAll] = useState(false);
  if (flags.length === 0) return null;
  const more = !all && flags.length > first && <Link onClick={() => setAll(true)}>Show all {flags.length}</Link>;
  const file = (path: string) =>
    onPick ? (
      <button type="button" className="link mono" onClick={() => onPick(path)}>
        <Exact>{path}</Exact>
      </button>
    ) : (
      <span className="mono">
        <Exact>{path}</Exact>
      </span>
    );
  return (
    <Section title="Look at these first" aside={more}>
      <ul className="list">
        {flags.slice(0, all ? undefined : first).map(({ kind, path, detail }) => (
          <Point key={kind + path + detail} tone="warn">
            <div>
              <strong>{flagTitle(kind)}</strong> {path && file(path)}
              <p className="muted">{detail}</p>
            </div>
          </Point>
        ))}
      </ul>
    </Section>
  );
}
