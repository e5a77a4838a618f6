import type { Message } from '#shared/model';
import { type Dialect, encodeGroup, type Target } from './dialect.ts';
import { toJson } from './json.ts';
import type { ModelRequest } from './types.ts';

/** What one attempt adds to the conversation. */
export interface Ending {
  correction: string | undefined;
  outputTokens: number | undefined;
}

/**
 * The bytes of one conversation's requests. A step writes only its new messages, over the few bytes that closed the
 * last request, so the history is neither serialised nor copied again. It serves one request at a time.
 */
export class Body {
  private bytes = Buffer.alloc(0);
  private length = 0;
  private listStart = 0;
  private madeFrom: unknown[] = [];
  private readonly written: Message[] = [];
  /** For each written message, where its group starts. A group is a message and the tool results after it. */
  private readonly starts: number[] = [];

  constructor(private readonly dialect: Dialect) {}

  /** The result is valid until the next call. */
  write(request: ModelRequest, target: Target, { correction, outputTokens }: Ending): Buffer {
    const { dialect, written, starts } = this;
    const { messages } = request;
    // A request for JSON promises that its last message is the document to be judged.
    const inSystem = correction && request.jsonSchema;
    this.writeSettings(inSystem ? { ...request, system: `${request.system}\n\n${correction}` } : request, target);
    this.keepCommonStart(messages);
    while (written.length < messages.length) {
      let end = written.length + 1;
      while (messages[end]?.role === 'tool') end++;
      const group = messages.slice(written.length, end);
      const start = this.length;
      this.appendItems(encodeGroup(group, dialect, target));
      for (const message of group) {
        written.push(message);
        starts.push(start);
      }
    }
    const conversationEnd = this.length;
    if (correction && !inSystem) this.appendItems([dialect.user({ text: correction, images: [] })]);
    this.append(outputTokens ? `],"${dialect.outputField}":${outputTokens}}` : ']}');
    const whole = this.bytes.subarray(0, this.length);
    this.length = conversationEnd;
    return whole;
  }

  private writeSettings(request: ModelRequest, target: Target): void {
    const madeFrom = [request.system, request.tools, request.jsonSchema, target];
    if (madeFrom.every((part, at) => part === this.madeFrom[at])) return;
    this.madeFrom = madeFrom;
    this.length = this.written.length = this.starts.length = 0;
    this.append(`${toJson(this.dialect.settings(request, target)).slice(0, -1)},"${this.dialect.listField}":[`);
    this.listStart = this.length;
    this.appendItems(this.dialect.system(request.system));
  }

  private keepCommonStart(messages: readonly Message[]): void {
    const { written, starts } = this;
    let kept = 0;
    while (kept < written.length && written[kept] === messages[kept]) kept++;
    while (kept > 0 && (written[kept]?.role === 'tool' || messages[kept]?.role === 'tool')) kept--;
    this.length = starts[kept] ?? this.length;
    written.length = starts.length = kept;
  }

  private appendItems(items: object[]): void {
    for (const item of items) this.append((this.length > this.listStart ? ',' : '') + toJson(item));
  }

  private append(text: string): void {
    const needed = this.length + Buffer.byteLength(text);
    if (needed > this.bytes.length) {
      const larger = Buffer.allocUnsafeSlow(Math.ceil(needed * 1.5));
      this.bytes.copy(larger, 0, 0, this.length);
      this.bytes = larger;
    }
    this.length += this.bytes.write(text, this.length);
  }
}
