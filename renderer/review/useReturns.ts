import { useEffect, useState } from 'react';

/** Counts the times that the person has come back to the window, in between which they may have changed their folder. */
export function useReturns(): number {
  const [returns, setReturns] = useState(0);
  useEffect(() => {
    const count = () => setReturns((before) => before + 1);
    window.addEventListener('focus', count);
    return () => window.removeEventListener('focus', count);
  }, []);
  return returns;
}
