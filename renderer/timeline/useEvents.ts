import { useEffect, useRef, useState } from 'react';
import { messageOf } from '#shared/base/errors';
import type { RunEvent } from '#shared/log/events';
import { call } from '../bridge.ts';

const PAGE = 50;
const MAX_KEPT = 600;

/** Loads these events a page at a time, and forgets others, so that memory does not grow with the log. */
export function useEvents(runId: string, seqs: number[]) {
  const [events, setEvents] = useState(new Map<number, RunEvent | null>());
  const [error, setError] = useState<string>();
  const loading = useRef(false);

  useEffect(() => {
    const missing = seqs.filter((seq) => !events.has(seq)).slice(-PAGE);
    if (loading.current || error || missing.length === 0) return;
    loading.current = true;
    call('events', { runId, seqs: missing }).then(
      (found) => {
        const wanted = new Set(seqs);
        const next = new Map([...events].filter(([seq]) => events.size < MAX_KEPT || wanted.has(seq)));
        for (const seq of missing) next.set(seq, found.find((event) => event.seq === seq) ?? null);
        loading.current = false;
        setEvents(next);
      },
      (failure) => setError(messageOf(failure)),
    );
  });
  return { events, error };
}

export const range = (from: number, to: number): number[] =>
  Array.from({ length: to - from + 1 }, (_, index) => from + index);
