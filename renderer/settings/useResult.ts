import { useState } from 'react';

/** The result of a test, which shows only while `subject` is what was tested. An answer that comes late is no exception. */
export function useResult<T>(subject: unknown) {
  const [held, setHeld] = useState<{ of: string; result?: T }>();
  const setFor = (of: unknown, result?: T) => setHeld({ of: JSON.stringify(of), result });
  const set = (result?: T) => setFor(subject, result);
  return [held?.of === JSON.stringify(subject) ? held.result : undefined, set, setFor] as const;
}
