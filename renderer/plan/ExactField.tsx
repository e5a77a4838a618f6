import { Plus, X } from 'lucide-react';
import { type ComponentProps, type ReactNode, useState } from 'react';
import { Button } from '../ui/Button.tsx';
import { Exact, hidesNothing } from '../ui/Exact.tsx';
import styles from './plan.module.css';

interface Props extends Omit<ComponentProps<'textarea'>, 'value' | 'onChange'> {
  label: string;
  value: string;
  onChange(value: string): void;
}

/** A field for text that a model may have written. It shows all of it, and repeats it if a character cannot be seen. */
export function ExactField({ label, value, onChange, className = '', ...area }: Props) {
  return (
    <div className="grow tight">
      <textarea
        aria-label={label}
        className={`${styles.field} ${className}`}
        spellCheck={false}
        value={value}
        onChange={(event) => onChange(event.target.value)}
        {...area}
      />
      {!hidesNothing(value) && (
        <pre>
          <Exact>{value}</Exact>
        </pre>
      )}
    </div>
  );
}

export const Remove = ({ what, onClick }: { what: string; onClick(): void }) => (
  <Button look="quiet" icon={X} aria-label={`Remove ${what}`} title="Remove" onClick={onClick} />
);

export const Add = ({ children, onClick }: { children: ReactNode; onClick(): void }) => (
  <div>
    <Button look="offer" icon={Plus} onClick={onClick}>
      {children}
    </Button>
  </div>
);

interface ListProps {
  noun: 'Criterion' | 'Check';
  placeholder: string;
  value: string[];
  onChange(value: string[]): void;
}

/** A field for each item, since a check may have several lines. */
export function ExactList({ noun, placeholder, value, onChange }: ListProps) {
  const isCommand = noun === 'Check';
  const word = noun.toLowerCase();
  const [hasAdded, setAdded] = useState(false);
  function add(): void {
    setAdded(true);
    onChange([...value, '']);
  }
  return (
    <div className="tight">
      <ol className="tight">
        {value.map((text, index) => (
          <li key={index} className={styles.item}>
            {!isCommand && <span className={`muted ${styles.number}`}>{index + 1}.</span>}
            <ExactField
              label={`${noun} ${index + 1}`}
              placeholder={placeholder}
              className={isCommand ? 'mono' : undefined}
              autoFocus={hasAdded && !text}
              value={text}
              onChange={(edited) => onChange(value.with(index, edited))}
            />
            <Remove what={`${word} ${index + 1}`} onClick={() => onChange(value.toSpliced(index, 1))} />
          </li>
        ))}
      </ol>
      <Add onClick={add}>Add a {word}</Add>
    </div>
  );
}
