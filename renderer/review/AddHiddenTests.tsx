import { listed } from '#shared/base/text';
import type { RunState } from '#shared/log/state';
import { Exact } from '../ui/Exact.tsx';

const MOST_NAMED = 5;

interface Props {
  state: RunState;
  /** Why they cannot be added now. */
  refusal?: string;
  value: boolean;
  onChange(value: boolean): void;
}

/** The accept dialog's choice. */
export function AddHiddenTests({ state: { hidden, goal, discarded }, refusal, value, onChange }: Props) {
  if (!hidden) return null;
  const isOpen = goal?.phase !== 'complete' && !discarded;
  const effect = isOpen
    ? 'If you resume, the worker still cannot read them, unless you stage, commit, move or copy them.'
    : 'They become ordinary files, which a later worker can read.';
  return (
    <div className="tight">
      <label className="row">
        <input
          type="checkbox"
          checked={value}
          disabled={Boolean(refusal)}
          onChange={(event) => onChange(event.target.checked)}
        />
        Add the hidden tests to the project
      </label>
      <p className="muted small">{refusal ?? <Exact>{`${listed(hidden.paths, MOST_NAMED)}. ${effect}`}</Exact>}</p>
    </div>
  );
}
