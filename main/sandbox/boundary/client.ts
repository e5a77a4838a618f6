// The host's end of the conversation with an executor, whose every word may have been forged by a command.
import type { Duplex } from 'node:stream';
import { messageOf, NightjarError } from '#shared/base/errors';
import { MAX_RESULT_BYTES } from '#shared/base/text';
import type { Job } from '#shared/domain/boundary';
import type { LocalCall } from '#shared/domain/tools';
import type { Launched } from '../backends/types.ts';
import {
  type ExecutorMessage,
  type ExecutorResult,
  executorMessageSchema,
  type HostMessage,
  MAX_IMAGE_CHARS,
  type Probes,
  type Settings,
} from '../channel/protocol.ts';
import { timerMs } from '../channel/time-limit.ts';
import { Wire } from '../channel/wire.ts';
import type { LocalOptions } from '../types.ts';

/** How long the executor may take to start, or to answer past a call's own time limit. */
const PATIENCE_SECONDS = 30;
const CANCEL_SECONDS = 10;
const MAX_FRAME_BYTES = 1024 * 1024 + MAX_IMAGE_CHARS;

type Reply<Type> = Extract<ExecutorMessage, { type: Type }>;

interface Waiter {
  resolve(message: ExecutorMessage): void;
  reject(error: Error): void;
  onOutput?(text: string): void;
}

export class ExecutorClient {
  jobs: Job[] = [];
  /** Why it can no longer be used. */
  complaint?: string;
  private readonly wire: Wire<HostMessage>;
  /** By a call's id, or by the type of the reply. */
  private readonly waiters = new Map<number | string, Waiter>();
  private calls = 0;
  private killing?: Promise<void>;

  constructor(
    private readonly launched: Launched,
    onChannel: (port: number, channel: Duplex, accept: () => void) => void,
  ) {
    this.wire = new Wire(launched.output, launched.input, {
      side: 'host',
      maxFrameBytes: MAX_FRAME_BYTES,
      onMessage: (message) => this.receive(message),
      onChannel,
      onBroken: (error) => this.fail(`it broke the protocol: ${messageOf(error).slice(0, 200)}`),
    });
    // `ended` says why.
    launched.input.on('error', () => {});
    launched.output.on('error', () => {});
    launched.ended.then((complaint) => this.fail(complaint));
  }

  async probe(probes: Probes) {
    return (await this.ask<'findings'>('findings', { type: 'probe', probes }, 0)).findings;
  }

  /** Resolves with what went wrong, if anything. */
  async start(settings: Settings): Promise<string | undefined> {
    return (await this.ask<'started'>('started', { type: 'start', settings }, 0)).error;
  }

  async call(
    call: LocalCall,
    { signal, onOutput, isCheck = false }: LocalOptions,
    seconds: number,
  ): Promise<ExecutorResult> {
    const id = ++this.calls;
    let deadline: NodeJS.Timeout | undefined;
    const cancel = () => {
      this.wire.send({ type: 'cancel', id });
      deadline = this.failAfter(CANCEL_SECONDS);
    };
    signal.addEventListener('abort', cancel);
    try {
      const message = { type: 'call', id, call, isCheck, live: Boolean(onOutput) } as const;
      return (await this.ask<'result'>(id, message, seconds, onOutput)).outcome;
    } finally {
      signal.removeEventListener('abort', cancel);
      clearTimeout(deadline);
    }
  }

  connect(port: number, address?: string): Promise<Duplex> {
    return this.wire.connect(port, address);
  }

  /** Ends every process inside, and fails whatever is waiting. */
  fail(complaint: string): Promise<void> {
    if (this.killing) return this.killing;
    this.complaint = complaint;
    this.wire.close();
    this.jobs = this.jobs.map((job) => ({ ...job, running: false }));
    for (const waiter of this.waiters.values()) waiter.reject(this.error());
    this.killing = this.launched.kill();
    // Whoever stops the boundary hears of a failure here.
    this.killing.catch(() => {});
    return this.killing;
  }

  private error(): NightjarError {
    return new NightjarError('sandbox-error', `The sandbox's executor has stopped: ${this.complaint}`);
  }

  private failAfter(seconds: number): NodeJS.Timeout {
    return setTimeout(() => this.fail('it did not answer in time'), timerMs(seconds));
  }

  private async ask<Type>(key: number | string, message: HostMessage, seconds: number, onOutput?: Waiter['onOutput']) {
    if (this.complaint !== undefined) throw this.error();
    this.wire.send(message);
    const deadline = this.failAfter(seconds + PATIENCE_SECONDS);
    try {
      return (await new Promise<ExecutorMessage>((resolve, reject) =>
        this.waiters.set(key, { resolve, reject, onOutput }),
      )) as Reply<Type>;
    } finally {
      clearTimeout(deadline);
      this.waiters.delete(key);
    }
  }

  private receive(value: unknown): void {
    const message = executorMessageSchema.safeParse(value).data;
    if (!message) throw new Error('a message has the wrong form');
    if (message.type === 'jobs') {
      this.jobs = message.jobs;
      return;
    }
    const waiter = this.waiters.get('id' in message ? message.id : message.type);
    if (!waiter) throw new Error('a reply answers nothing');
    if (message.type === 'result' && Buffer.byteLength(message.outcome.text) > MAX_RESULT_BYTES) {
      throw new Error('a result is too long');
    }
    if (message.type === 'output') waiter.onOutput?.(message.text);
    else waiter.resolve(message);
  }
}
