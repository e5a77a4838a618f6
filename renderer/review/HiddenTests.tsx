import { EyeOff } from 'lucide-react';
import { passed, type RunState } from '#shared/log/state';
import { hiddenRows, hiddenTestsWords } from '#shared/words/proof';
import { useQuery } from '../bridge.ts';
import type { DialogProps, Seen } from '../run/types.ts';
import { Button } from '../ui/Button.tsx';
import { Dialog } from '../ui/Dialog.tsx';
import { Exact, ExactCode } from '../ui/Exact.tsx';
import { Badge, Notice } from '../ui/Notice.tsx';
import { Fold } from './Fold.tsx';
import styles from './review.module.css';

type Hidden = NonNullable<RunState['hidden']>;

function Output({ seen, result }: { seen: Seen; result: Hidden['after'] }) {
  if (!result) return <span className="muted">Not run</span>;
  const isTelling = result.when === 'after' && result.checkpoint === seen.state.head;
  return (
    <button type="button" title="Show its output" onClick={() => seen.showEvent(result.seq)}>
      <Badge tone={isTelling ? (passed(result) ? 'good' : 'bad') : 'plain'}>
        {result.timedOut ? 'Timed out' : passed(result) ? 'Passed' : `Failed, exit ${result.exitCode}`}
      </Badge>
    </button>
  );
}

function Files({ runId, seq }: { runId: string; seq: number }) {
  const { value: [event] = [], error } = useQuery('events', { runId, seqs: [seq] });
  if (event?.type !== 'hidden/tests') return error && <Notice tone="bad">{error}</Notice>;
  return Object.entries(event.data.files).map(([path, text]) => (
    <details key={path}>
      <summary>
        <ExactCode>{path}</ExactCode>
      </summary>
      <pre>
        <Exact>{text.replaceAll('\r\n', '\n')}</Exact>
      </pre>
    </details>
  ));
}

export function HiddenTests({ seen }: { seen: Seen }) {
  const { state, run, settled, open } = seen;
  const { hidden, head, runId } = state;
  if (!hidden) return null;
  const { words, tone } = hiddenTestsWords(hidden, head);
  const line = (
    <>
      <strong>Hidden tests:</strong> {words}
    </>
  );
  return (
    <Fold name="Hidden tests" tone={tone} icon={EyeOff} line={line} startsOpen={tone === 'bad'}>
      <table className={styles.table}>
        <thead>
          <tr>
            <th>Test</th>
            <th>On the old code</th>
            <th>{hidden.after && hidden.after.checkpoint !== head ? 'When last run' : 'Now'}</th>
          </tr>
        </thead>
        <tbody>
          <tr>
            <td>
              <ExactCode>{hidden.command}</ExactCode>
            </td>
            <td>
              <Output seen={seen} result={hidden.before} />
            </td>
            <td>
              <Output seen={seen} result={hidden.after} />
            </td>
          </tr>
          {hiddenRows(hidden).map(({ name, before, after }) => (
            <tr key={name}>
              <td>
                <Exact>{name}</Exact>
              </td>
              <td className="muted">{before}</td>
              <td className="toned" data-tone={after === 'failed' ? 'bad' : 'plain'}>
                {after}
              </td>
            </tr>
          ))}
        </tbody>
      </table>
      <Files runId={runId} seq={hidden.seq} />
      {settled && !run.discarded && run.phase !== 'complete' && (
        <div className="row">
          <p className="grow muted small">The worker hears only the names of those that fail.</p>
          <Button onClick={() => open('drop-hidden-tests')}>They are wrong: drop them…</Button>
        </div>
      )}
    </Fold>
  );
}

export function DropHiddenTestsDialog({ seen: { at }, onClose }: DialogProps) {
  const submit = { name: 'dropHiddenTests', input: at, look: 'danger', children: 'Drop the hidden tests' } as const;
  return (
    <Dialog title="Drop the hidden tests?" onClose={onClose} submit={submit}>
      <p>
        When you resume, the goal can be completed without them. The run is flagged, and they cannot be brought back or
        added to the project. Their text stays in the timeline.
      </p>
    </Dialog>
  );
}
