import { memo, useState } from 'react';
import type { EventType, RunEvent } from '#shared/log/events';
import type { RunState } from '#shared/log/state';
import { canResume } from '#shared/words/standing';
import { stripColours, when } from '../format.ts';
import { Urgent } from '../run/Outcome.tsx';
import type { Seen } from '../run/types.ts';
import { describe } from '../timeline/describe.ts';
import { Images } from '../timeline/Images.tsx';
import { range, useEvents } from '../timeline/useEvents.ts';
import { Link, Spinner } from '../ui/Button.tsx';
import { Scroll } from '../ui/Dialog.tsx';
import { Notice } from '../ui/Notice.tsx';
import { Prose } from '../ui/Prose.tsx';
import styles from './activity.module.css';
import { Rail } from './Rail.tsx';

const TAIL = 50;
const MAX_TAIL = 500;
const OUTPUT_LINES = 12;

/** Events that only the timeline shows, because in the feed they would crowd out the work. */
const BOOKKEEPING: EventType[] = [
  ...(['run/created', 'run/queued', 'run/started', 'turn/start', 'turn/end', 'model/usage', 'goal/baseline'] as const),
  ...(['workspace/checkpoint', 'workspace/accepting', 'workspace/flags', 'boundary/report', 'grant/spent'] as const),
];

const Entry = memo(({ runId, event, onOpen }: { runId: string; event: RunEvent; onOpen(seq: number): void }) => {
  const { source } = event;
  if (BOOKKEEPING.includes(event.type) || (event.type === 'goal/change' && source.kind === 'host')) return null;
  if (event.type === 'model/reply') return event.data.text ? <Prose text={event.data.text} /> : null;
  if (source.kind === 'goal-round') return <h2 className={`row muted small ${styles.round}`}>Round {source.round}</h2>;
  const { title, text, tone } = describe(event);
  if (event.type === 'message' && source.kind === 'human') {
    return (
      <p className={`lines ${styles.said}`}>
        <strong>You</strong> {text}
      </p>
    );
  }
  return (
    <>
      <button type="button" className={`row hoverable ${styles.step}`} onClick={() => onOpen(event.seq)}>
        <strong className="fixed toned" data-tone={tone ?? 'plain'}>
          {title}
        </strong>
        <span className={event.type.endsWith('/result') ? 'clip muted mono' : 'clip muted'}>{text.slice(0, 240)}</span>
      </button>
      <Images runId={runId} event={event} />
    </>
  );
});

/** The call that is running, as far as the events on screen tell. */
function runningCall({ openCalls: [open] }: RunState, events: RunEvent[]): string | undefined {
  const call = events
    .flatMap((event) => (event.type === 'model/reply' ? event.data.calls : []))
    .findLast(({ id }) => id === open?.id);
  if (!call) return open?.name;
  try {
    const args = JSON.parse(call.args);
    return `${call.name} ${args.command ?? args.path ?? args.pattern ?? args.url ?? args.task ?? ''}`;
  } catch {
    return call.name;
  }
}

/** What is happening now. A run that is not running never looks busy here. */
function Now({ seen: { run, view, state }, events }: { seen: Seen; events: RunEvent[] }) {
  const { stream, live } = view;
  if (run.waiting) {
    return (
      <Notice tone="warn">
        {run.waiting.reason} It tries again at {when(run.waiting.until)}, and no round is spent on waiting.
      </Notice>
    );
  }
  if (run.status === 'queued') {
    return (
      <Notice>
        {run.startAt && run.startAt > Date.now()
          ? `It starts at ${when(run.startAt)}. Leave Nightjar running.`
          : 'It starts when another run makes room.'}
      </Notice>
    );
  }
  if (run.stopped?.stop === 'idle' && canResume(run))
    return <Notice>The goal stays stopped until you resume it.</Notice>;
  if (!live) return null;
  const call = runningCall(state, events);
  return (
    <>
      {stream?.kind === 'text' && <p className="lines">{stream.text}</p>}
      <p className="row toned" data-tone="accent">
        <Spinner />{' '}
        <span className={call ? 'clip mono' : 'clip'}>
          {call ?? (state.inTurn ? `${live.doing}: the model is at work` : live.doing)}
        </span>
      </p>
      {stream?.kind === 'output' && (
        <pre>{stripColours(stream.text).trimEnd().split('\n').slice(-OUTPUT_LINES).join('\n')}</pre>
      )}
    </>
  );
}

export function Activity({ seen }: { seen: Seen }) {
  const { runId, seq } = seen.state;
  const [tail, setTail] = useState(TAIL);
  const seqs = range(Math.max(1, seq - tail + 1), seq);
  const { events, error } = useEvents(runId, seqs);
  // When the run outpaces the reading, the lines that are already here stay until newer ones have come.
  const shown = [...events.values()]
    .filter((event) => event !== null)
    .sort((a, b) => a.seq - b.seq)
    .slice(-tail);
  return (
    <div className={styles.sides}>
      <Scroll className={styles.feed}>
        <div className="stack">
          {seq > tail && tail < MAX_TAIL && <Link onClick={() => setTail(tail + TAIL)}>Show earlier</Link>}
          {seq > tail && tail >= MAX_TAIL && <p className="muted">The timeline has the rest.</p>}
          {error && <Notice tone="bad">{error}</Notice>}
          {shown.map((event) => (
            <Entry key={event.seq} runId={runId} event={event} onOpen={seen.showEvent} />
          ))}
          <Urgent seen={seen} />
          <Now seen={seen} events={shown} />
        </div>
      </Scroll>
      <Rail seen={seen} />
    </div>
  );
}
