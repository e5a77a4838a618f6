import { ChevronRight, type LucideIcon } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import type { Tone } from '../ui/Notice.tsx';
import styles from './proof.module.css';

interface Props {
  name: string;
  tone: Tone;
  icon: LucideIcon;
  line: ReactNode;
  /** Until the person has opened or closed it. */
  startsOpen?: boolean;
  children?: ReactNode;
}

/** One line of the proof. What lies behind it is loaded only once it is opened. */
export function Fold({ name, tone, icon: Icon, line, startsOpen = false, children }: Props) {
  const [chosen, setChosen] = useState<boolean>();
  const isOpen = chosen ?? startsOpen;
  const head = (
    <>
      <Icon className="toned" data-tone={tone} aria-hidden />
      <span className="grow">{line}</span>
    </>
  );
  return (
    <section className="stack" aria-label={name}>
      {children ? (
        <button type="button" className={styles.fold} aria-expanded={isOpen} onClick={() => setChosen(!isOpen)}>
          {head}
          <ChevronRight className="muted" aria-hidden />
        </button>
      ) : (
        <p className={styles.fold}>{head}</p>
      )}
      {children && isOpen && <div className={`stack ${styles.folded}`}>{children}</div>}
    </section>
  );
}
