/** Time, as a value, so that a test can live through a night in a moment. */
export interface Clock {
  now(): number;
  /** Resolves at that wall-clock time, or as soon as the signal aborts. It never rejects. */
  sleepUntil(time: number, signal: AbortSignal): Promise<void>;
}

/** Timers stand still while the machine sleeps, so a long wait looks at the wall clock this often. */
const LOOK_EVERY_MS = 5000;

export const systemClock: Clock = {
  now: () => Date.now(),
  async sleepUntil(time, signal) {
    while (!signal.aborted && Date.now() < time) {
      await new Promise<void>((resolve) => {
        const wake = () => {
          clearTimeout(timer);
          signal.removeEventListener('abort', wake);
          resolve();
        };
        const timer = setTimeout(wake, Math.min(time - Date.now(), LOOK_EVERY_MS));
        signal.addEventListener('abort', wake);
      });
    }
  },
};
