// What stands against a choice of items, and the ways on.
import { useState } from 'react';
import { listed } from '#shared/base/text';
import type { ListView, Selection, SelectionChecked } from '#shared/lists/view';
import { itemNames, leftOutWords } from '#shared/words/list';
import { stripColours } from '../format.ts';
import { go, useStore } from '../store.ts';
import { Button, Command, Spinner } from '../ui/Button.tsx';
import { HealthList, Notice } from '../ui/Notice.tsx';

const OUTPUT_CHARS = 3000;

interface Props {
  list: ListView;
  ids: number[];
  selection: Selection;
  onChoose(ids: number[]): void;
}

function Checked({ checked: { passed, results } }: { checked: SelectionChecked }) {
  const items = results.map(({ command, passed: ok, output }) => {
    return { name: command, ok, detail: ok ? '' : stripColours(output).slice(-OUTPUT_CHARS) };
  });
  return (
    <>
      <Notice tone={passed ? 'good' : 'bad'}>
        {passed ? 'The checks pass on what remains.' : 'The checks fail on what remains.'}
      </Notice>
      <HealthList items={items} />
    </>
  );
}

/** Give it a new key with each choice: what the checks said is about one choice only. */
export function LeftOut({ list, ids, selection: { leftOut, clash }, onChoose }: Props) {
  const [checked, setChecked] = useState<SelectionChecked | 'running' | 'stopped' | { failure: string }>();
  const doing = useStore((store) => store.rehearsing);
  const isProven = (id: number) => list.items.some((item) => item.id === id && item.standing === 'proven');
  const missing = leftOut.map(({ id }) => id).filter(isProven);
  const addMissing = missing.length > 0 && (
    <Button onClick={() => onChoose([...ids, ...missing])}>Take {itemNames(list, missing)} too</Button>
  );
  if (clash) {
    const name = itemNames(list, [clash.id]);
    const runId = list.items.find(({ id }) => id === clash.id)?.runId;
    const lacksBase = leftOut.some(({ neededBy }) => neededBy.includes(clash.id));
    const words = lacksBase
      ? `${leftOutWords(list, leftOut).join(' ')} Without it, the changes to ${listed(clash.paths)} cannot be made.`
      : `The work of ${name} conflicts with other items in ${listed(clash.paths)}. Accept the others into your folder. Then accept it from its own review, which shows both sides.`;
    return (
      <Notice tone="bad">
        <div className="tight">
          <p>{words}</p>
          <div className="wrap">
            {lacksBase && addMissing}
            <Button onClick={() => onChoose(ids.filter((id) => id !== clash.id))}>Leave out {name}</Button>
            {!lacksBase && <Button onClick={() => go(`run/${runId}`)}>Open its review</Button>}
          </div>
        </div>
      </Notice>
    );
  }
  if (leftOut.length === 0) return null;
  function onStart(): void {
    useStore.setState({ rehearsing: undefined });
    setChecked('running');
  }
  const onError = (failure: string) => setChecked((now) => (now === 'running' ? { failure } : now));
  return (
    <>
      <Notice tone="warn">
        <div className="tight">
          <p>{leftOutWords(list, leftOut).join(' ')} What remains was not proven by itself.</p>
          {checked === 'running' ? (
            <div className="row">
              <Spinner />
              <span className="grow clip" role="status">
                {doing ?? 'Starting'}
              </span>
              <Command name="stopCheckingSelection" input={{}} onStart={() => setChecked('stopped')}>
                Stop
              </Command>
            </div>
          ) : (
            <div className="wrap">
              <Command
                name="checkSelection"
                input={{ listId: list.listId, ids }}
                {...{ onStart, onError }}
                onDone={setChecked}
              >
                Run the checks on what remains
              </Command>
              {addMissing}
            </div>
          )}
        </div>
      </Notice>
      {typeof checked === 'object' &&
        ('failure' in checked ? <Notice tone="bad">{checked.failure}</Notice> : <Checked checked={checked} />)}
    </>
  );
}
