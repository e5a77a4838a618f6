// The items that have not started, which a person can still change.
import { Pencil, Plus } from 'lucide-react';
import { useState } from 'react';
import { plural } from '#shared/base/text';
import type { ItemView, ListView } from '#shared/lists/view';
import { itemTitle } from '#shared/words/list';
import { useDraft, useEdits } from '../drafts.ts';
import { ExactList } from '../plan/ExactField.tsx';
import { Unsaved } from '../settings/Save.tsx';
import { Button, Command } from '../ui/Button.tsx';
import { Dialog } from '../ui/Dialog.tsx';
import { AreaField, binder } from '../ui/Fields.tsx';
import { filled } from '../ui/field-text.ts';
import { Notice, Section } from '../ui/Notice.tsx';
import { itemsOf, moved, NO_LIST } from './form.ts';
import { arrow, ListEditor } from './Items.tsx';
import styles from './list.module.css';

interface DialogProps {
  list: ListView;
  onClose(): void;
}

function AddDialog({ list: { listId, stopped }, onClose }: DialogProps) {
  const [form, setForm, forget] = useDraft(`list/${listId}/more`, NO_LIST);
  const items = itemsOf(form);
  function onDone(): void {
    forget?.();
    onClose();
  }
  const input = items.length > 0 ? { listId, items } : null;
  const submit = { name: 'addItems', input, onDone, children: 'Add to the list' } as const;
  return (
    <Dialog title="Add goals" onClose={onClose} submit={submit}>
      <p className="muted">They go to the end{stopped && ', and start when you resume the list'}.</p>
      <ListEditor value={form} onChange={setForm} />
    </Dialog>
  );
}

function ItemDialog({ list: { listId }, item, onClose }: DialogProps & { item: ItemView }) {
  const { id, objective, checks, number } = item;
  const [form, setForm, forget] = useEdits(`list/${listId}/item-${id}`, { objective, checks });
  const bind = binder(form, setForm);
  const waits = item.standing === 'waiting';
  function onDone(): void {
    forget?.();
    onClose();
  }
  const input = waits ? { listId, id, objective: form.objective, checks: filled(form.checks) } : null;
  const actions = (
    <>
      <Command name="dropItem" input={waits ? { listId, id } : null} look="danger" onDone={onDone}>
        Remove from the list
      </Command>
      <span className="grow" />
      <Unsaved forget={forget} />
    </>
  );
  const submit = { name: 'changeItem', input, onDone, children: 'Save' } as const;
  return (
    <Dialog title={`Item ${number}`} onClose={onClose} actions={actions} submit={submit}>
      {!waits && <Notice tone="warn">It has started meanwhile. To change it now, edit the goal of its run.</Notice>}
      <AreaField label="Goal" rows={4} {...bind('objective')} />
      <h3>Checks of its own</h3>
      <ExactList noun="Check" placeholder="A command that must pass" {...bind('checks')} />
    </Dialog>
  );
}

export function Waiting({ list }: { list: ListView }) {
  const { listId } = list;
  const [dialog, setDialog] = useState<'add' | number>();
  const close = () => setDialog(undefined);
  const waiting = list.items.filter(({ standing }) => standing === 'waiting');
  const ids = waiting.map(({ id }) => id);
  const edited = list.items.find(({ id }) => id === dialog);
  const mayChange = !list.owner && !list.damage;
  const move = (item: ItemView, at: number, by: -1 | 1) => (
    <Command
      name="orderItems"
      input={waiting[at + by] ? { listId, ids: moved(ids, at, at + by) } : null}
      {...arrow(by, `item ${item.number}`, !waiting[at + by])}
    />
  );
  const add = mayChange && (
    <Button icon={Plus} onClick={() => setDialog('add')}>
      Add goals…
    </Button>
  );
  return (
    <>
      {waiting.length === 0 ? (
        <div>{add}</div>
      ) : (
        <Section title="Waiting" aside={add}>
          <ol className="list">
            {waiting.map((item, at) => (
              <li key={item.id} className={`row ${styles.waiting}`}>
                <span className="grow clip" title={item.objective}>
                  {item.number}. {itemTitle(item)}
                </span>
                {item.checks.length > 0 && (
                  <span className="fixed muted small">{plural(item.checks.length, 'check')} of its own</span>
                )}
                {mayChange && (
                  <div className={styles.tools}>
                    {move(item, at, -1)}
                    {move(item, at, 1)}
                    <Button
                      look="quiet"
                      icon={Pencil}
                      aria-label={`Edit or remove item ${item.number}`}
                      title="Edit or remove"
                      onClick={() => setDialog(item.id)}
                    />
                  </div>
                )}
              </li>
            ))}
          </ol>
        </Section>
      )}
      {dialog === 'add' && <AddDialog list={list} onClose={close} />}
      {edited && <ItemDialog list={list} item={edited} onClose={close} />}
    </>
  );
}
