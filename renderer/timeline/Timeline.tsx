import { memo, useState } from 'react';
import { Virtuoso } from 'react-virtuoso';
import type { EventType, RunEvent } from '#shared/log/events';
import type { Source } from '#shared/log/source';
import { describe, stampOf } from '#shared/words/event';
import { useDraft } from '../drafts.ts';
import { clockOf } from '../format.ts';
import type { Seen } from '../run/types.ts';
import { Badge, Empty } from '../ui/Notice.tsx';
import { useSettled } from '../ui/useSettled.ts';
import styles from './timeline.module.css';
import { range, useEvents } from './useEvents.ts';
import { useSearch } from './useSearch.ts';

const ROW_PX = 32;
const LINE_CHARS = 240;

const FILTERS: Record<string, EventType[] | undefined> = {
  Everything: undefined,
  Conversation: ['message', 'model/reply'],
  'Tool calls': ['tool/result'],
  'Goal and authority': ['goal/change', 'goal/call'],
  'Checks and verdicts': [
    'check/result',
    'hidden/tests',
    'hidden/result',
    'hidden/dropped',
    'goal/verdict',
    'workspace/flags',
  ],
  Inspection: ['inspection/start', 'inspection/call', 'inspection/end'],
  'Requests and hosts': ['request/made', 'request/reviewed', 'request/decided', 'grant/spent', 'boundary/host'],
  'Stops and waits': ['run/queued', 'run/started', 'run/waiting', 'run/slept', 'run/stopped', 'log/repaired'],
};

export const Stamp = ({ source }: { source: Source }) => (
  <Badge tone={source.kind === 'human' ? 'warn' : source.kind === 'goal-round' ? 'accent' : 'plain'}>
    {stampOf(source)}
  </Badge>
);

const Row = memo(({ event, onOpen }: { event?: RunEvent | null; onOpen(seq: number): void }) => {
  if (!event) return <div className={`hoverable ${styles.event}`} />;
  const { title, text, tone } = describe(event);
  return (
    <button type="button" className={`hoverable ${styles.event}`} onClick={() => onOpen(event.seq)}>
      <time className="fixed muted small">{clockOf(event.time)}</time>
      <Stamp source={event.source} />
      <strong className={tone ? 'clip toned' : 'clip'} data-tone={tone}>
        {title}
      </strong>
      <span className="clip muted">{text.slice(0, LINE_CHARS)}</span>
    </button>
  );
});

/** Without `found`, it lists the whole log. It opens at the end, and follows it. */
function Events({ seen: { state, showEvent }, found }: { seen: Seen; found?: number[] }) {
  const total = found?.length ?? state.seq;
  const seqAt = (index: number) => found?.[index] ?? index + 1;
  const [shown, setShown] = useState({ startIndex: 0, endIndex: -1 });
  const { events, error } = useEvents(
    state.runId,
    range(shown.startIndex, Math.min(shown.endIndex, total - 1)).map(seqAt),
  );
  if (error || total === 0) return <Empty>{error ?? 'No event matches.'}</Empty>;
  return (
    <Virtuoso
      className="grow"
      role="group"
      aria-label="Events"
      totalCount={total}
      fixedItemHeight={ROW_PX}
      increaseViewportBy={ROW_PX * 6}
      initialTopMostItemIndex={total - 1}
      followOutput
      rangeChanged={setShown}
      itemContent={(index) => <Row event={events.get(seqAt(index))} onOpen={showEvent} />}
    />
  );
}

export function Timeline({ seen }: { seen: Seen }) {
  const { runId, seq } = seen.state;
  // People search for a key to see whether it has leaked.
  const [typed, setTyped] = useDraft(`secret/search/${runId}`, '');
  const [filter, setFilter] = useState('Everything');
  const text = useSettled(typed).trim() || undefined;
  const types = FILTERS[filter];
  const searching = Boolean(text ?? types);
  const { found, error } = useSearch(searching ? { runId, text, types } : null, seq);
  return (
    <>
      <search className={`row ${styles.tools}`}>
        <input
          type="search"
          maxLength={500}
          aria-label="Search the timeline"
          placeholder="Search commands, output and messages"
          value={typed}
          onChange={(event) => setTyped(event.target.value)}
        />
        <select aria-label="Show" value={filter} onChange={(event) => setFilter(event.target.value)}>
          {Object.keys(FILTERS).map((name) => (
            <option key={name}>{name}</option>
          ))}
        </select>
        <span className="fixed muted small">
          {found && `${found.length.toLocaleString()} of `}
          {seq.toLocaleString()} events
        </span>
      </search>
      {searching && !found ? (
        <Empty>{error ?? 'Searching…'}</Empty>
      ) : (
        <Events key={`${filter} ${text}`} seen={seen} found={found} />
      )}
    </>
  );
}
