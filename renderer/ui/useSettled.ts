import { useEffect, useState } from 'react';

const PAUSE_MS = 250;

/** Debounces a text: it follows `text` once the person pauses in typing. */
export function useSettled(text: string): string {
  const [settled, setSettled] = useState(text);
  useEffect(() => {
    const timer = setTimeout(setSettled, PAUSE_MS, text);
    return () => clearTimeout(timer);
  }, [text]);
  return settled;
}
