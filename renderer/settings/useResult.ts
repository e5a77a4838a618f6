import { useState } from 'react';

/** The result of a test, which shows only while `subject` is what was tested. An answer that comes late is no exception. */
export function useResult<T>(subject: unknown) {
  const [held, setHeld] = useState<{ of: string; result?: T }>();
  const set = (result?: T, of = subject) => setHeld({ of: JSON.stringify(of), result });
  return [held?.of === JSON.stringify(subject) ? held.result : undefined, set] as const;
}
