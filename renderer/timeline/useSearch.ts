import { useEffect, useRef, useState } from 'react';
import { messageOf } from '#shared/base/errors';
import type { EventType } from '#shared/log/events';
import { call } from '../bridge.ts';

type Query = { runId: string; text?: string; types?: EventType[] };

/** What a search finds among the first `seq` events. As the log grows, only what is new is read. */
export function useSearch(query: Query | null, seq: number): { found?: number[]; error?: string } {
  const question = query && JSON.stringify(query);
  const [held, setHeld] = useState<{ question: string; upTo: number; found?: number[]; error?: string }>();
  const answer = held?.question === question ? held : undefined;
  const reading = useRef<{ question: string }>(undefined);

  useEffect(() => {
    const { upTo: after = 0, found: before = [] } = answer ?? {};
    if (!query || !question || after >= seq || reading.current?.question === question) return;
    const mine = { question };
    reading.current = mine;
    function settle(result: { found?: number[]; error?: string }, upTo: number): void {
      if (reading.current !== mine) return;
      reading.current = undefined;
      setHeld({ ...mine, upTo, ...result });
    }
    call('search', { ...query, after }).then(
      (more) => settle({ found: [...before, ...more.filter((each) => each <= seq)] }, seq),
      (error) => settle({ error: messageOf(error) }, Number.POSITIVE_INFINITY),
    );
  });
  return answer ?? {};
}
