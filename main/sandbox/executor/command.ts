import { spawn } from 'node:child_process';
import { closeSync, existsSync } from 'node:fs';
import { constants } from 'node:os';
import { StringDecoder } from 'node:string_decoder';
import { setTimeout as sleep } from 'node:timers/promises';
import { attempt } from '../../base/attempt.ts';
import type { Settings } from '../channel/protocol.ts';
import { Capture } from './capture.ts';
import { watchPipelines } from './pipeline.ts';
import { openPipe } from './pipes.ts';
import { PlainText } from './plain-text.ts';
import { COMMAND_VARIABLE, familyOf } from './processes.ts';

/** How long to wait for more output after the shell has exited while a child of it still holds the pipe. */
const LINGER_MS = 50;
const TERM_GRACE_MS = 1000;
const LIVE_EVERY_MS = 100;
const LIVE_BYTES = 8000;

/** Passes on output as it comes, but only the latest of it when it comes too fast to watch. */
function throttle(onOutput: (text: string) => void): (chunk: Buffer) => void {
  const decoder = new StringDecoder();
  const waiting = Buffer.allocUnsafe(LIVE_BYTES);
  let length = 0;
  const flush = () => {
    onOutput(decoder.write(waiting.subarray(0, length)));
    length = 0;
  };
  return (chunk) => {
    if (length === 0) setTimeout(flush, LIVE_EVERY_MS);
    const latest = chunk.subarray(-LIVE_BYTES);
    const kept = Math.min(length, LIVE_BYTES - latest.length);
    waiting.copyWithin(0, length - kept, length);
    length = kept + latest.copy(waiting, kept);
  };
}

const BASH = existsSync('/bin/bash') ? '/bin/bash' : 'bash';
let started = 0;

/** One run of bash, with no terminal and no input, in a session of its own. */
export class Command {
  readonly output: Capture;
  /** Resolves with the exit code, once the shell has exited and its output has been read. */
  readonly done: Promise<number>;
  /** Resolves when nothing that it started is left to write output. */
  readonly silent: Promise<void>;
  exitCode?: number;
  /** False once nobody will ask for more output. It is still read, so that the writer does not block. */
  wanted = true;
  private readonly id = String(++started);
  readonly pid?: number;
  /** Once it has exited 0: the note of a failure that a pipeline hid. */
  hiddenFailure?: string;

  constructor(
    args: string[],
    private readonly settings: Settings,
    onOutput?: (text: string) => void,
  ) {
    this.output = new Capture(settings.outputDir);
    const live = onOutput && throttle((text) => this.exitCode === undefined && onOutput(text));
    const plain = new PlainText();
    const onData = (raw: Buffer) => {
      if (!this.wanted) return;
      const chunk = plain.add(raw);
      if (chunk.length === 0) return;
      this.output.add(chunk);
      live?.(chunk);
    };
    const { writeEnd: pipe, look, ended } = openPipe(settings, onData);
    this.silent = ended;
    try {
      const pipelines = args.includes('pipefail') ? undefined : watchPipelines(args.at(-1) ?? '', settings);
      const env = { ...settings.env, ...pipelines?.env, [COMMAND_VARIABLE]: this.id };
      const child = spawn(BASH, args, { env, stdio: ['ignore', pipe, pipe], detached: true });
      this.pid = child.pid;
      this.done = new Promise((resolve, reject) => {
        child.on('error', (error) => reject(new Error(`bash could not start: ${error.message}`)));
        child.on('exit', (code, signal) => {
          const finish = () => {
            clearTimeout(linger);
            this.output.add(plain.end());
            this.exitCode = code ?? 128 + (signal ? constants.signals[signal] : 0);
            const note = pipelines?.note();
            if (code === 0) this.hiddenFailure ??= note;
            resolve(this.exitCode);
          };
          // Timers run before input is read, and setImmediate after.
          const linger = setTimeout(() => setImmediate(finish), LINGER_MS);
          this.silent.then(finish);
          if (process.platform === 'darwin') look();
        });
      });
    } finally {
      closeSync(pipe);
    }
  }

  /** Ends the shell and all that it started. */
  async end(): Promise<void> {
    const family = this.signal('SIGTERM');
    await Promise.race([this.silent, sleep(TERM_GRACE_MS)]);
    this.signal('SIGKILL', family);
    await this.done;
  }

  private signal(name: NodeJS.Signals, known: number[] = []): number[] {
    const { pid } = this;
    if (pid === undefined) return [];
    const family = this.settings.limits ? familyOf(pid, this.id, known) : [];
    for (const target of [-pid, ...family]) attempt(() => process.kill(target, name));
    return family;
  }
}
