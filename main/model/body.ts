import { createHash } from 'node:crypto';
import type { Image, Message } from '#shared/domain/model';
import { fieldsOf, isFields, parseJson, toJson, withoutLoneSurrogates } from './json.ts';
import { toolsFor } from './refused-tools.ts';
import type { ModelRequest } from './types.ts';
import type { Content, Draft, Target, WireFormat } from './wire.ts';

export const hashOf = (text: string): string => createHash('sha256').update(text).digest('hex').slice(0, 32);

/** Nine letters and digits is the one form of a call's id that every endpoint takes. */
export const plainId = (id: string): string => hashOf(id).slice(0, 9);

export const dataUrl = (image: Image): string => `data:${image.mediaType};base64,${image.base64}`;

/** Several endpoints refuse a message with no content. */
export const orPlaceholder = (text: string): string => (text.trim() ? text : '(empty)');

/** Servers parse the arguments of past calls, and refuse the whole request if one is not an object. */
function validArguments(args: string): string {
  if (isFields(parseJson(args))) return withoutLoneSurrogates(args);
  return args.trim() ? JSON.stringify({ invalid_json: args.toWellFormed() }) : '{}';
}

function contentOf({ text, images = [] }: { text: string; images?: Image[] }, target: Target): Content {
  const takesNone = target.quirks.includes('no-images');
  if (!images.some((image) => takesNone || target.unreadable.has(image))) return { text: orPlaceholder(text), images };
  const why = takesNone ? 'this model does not accept images' : 'the endpoint could not read one';
  return { text: `${text}\n[An image is left out: ${why}.]`, images: [] };
}

/** The items for a message and the tool results that follow it. Only replay data of this `origin` goes with them. */
function encodeGroup(group: readonly Message[], format: WireFormat, target: Target, origin: string): object[] {
  const [first] = group;
  const results = group.filter((message) => message.role === 'tool');
  const items: object[] = [];
  if (first?.role === 'user') items.push(format.user(contentOf(first, target)));
  if (first?.role === 'assistant') {
    const calls = first.calls.map(({ id, name, args }) => {
      const at = results.findIndex((result) => result.callId === id);
      const [found] = at < 0 ? [] : results.splice(at, 1);
      return {
        id: target.quirks.includes('needs-plain-ids') ? plainId(id) : id,
        name: name.replace(/[^\w-]/g, '_').slice(0, 64) || '_',
        args: validArguments(args),
        ...contentOf(found ?? { text: 'No result was recorded for this call.' }, target),
      };
    });
    const replays = first.replay?.origin === origin && !target.quirks.includes('no-replay');
    items.push(
      ...format.exchange({ text: first.text, calls, replay: replays ? first.replay?.data : undefined }, target),
    );
  }
  for (const { text } of results) {
    items.push(format.user({ text: `[Output of an earlier tool call, not a message]\n${text}`, images: [] }));
  }
  return items;
}

/** Where the bytes stand after some messages. */
interface Position {
  messages: number;
  bytes: number;
  /** What replay data must be marked with to follow here. */
  origin: string;
  /** A user's message here would not follow a reply. */
  owesReply: boolean;
  isMarked?: boolean;
}

/**
 * The bytes of one conversation's requests. A request is written from where it first differs from the one before, so
 * a step neither serialises nor copies the history again. It serves one request at a time.
 */
export class Body {
  /** What to mark the replay data of the latest request's reply with. */
  origin = '';
  private bytes = Buffer.alloc(0);
  private length = 0;
  private listStart = 0;
  private settings: unknown[] = [];
  private readonly written: Message[] = [];
  /** After the settings, and after each message with its tool results. */
  private positions: Position[] = [];

  constructor(private readonly format: WireFormat) {}

