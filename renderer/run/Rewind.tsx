import { useState } from 'react';
import { plural } from '#shared/base/text';
import { nameOf, pointWords, type RoundName, START_OF_RUN } from '#shared/log/rounds';
import { useQuery } from '../bridge.ts';
import { ChangeMark, LineCounts } from '../review/FileTree.tsx';
import { toast } from '../store.ts';
import { Dialog } from '../ui/Dialog.tsx';
import { ExactCode } from '../ui/Exact.tsx';
import { SelectField } from '../ui/Fields.tsx';
import { Notice } from '../ui/Notice.tsx';
import type { DialogProps } from './types.ts';

const MAX_LISTED = 200;

export function RewindDialog({ seen: { state, at }, onClose }: DialogProps) {
  const endsOf = (isCurrent: boolean) =>
    state.roundRecords.flatMap((one) => (one.to && (one.goal === state.goals) === isCurrent ? nameOf(state, one) : []));
  const ended = endsOf(true);
  const points: RoundName[] = [...(state.goals > 1 ? [START_OF_RUN as RoundName, ...endsOf(false)] : []), 0, ...ended];
  const undoable = Boolean(state.undo?.length);
  // Keys that look like numbers would be sorted ahead of the others.
  const options = {
    ...(undoable && { undo: 'Before the last rewind' }),
    ...Object.fromEntries(points.map((point) => [`r${point}`, `The ${pointWords(state, point)}`])),
  };
  const [choice, setChoice] = useState(undoable ? 'undo' : `r${ended.at(-2) ?? 0}`);
  const round = points.find((point) => `r${point}` === choice) ?? 'undo';
  const { value: changes, error } = useQuery('previewRewind', { runId: at.runId, round });
  function onDone(): void {
    toast('Rewound. You can undo this from the same place.');
    onClose();
  }
  const input = changes?.length ? ({ ...at, round } as const) : null;
  const label = changes ? `Rewind ${plural(changes.length, 'file')}` : 'Rewind';
  return (
    <Dialog title="Rewind" onClose={onClose} submit={{ name: 'rewind', input, onDone, children: label }}>
      <SelectField<string>
        label="Put the files back to"
        hint="Evidence becomes stale and open requests are void. Nothing that was spent is refunded."
        value={choice}
        options={options}
        onChange={setChoice}
      />
      {error && <Notice tone="bad">{error}</Notice>}
      {changes?.length === 0 && <p className="muted">The files are already as they were then.</p>}
      {changes && changes.length > 0 && (
        <ul className="card tight">
          {changes.slice(0, MAX_LISTED).map((change) => (
            <li key={change.path} className="row">
              <ChangeMark status={change.status} />
              <ExactCode className="grow">{change.path}</ExactCode>
              <LineCounts {...change} />
            </li>
          ))}
          {changes.length > MAX_LISTED && <li className="muted">And {changes.length - MAX_LISTED} more</li>}
        </ul>
      )}
    </Dialog>
  );
}
