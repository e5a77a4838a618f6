import { appendFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { attempt } from '../../base/attempt.ts';

/** For the model: all of an output up to this size, and otherwise its two ends. */
const WHOLE_BYTES = 60_000;
const SHOWN_HEAD_BYTES = 10_000;
const SHOWN_TAIL_BYTES = 20_000;
/** On disk: the two ends of each of the latest long outputs. */
const SAVED_HEAD_BYTES = 8 * 1024 * 1024;
const SAVED_TAIL_BYTES = 1024 * 1024;
const SAVED_FILES = 16;

const saved: string[] = [];
let filesMade = 0;

/** Holds a command's output in bounded memory. */
export class Capture {
  private total = 0;
  private head: Buffer[] = [];
  /** Exists once the output is too long to show whole. `tail` is a ring. */
  private long?: { file: string; tail: Buffer };

  constructor(private readonly outputDir: string) {}

  /** Keeps no reference to the chunk, whose memory is used again. */
  add(chunk: Buffer): void {
    if (!this.long && this.total + chunk.length > WHOLE_BYTES) this.overflow();
    if (this.total < WHOLE_BYTES) this.head.push(Buffer.from(chunk));
    this.record(chunk);
  }

  /** What has come since the last time. */
  take(): string {
    const { long, total } = this;
    const head = Buffer.concat(this.head);
    this.total = 0;
    this.head = [];
    this.long = undefined;
    if (!long) return head.toString();

    const cut = total % SAVED_TAIL_BYTES;
    const tail = Buffer.concat([long.tail.subarray(cut, total), long.tail.subarray(0, cut)]);
    const unsaved = total - SAVED_HEAD_BYTES;
    if (unsaved > tail.length) this.save(long.file, `\n[… ${unsaved - tail.length} bytes not kept …]\n`);
    if (unsaved > 0) this.save(long.file, tail.subarray(-unsaved));
    const kept = unsaved > tail.length ? 'The first 8 MiB and the last 1 MiB are' : 'All of it is';
    const notice = `\n[… ${total - SHOWN_HEAD_BYTES - SHOWN_TAIL_BYTES} bytes left out. ${kept} in ${long.file} …]\n`;
    return head.toString('utf8', 0, SHOWN_HEAD_BYTES) + notice + tail.subarray(-SHOWN_TAIL_BYTES).toString();
  }

  private overflow(): void {
    const file = join(this.outputDir, `${++filesMade}.log`);
    for (const old of saved.splice(0, saved.push(file) - SAVED_FILES)) attempt(() => rmSync(old));
    this.long = { file, tail: Buffer.allocUnsafe(SAVED_TAIL_BYTES) };
    this.total = 0;
    this.record(Buffer.concat(this.head));
  }

  private record(chunk: Buffer): void {
    if (this.long) {
      const copied = chunk.copy(this.long.tail, this.total % SAVED_TAIL_BYTES);
      chunk.copy(this.long.tail, 0, copied);
      if (this.total < SAVED_HEAD_BYTES) this.save(this.long.file, chunk.subarray(0, SAVED_HEAD_BYTES - this.total));
    }
    this.total += chunk.length;
  }

  /** A full disk loses the file, and not the result. */
  private save(file: string, data: Buffer | string): void {
    if (saved.includes(file)) attempt(() => appendFileSync(file, data));
  }
}
