// The fields in which a list is written.
import { ArrowDown, ArrowUp, FileText, Plus, SquareTerminal } from 'lucide-react';
import { type KeyboardEvent, use, useRef, useState } from 'react';
import { messageOf } from '#shared/base/errors';
import { plural } from '#shared/base/text';
import { parseList, type WrittenItem } from '#shared/lists/markdown';
import { ExactField, Remove } from '../plan/ExactField.tsx';
import { Button, Failures, Link } from '../ui/Button.tsx';
import { AreaField } from '../ui/Fields.tsx';
import { Notice } from '../ui/Notice.tsx';
import { type ItemForm, itemFormsOf, type ListForm, moved, proseIn } from './form.ts';
import styles from './list.module.css';
import { itemsInFile } from './read-file.ts';

/** A button that is disabled would lose the focus, which the person has just moved with its item. */
export const arrow = (by: -1 | 1, what: string, isAtEnd: boolean) =>
  ({
    look: 'quiet',
    icon: by < 0 ? ArrowUp : ArrowDown,
    'aria-label': `Move ${what} ${by < 0 ? 'up' : 'down'}`,
    title: by < 0 ? 'Move up' : 'Move down',
    'aria-disabled': isAtEnd,
    disabled: false,
  }) as const;

interface Props {
  noun: 'Item' | 'Step';
  value: ItemForm[];
  onChange(items: ItemForm[]): void;
}

export function Items({ noun, value: items, onChange }: Props) {
  const [removed, setRemoved] = useState<{ item: ItemForm; at: number }>();
  const [said, say] = useState('');
  function move(from: number, by: number): void {
    if (!items[from + by]) return;
    onChange(moved(items, from, from + by));
    say(`Moved to place ${from + by + 1} of ${items.length}`);
  }
  function onKeyDown(event: KeyboardEvent, at: number): void {
    if (!event.altKey || (event.key !== 'ArrowUp' && event.key !== 'ArrowDown')) return;
    event.preventDefault();
    move(at, event.key === 'ArrowUp' ? -1 : 1);
  }
  function remove(item: ItemForm, at: number): void {
    setRemoved({ item, at });
    onChange(items.toSpliced(at, 1));
  }
  function putBack({ item, at }: NonNullable<typeof removed>): void {
    setRemoved(undefined);
    onChange(items.toSpliced(at, 0, item));
  }
  return (
    <>
      <ol className="tight" hidden={items.length === 0}>
        {items.map((item, at) => {
          const name = `${noun} ${at + 1}`;
          const what = name.toLowerCase();
          const change = (fields: Partial<ItemForm>) => onChange(items.with(at, { ...item, ...fields }));
          return (
            <li key={item.key} className={styles.written} onKeyDown={(event) => onKeyDown(event, at)}>
              <span className="muted">{at + 1}.</span>
              <ExactField label={name} value={item.objective} onChange={(objective) => change({ objective })} />
              <div className={styles.tools}>
                <Button
                  look="quiet"
                  icon={SquareTerminal}
                  aria-label={`Add a check to ${what}`}
                  title="Add a check of its own"
                  onClick={() => change({ checks: [...(item.checks ?? []), ''] })}
                />
                <Button {...arrow(-1, what, at === 0)} onClick={() => move(at, -1)} />
                <Button {...arrow(1, what, at === items.length - 1)} onClick={() => move(at, 1)} />
                <Remove what={what} onClick={() => remove(item, at)} />
              </div>
              {item.checks?.map((check, index, checks) => (
                <div key={index} className={styles.check}>
                  <span className="muted small">Check</span>
                  <ExactField
                    label={`Check ${index + 1} of ${what}`}
                    placeholder="A command that must pass"
                    className="mono"
                    autoFocus={!check}
                    value={check}
                    onChange={(text) => change({ checks: checks.with(index, text) })}
                  />
                  <Remove
                    what={`check ${index + 1} of ${what}`}
                    onClick={() => change({ checks: checks.toSpliced(index, 1) })}
                  />
                </div>
              ))}
            </li>
          );
        })}
      </ol>
      <span className="unseen" aria-live="polite">
        {said}
      </span>
      {removed && (
        <p className="row muted small">
          <span className="clip">Removed: {removed.item.objective}</span>
          <span className="fixed">
            <Link onClick={() => putBack(removed)}>Put it back</Link>
          </span>
        </p>
      )}
    </>
  );
}

export function LeftOver({ text, items }: { text: string; items?: WrittenItem[] }) {
  const prose = proseIn(text, items);
  if (prose.length === 0) return null;
  return <Notice tone="warn">{['No item holds this, so no worker is told it:', ...prose].join('\n')}</Notice>;
}

function FromFile({ onItems }: { onItems(items: WrittenItem[]): void }) {
  const chooser = useRef<HTMLInputElement>(null);
  const report = use(Failures);
  function read(input: HTMLInputElement): void {
    report(undefined);
    for (const file of input.files ?? []) itemsInFile(file).then(onItems, (error) => report(messageOf(error)));
    // Otherwise choosing the same file again would be no change.
    input.value = '';
  }
  return (
    <>
      <Button look="offer" icon={FileText} onClick={() => chooser.current?.click()}>
        From a Markdown file…
      </Button>
      <input ref={chooser} type="file" accept=".md,.markdown,.txt" hidden onChange={({ target }) => read(target)} />
    </>
  );
}

export function ListEditor({ value: list, onChange }: { value: ListForm; onChange(list: ListForm): void }) {
  const latest = useRef(list);
  latest.current = list;
  const typed = parseList(list.typed);
  const append = (items: WrittenItem[], text = latest.current.typed) =>
    onChange({ items: [...latest.current.items, ...itemFormsOf(items)], typed: text });
  function onKeyDown(event: KeyboardEvent): void {
    if (event.key !== 'Enter' || event.shiftKey || event.nativeEvent.isComposing || typed.length === 0) return;
    event.preventDefault();
    append(typed, '');
  }
  return (
    <div className="tight">
      <Items noun="Item" value={list.items} onChange={(items) => onChange({ ...list, items })} />
      <AreaField
        label={list.items.length > 0 ? 'More goals' : 'Goals'}
        placeholder="Type a goal and press Enter, or paste a list"
        hint={list.typed.trim() && typed.length === 0 && 'This holds no goal that is still to do.'}
        rows={2}
        value={list.typed}
        onChange={(text) => onChange({ ...list, typed: text })}
        onKeyDown={onKeyDown}
      />
      <LeftOver text={list.typed} />
      <div className="wrap">
        {typed.length > 0 && (
          <Button look="offer" icon={Plus} onClick={() => append(typed, '')}>
            Add {plural(typed.length, 'goal')}
          </Button>
        )}
        <FromFile onItems={append} />
      </div>
    </div>
  );
}
