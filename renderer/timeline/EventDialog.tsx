import { describe } from '#shared/words/event';
import { useQuery } from '../bridge.ts';
import { stripColours } from '../format.ts';
import { Dialog } from '../ui/Dialog.tsx';
import { Exact } from '../ui/Exact.tsx';
import { Notice } from '../ui/Notice.tsx';
import { Images } from './Images.tsx';
import { Stamp } from './Timeline.tsx';

export function EventDialog({ runId, seq, onClose }: { runId: string; seq: number; onClose(): void }) {
  const { value: [event] = [], error } = useQuery('events', { runId, seqs: [seq] });
  if (!event) {
    return (
      error && (
        <Dialog title={`Event ${seq}`} onClose={onClose}>
          <Notice tone="bad">{error}</Notice>
        </Dialog>
      )
    );
  }
  const { title, text, output } = describe(event);
  const { data } = event;
  const facts = [
    `Event ${seq}`,
    new Date(event.time).toLocaleString(),
    'exitCode' in data && data.exitCode !== undefined && `exit code ${data.exitCode}`,
    'checkpoint' in data && `on checkpoint ${data.checkpoint.slice(0, 10)}`,
  ];
  return (
    <Dialog title={title} wide onClose={onClose}>
      <p className="row muted small">
        <Stamp source={event.source} /> {facts.filter(Boolean).join(' · ')}
      </p>
      {text && (
        <p className={output === undefined ? 'lines' : 'lines mono'}>
          <Exact>{text}</Exact>
        </p>
      )}
      {output !== undefined && <pre>{stripColours(output) || 'It printed nothing.'}</pre>}
      <Images runId={runId} event={event} />
      <details>
        <summary>As it is in the log</summary>
        <pre>{JSON.stringify(event, null, 2)}</pre>
      </details>
    </Dialog>
  );
}
