/** For work of which only the latest matters. */
export class Latest {
  #running = new AbortController();

  /** Ends the work before, and gives the signal for the next. */
  next(why?: Error): AbortSignal {
    this.#running.abort(why);
    this.#running = new AbortController();
    return this.#running.signal;
  }
}
