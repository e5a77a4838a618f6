import { appendFileSync, closeSync, fdatasyncSync, openSync, truncateSync } from 'node:fs';
import type { Clock } from '#shared/base/clock';
import { codeOf, messageOf, NightjarError } from '#shared/base/errors';
import type { EventData, EventType, RunEvent } from '#shared/log/events';
import type { Stamp } from '#shared/log/source';
import type { RunState } from '#shared/log/state';
import { type Logged, type LogKind, RUN_LOG } from './kind.ts';
import { encodeLine, MAX_LINE_BYTES } from './line.ts';
import type { Position } from './read.ts';

/** The one writer of a log. Whoever makes it holds the log's lock. */
export class LogWriter<State extends { seq: number }, Event extends Logged> {
  readonly #fd: number;
  readonly #listeners = new Set<(event: Event) => void>();
  #broken?: NightjarError;
  #closed = false;

  /** `onDiskFull` may free some space. The write is then tried once more. */
  constructor(
    readonly kind: LogKind<State, Event>,
    readonly file: string,
    public position: Position<State>,
    readonly clock: Clock,
    readonly onDiskFull?: () => void,
  ) {
    this.#fd = openSync(file, 'a', 0o600);
  }

  get state(): State {
    if (!this.position.state) throw new Error(`The ${this.kind.name} has not been created.`);
    return this.position.state;
  }

  /** Whether the file holds just what `position` says. */
  get sound(): boolean {
    return !this.#broken;
  }

  /** Returns when the event is on disk. If it throws, what the event announces must not happen. */
  protected commit(type: Event['type'], source: Stamp, data: unknown): Event {
    if (this.#broken || this.#closed) throw this.#broken ?? new NightjarError('log-error', 'The log is closed.');
    const { state, bytes, hash: previous } = this.position;
    const unhashed = { seq: (state?.seq ?? 0) + 1, time: new Date(this.clock.now()).toISOString(), type, source, data };
    const { line, hash } = encodeLine(previous, unhashed);
    const event = { ...unhashed, hash } as Event;

    const fault = this.kind.faultOf(state, event);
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

    this.position = { state: this.kind.fold(state, event), bytes: bytes + length, hash };
    for (const listener of this.#listeners) listener(event);
    return event;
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
  subscribe(listener: (event: Event) => void): () => void {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  }

  close(): void {
    this.#closed = true;
    closeSync(this.#fd);
  }
}

/** The writer of a run's log. */
export class Journal extends LogWriter<RunState, RunEvent> {
  constructor(file: string, position: Position, clock: Clock, onDiskFull?: () => void) {
    super(RUN_LOG, file, position, clock, onDiskFull);
  }

  append<T extends EventType>(type: T, source: Stamp, data: EventData<T>): RunEvent<T> {
    return this.commit(type, source, data) as RunEvent<T>;
  }
}
