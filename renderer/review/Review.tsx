import { useRef, useState } from 'react';
import { listed } from '#shared/base/text';
import { flagsOf } from '#shared/log/proof';
import { useQuery } from '../bridge.ts';
import { Outcome, Urgent } from '../run/Outcome.tsx';
import type { Seen } from '../run/types.ts';
import { Link } from '../ui/Button.tsx';
import { Scroll } from '../ui/Dialog.tsx';
import { Notice } from '../ui/Notice.tsx';
import { Account } from './Account.tsx';
import { Changes, type Selection } from './Changes.tsx';
import { Flags } from './Flags.tsx';
import { Night } from './Night.tsx';
import { Proof } from './Proof.tsx';
import { Boundary, Exceptions } from './Safety.tsx';
import { Screenshots } from './Screenshots.tsx';
import { useReturns } from './useReturns.ts';

const FIRST_FLAGS = 8;

/** The sections come in the order in which a sceptical reader would ask: outcome, account, doubts, proof, changes, safety. */
export function Review({ seen }: { seen: Seen }) {
  const { runId, start, head, repairs } = seen.state;
  const changes = useQuery('changes', start ? { runId } : null, head);
  const { seq, inPlace, accepting } = seen.state;
  const mayConflict = seen.settled && !inPlace && !accepting && Boolean(changes.value?.length);
  const conflicts =
    useQuery('conflictingChanges', mayConflict ? { runId } : null, `${seq} ${useReturns()}`).value ?? [];
  const [selection, setSelection] = useState<Selection>({});
  const diff = useRef<HTMLDivElement>(null);
  function showFile(path?: string): void {
    setSelection({ path });
    diff.current?.scrollIntoView();
  }
  return (
    <Scroll>
      <div className="page">
        <Urgent seen={seen} />
        {seen.run.pending === 0 && !seen.run.damage && (
          <Outcome seen={seen} files={changes.value?.length} conflicts={conflicts.length} />
        )}
        {conflicts.length > 0 && !seen.run.discarded && (
          <Notice tone="warn">
            Your folder conflicts with the work in {listed(conflicts, FIRST_FLAGS)}.{' '}
            <Link onClick={() => seen.open('accept')}>See both sides…</Link>
          </Notice>
        )}
        <Account seen={seen} />
        {repairs.length > 0 && <Notice tone="warn">{repairs.join('\n')}</Notice>}
        <Flags flags={flagsOf(seen.state)} first={FIRST_FLAGS} onPick={showFile} />
        <Proof seen={seen} showDiff={() => showFile()} />
        <div ref={diff}>
          <Changes seen={seen} ofRun={changes} conflicts={conflicts} selection={selection} onSelect={setSelection} />
        </div>
        <Screenshots seen={seen} />
        <Night seen={seen} />
        <Exceptions seen={seen} />
        <Boundary seen={seen} />
      </div>
    </Scroll>
  );
}
