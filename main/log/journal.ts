import { appendFileSync, closeSync, fdatasyncSync, openSync, truncateSync } from 'node:fs';
import type { Clock } from '#shared/base/clock';
import { codeOf, messageOf, NightjarError } from '#shared/base/errors';
import type { EventData, EventType, RunEvent } from '#shared/log/events';
import { fold } from '#shared/log/fold';
import { faultOf } from '#shared/log/replay';
import type { Stamp } from '#shared/log/source';
import type { RunState } from '#shared/log/state';
import { encodeLine, MAX_LINE_BYTES } from './line.ts';
import type { Position } from './read.ts';

/** The one writer of a log. Whoever makes it holds the run's lock. */
export class Journal {
  readonly #fd: number;
  readonly #listeners = new Set<(event: RunEvent) => void>();
  #broken?: NightjarError;
  #closed = false;

  /** `onDiskFull` may free some space. The write is then tried once more. */
  constructor(
    readonly file: string,
    public position: Position,
    readonly clock: Clock,
    readonly onDiskFull?: () => void,
  ) {
    this.#fd = openSync(file, 'a', 0o600);
  }

  get state(): RunState {
    if (!this.position.state) throw new Error('The run has not been created.');
    return this.position.state;
  }

  /** Whether the file holds just what `position` says. */
  get sound(): boolean {
    return !this.#broken;
  }

  /** Returns when the event is on disk. If it throws, what the event announces must not happen. */
  append<T extends EventType>(type: T, source: Stamp, data: EventData<T>): RunEvent<T> {
    if (this.#broken || this.#closed) throw this.#broken ?? new NightjarError('log-error', 'The log is closed.');
    const { state, bytes, hash: previous } = this.position;
    const unhashed = { seq: (state?.seq ?? 0) + 1, time: new Date(this.clock.now()).toISOString(), type, source, data };
    const { line, hash } = encodeLine(previous, unhashed);
    const event = { ...unhashed, hash } as RunEvent;

    const fault = faultOf(state, event);
    if (fault) throw new NightjarError('illegal', `Refused: ${fault}.`);
    const length = Buffer.byteLength(line);
    if (length > MAX_LINE_BYTES) throw new NightjarError('log-error', `A ${type} event is too large for the log.`);
    try {
      this.#write(line);
      fdatasyncSync(this.#fd);
    } catch (error) {
      // Part of the line may be on disk, so nothing can follow it until the log is opened and repaired.
      this.#broken = new NightjarError('log-error', `The log could not be written: ${messageOf(error)}`);
      throw this.#broken;
    }

    this.position = { state: fold(state, event), bytes: bytes + length, hash };
    for (const listener of this.#listeners) listener(event);
    return event as RunEvent<T>;
  }

  #write(line: string): void {
    try {
      appendFileSync(this.#fd, line);
    } catch (error) {
      if (codeOf(error) !== 'ENOSPC' || !this.onDiskFull) throw error;
      this.onDiskFull();
      truncateSync(this.file, this.position.bytes);
      appendFileSync(this.#fd, line);
    }
  }

  /** The listener must not append: the others would get the events out of order. */
  subscribe(listener: (event: RunEvent) => void): () => void {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  }

  close(): void {
    this.#closed = true;
    closeSync(this.#fd);
  }
}
