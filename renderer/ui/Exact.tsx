import type { ReactNode } from 'react';
import styles from './ui.module.css';

/** Characters that take no room, look like a space, or change the direction of those around them. */
const HIDDEN = /(?![\n\t ])[\p{Cc}\p{Cf}\p{Z}\p{Default_Ignorable_Code_Point}\u2800]/gu;

export const hidesNothing = (text: string): boolean => text.search(HIDDEN) < 0;

/** Text on which a person bases a decision, with every hidden character shown by its code. */
export function Exact({ children: text }: { children: string }): ReactNode {
  const parts: ReactNode[] = [];
  let from = 0;
  for (const { 0: character, index } of text.matchAll(HIDDEN)) {
    const code = character.codePointAt(0)?.toString(16).toUpperCase().padStart(4, '0');
    parts.push(
      text.slice(from, index),
      <mark key={index} className={styles.hidden} title="A hidden character">
        U+{code}
      </mark>,
    );
    from = index + character.length;
  }
  return [...parts, text.slice(from)];
}

export const ExactCode = ({ className, children }: { className?: string; children: string }) => (
  <code className={className}>
    <Exact>{children}</Exact>
  </code>
);
