import { FlaskConical, ScanSearch } from 'lucide-react';
import { MAX_EVENTS_AT_ONCE } from '#shared/api/queries';
import { callOutcome } from '#shared/words/event';
import { inspectionWords, NOTES_CAUTION, oldSourceWords } from '#shared/words/proof';
import { useQuery } from '../bridge.ts';
import type { Seen } from '../run/types.ts';
import { Link } from '../ui/Button.tsx';
import { Exact } from '../ui/Exact.tsx';
import { Notice } from '../ui/Notice.tsx';
import { Prose } from '../ui/Prose.tsx';
import { CitedImages } from './Citations.tsx';
import { Fold } from './Fold.tsx';
import styles from './proof.module.css';

function Calls({ seen, after, count }: { seen: Seen; after: number; count: number }) {
  const { runId } = seen.state;
  const found = useQuery('search', { runId, types: ['inspection/call'], after }, count);
  const seqs = found.value?.slice(0, MAX_EVENTS_AT_ONCE);
  const { value: events = [], error = found.error } = useQuery('events', seqs ? { runId, seqs } : null);
  if (error) return <Notice tone="bad">{error}</Notice>;
  return (
    <div className="tight">
      <p className="muted small">What it ran, as Nightjar recorded it</p>
      <ul>
        {events.map(
          ({ seq, type, data }) =>
            type === 'inspection/call' && (
              <li key={seq}>
                <button type="button" className={`row hoverable ${styles.call}`} onClick={() => seen.showEvent(seq)}>
                  <span className="fixed toned" data-tone={callOutcome(data).tone ?? 'plain'}>
                    {callOutcome(data).title}
                  </span>
                  <code className="clip">{data.subject.slice(0, 240)}</code>
                </button>
              </li>
            ),
        )}
      </ul>
      <CitedImages seen={seen} events={events} />
    </div>
  );
}

export function Inspection({ seen }: { seen: Seen }) {
  const { inspection } = seen.state;
  const { words, why, tone } = inspectionWords(seen.state);
  const line = (
    <>
      <strong>{words}</strong> {why && <Exact>{why}</Exact>}
    </>
  );
  return (
    <Fold name="Inspection" tone={tone} icon={ScanSearch} line={line}>
      {inspection && inspection.calls > 0 && (
        <>
          <Calls seen={seen} after={inspection.seq} count={inspection.calls} />
          {inspection.notes && (
            <figure className={styles.notes}>
              <figcaption className="muted small">The inspector’s notes. {NOTES_CAUTION}</figcaption>
              <Prose text={inspection.notes} />
            </figure>
          )}
        </>
      )}
    </Fold>
  );
}

export function OldSource({ seen: { state, showEvent } }: { seen: Seen }) {
  const found = oldSourceWords(state);
  if (!found) return null;
  const line = (
    <>
      <Exact>{found.words}</Exact> <Link onClick={() => showEvent(found.seq)}>Show the output</Link>
    </>
  );
  return <Fold name="The old source" tone={found.tone} icon={FlaskConical} line={line} />;
}
