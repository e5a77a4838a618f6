import { useState } from 'react';
import { ACCOUNT_CAUTION, accountTitle } from '#shared/words/accepted';
import type { Seen } from '../run/types.ts';
import { Link } from '../ui/Button.tsx';
import { Section } from '../ui/Notice.tsx';
import { Prose } from '../ui/Prose.tsx';
import styles from './review.module.css';

/** A long account is folded, so that it cannot push the flags out of sight. */
export function Account({ seen: { state, run } }: { seen: Seen }) {
  const { account } = state;
  const [isOpen, setOpen] = useState(false);
  const [isLong, setLong] = useState(false);
  // Where the worker's words are why the run stopped, the outcome has quoted them.
  const isQuoted = run.phase !== 'complete' && account && run.cause?.detail.includes(account.text);
  if (!account || isQuoted) return null;
  return (
    <Section card title={accountTitle(account)} aside={<span className="muted small">{ACCOUNT_CAUTION}</span>}>
      <blockquote
        className={styles.account}
        data-folded={!isOpen}
        data-long={isLong}
        ref={(quote) => void (quote && !isOpen && setLong(quote.scrollHeight > quote.clientHeight))}
      >
        <Prose text={account.text} />
      </blockquote>
      {isLong && (
        <div>
          <Link onClick={() => setOpen(!isOpen)}>{isOpen ? 'Show less' : 'Show all'}</Link>
        </div>
      )}
    </Section>
  );
}
