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

export const scrollTo = (element: HTMLElement | null) => void element?.scrollIntoView({ block: 'nearest' });

function Checked({ checked: { passed, results }, what }: { checked: SelectionChecked; what: string }) {
  const items = results.map(({ command, passed: ok, output }) => {
    return { name: command, ok, detail: ok ? '' : stripColours(output).slice(-OUTPUT_CHARS) };
  });
  return (
    <>
      <div ref={scrollTo}>
        <Notice tone={passed ? 'good' : 'bad'}>{`The checks ${passed ? 'pass' : 'fail'} on ${what}.`}</Notice>
      </div>
      <HealthList items={items} />
    </>
  );
}

/** The chosen items that the last of them did not start from, since they were proven after it had begun. */
function provenApart({ items }: ListView, ids: number[]): number[] {
  const last = items.findLast(({ id }) => ids.includes(id));
  return ids.filter((id) => id !== last?.id && !last?.buildsOn.includes(id));
}

/** Give it a new key with each choice: what the checks said is about one choice only. */
export function Doubts({ list, ids, selection: { leftOut, clash, isUnchecked }, onChoose }: Props) {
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
  const apart = provenApart(list, ids);
  if (leftOut.length + apart.length === 0 && !isUnchecked) return null;
  const why =
    apart.length > 0
      ? `The later items started without the work of ${itemNames(list, apart)}.`
      : 'An item has changed since a later one started.';
  const what = leftOut.length > 0 ? 'what remains' : 'the merged work';
  const words =
    leftOut.length > 0
      ? `${leftOutWords(list, leftOut).join(' ')} What remains was not proven by itself.`
      : `${why} The checks have not run on all of them together.`;
  function onStart(): void {
    useStore.setState({ rehearsing: undefined });
    setChecked('running');
  }
  const onError = (failure: string) => setChecked((now) => (now === 'running' ? { failure } : now));
  return (
    <>
      <Notice tone="warn">
        <div className="tight">
          <p>{words}</p>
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
                Run the checks on {what}
              </Command>
              {addMissing}
            </div>
          )}
        </div>
      </Notice>
      {typeof checked === 'object' &&
        ('failure' in checked ? (
          <Notice tone="bad">{checked.failure}</Notice>
        ) : (
          <Checked checked={checked} what={what} />
        ))}
    </>
  );
}