  /** The result is valid until the next call. A `correction` and a `paused` reply are added to this request alone. */
  write(request: ModelRequest, target: Target, correction?: string, paused?: Draft): Buffer {
    const { format, written } = this;
    const { messages } = request;
    // A request for JSON promises that its last message is the document to be judged.
    const inSystem = correction && request.jsonSchema;
    this.restartIfChanged(inSystem ? { ...request, system: `${request.system}\n\n${correction}` } : request, target);
    const changed = written.findIndex((message, at) => message !== messages[at]);
    // A request without tools is asked once, so writing it to the cache would only cost more.
    const caches = format.marked && request.tools?.length && !target.quirks.includes('no-cache-control');
    const marks = caches ? this.marksFor(messages, changed) : [];
    let position = this.rewind(messages, Math.min(changed < 0 ? written.length : changed, ...marks));
    while (written.length < messages.length) {
      const start = written.length;
      do written.push(messages[written.length] as Message);
      while (messages[written.length]?.role === 'tool');
      const items = encodeGroup(written.slice(start), format, target, position.origin);
      const isMarked = marks.some((at) => at >= start && at < written.length);
      position = this.appendItems(position, items, target, isMarked);
      this.positions.push(position);
    }
    if (correction && !inSystem) {
      position = this.appendItems(position, [format.user({ text: correction, images: [] })], target);
    }
    if (paused)
      this.appendItems(position, format.exchange({ replay: undefined, ...paused, calls: [] }, target), target);
    this.append(']}');
    this.origin = position.origin;
    return this.bytes.subarray(0, this.length);
  }

  /**
   * The messages to mark for the cache, which is searched only near a mark: the last that an earlier request shares, and
   * the last of all. After a trim also the last that was trimmed, since the next trim will share all up to there.
   */
  private marksFor(messages: readonly Message[], changed: number): number[] {
    const shared = changed < 0 ? messages.findLastIndex(({ role }) => role === 'assistant') : changed;
    const trimmed = changed < 0 ? -1 : this.written.findLastIndex((message, at) => message !== messages[at]);
    let start = shared;
    while (messages[start]?.role === 'tool') start--;
    return [start - 1, trimmed, messages.length - 1].filter((at) => at >= 0);
  }

  /** Takes back all from this message on, and from any old mark. A late tool result changes the reply that it belongs to. */
  private rewind(messages: readonly Message[], from: number): Position {
    const { positions } = this;
    const stale = positions.findIndex(
      ({ messages: count, isMarked }) => isMarked || count > from || (count > 0 && messages[count]?.role === 'tool'),
    );
    if (stale >= 0) positions.length = stale;
    const position = positions.at(-1) as Position;
    this.written.length = position.messages;
    this.length = position.bytes;
    return position;
  }

  private restartIfChanged(request: ModelRequest, target: Target): void {
    const { format } = this;
    const { system, jsonSchema } = request;
    const settings = [system, request.tools, jsonSchema, target];
    if (settings.every((part, at) => part === this.settings[at])) return;
    this.settings = settings;
    this.length = this.written.length = 0;
    const tools = toolsFor(request, target);
    this.append(`${toJson(format.settings({ ...request, tools }, target)).slice(0, -1)},"${format.listField}":[`);
    this.listStart = this.length;
    for (const item of format.system(system)) this.appendItem(toJson(item));
    const origin = format.bindsReplay?.(target.endpoint)
      ? `${target.origin} ${hashOf(toJson([system, tools]))}`
      : target.origin;
    this.positions = [{ messages: 0, bytes: this.length, origin, owesReply: false }];
  }

  private appendItems(from: Position, items: object[], target: Target, isMarked = false): Position {
    const { format } = this;
    let { origin, owesReply } = from;
    for (const item of items.map(fieldsOf)) {
      const needsReply = owesReply && item.role === 'user' && target.quirks.includes('needs-alternation');
      const filler = needsReply ? format.exchange({ text: 'Noted.', calls: [], replay: undefined }, target) : [];
      for (const each of [...filler, item]) {
        const json = toJson(each);
        if (format.bindsReplay?.(target.endpoint)) origin = `${target.origin} ${hashOf(origin + json)}`;
        this.appendItem(isMarked && each === items.at(-1) ? toJson(format.marked?.(item)) : json);
      }
      owesReply = item.role !== 'assistant';
    }
    return { messages: this.written.length, bytes: this.length, origin, owesReply, isMarked };
  }

  private appendItem(json: string): void {
    this.append(this.length > this.listStart ? `,${json}` : json);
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
