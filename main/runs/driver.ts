import { messageOf, NightjarError } from '#shared/errors';
import { Halt } from '#shared/halt';
import { HOST, type Human } from '#shared/source';
import { headAndTail } from '#shared/text';
import type { RunView } from '#shared/view';
import { changeGoal } from '../goal/change.ts';
import type { Bench } from '../goal/types.ts';
import { assembleBench } from './assemble.ts';
import { keepReserve } from './disk/reserve.ts';
import { holdFolder } from './folder-lock.ts';
import type { Host } from './host.ts';
import type { OpenRun } from './open-run.ts';
import { closeTurn } from './repair.ts';
import { watch } from './watchdog.ts';

const DETAIL_CHARS = 8000;

export type Work = (bench: Bench, onText: (delta: string) => void) => Promise<Halt>;

export interface Errand {
  work: Work;
  startAt?: number;
  /** For work other than the controller's, which takes no commands: the stop to log, however the work ends. */
  standing?(): Halt;
}

/** One stretch of a run, from a person setting it going to its stop being in the log. */
export class Driver {
  readonly #abort = new AbortController();
  readonly signal = this.#abort.signal;
  /** Never rejects. */
  readonly done: Promise<Halt>;
  #bench?: Bench;
  #doing = 'Waiting to start';
  #lastActivity: number;

  constructor(
    readonly host: Host,
    readonly run: OpenRun,
    human: Human,
    readonly errand: Errand,
  ) {
    run.journal.append('run/queued', human, { startAt: errand.startAt });
    this.#lastActivity = host.clock.now();
    this.done = this.#drive(errand)
      .catch((error) => this.#haltFor(error))
      .then((halt) => this.#finish(halt));
  }

  stop(halt: Halt): void {
    this.#abort.abort(halt);
  }

  async stopJob(id: string): Promise<void> {
    await this.#bench?.boundaries.stopJob(id);
  }

  live(): RunView['live'] {
    const lastActivity = Math.max(this.#lastActivity, this.run.journal.state.updatedAt);
    return { doing: this.#doing, lastActivity, jobs: this.#bench?.boundaries.jobs() ?? [] };
  }

  async #drive({ work, startAt = 0 }: Errand): Promise<Halt> {
    const { host, run, signal } = this;
    const { runId } = run.paths;
    const stream = (kind: 'text' | 'output') => (delta: string) => {
      this.#lastActivity = host.clock.now();
      host.emit({ runId, kind, delta });
    };
    const onDoing = (doing: string) => {
      this.#doing = doing;
      host.emit({ runId, kind: 'doing', doing });
    };

    await host.clock.sleepUntil(startAt, signal);
    const releaseFolder = await holdFolder(host, run.journal.state, signal, onDoing);
    const working = host.queue.run(signal, async () => {
      run.journal.append('run/started', HOST, { pid: process.pid });
      keepReserve(host.dataDir);
      const bench = await assembleBench(host, run, signal, { onDoing, onOutput: stream('output') });
      this.#bench = bench;
      const unwatch = await watch(run, bench.boundaries, (why) => this.stop(this.#haltFor(why)));
      try {
        signal.throwIfAborted();
        return await work(bench, stream('text'));
      } finally {
        await unwatch();
        await bench.boundaries.stopWorker();
      }
    });
    return working.finally(releaseFolder);
  }

  /** Every failure ends in a named stop. */
  #haltFor(error: unknown): Halt {
    const code = error instanceof NightjarError ? error.code : undefined;
    if (this.signal.aborted && code !== 'log-error') return this.signal.reason as Halt;
    if (error instanceof Halt) return error;
    if (code === 'sandbox-error' || code === 'log-error') return new Halt(code, messageOf(error));
    if (/ENOSPC|No space left/.test(messageOf(error))) return new Halt('low-disk', messageOf(error));
    if (this.run.journal.state.baselineAt === undefined) return new Halt('setup-error', messageOf(error));
    return new Halt('interrupted', `Nightjar could not go on: ${messageOf(error)}`);
  }

  #finish(halt: Halt): Halt {
    const { journal } = this.run;
    this.stop(halt);
    try {
      closeTurn(journal);
      if (this.run.armed() && halt.stop !== 'interrupted') changeGoal(journal, HOST, 'pause');
      const { stop, message } = this.errand.standing?.() ?? halt;
      journal.append('run/stopped', HOST, { stop, detail: headAndTail(message, DETAIL_CHARS) });
      return halt;
    } catch (error) {
      return new Halt('log-error', messageOf(error));
    }
  }
}
