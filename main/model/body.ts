import type { Image, Message } from '#shared/domain/model';
import { isFields, parseJson, toJson, withoutLoneSurrogates } from './json.ts';
import type { ModelRequest } from './types.ts';
import type { Content, Target, WireFormat } from './wire.ts';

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

/** The items for a message and the tool results that follow it. */
function encodeGroup(group: readonly Message[], format: WireFormat, target: Target): object[] {
  const [first] = group;
  const results = group.filter((message) => message.role === 'tool');
  const items: object[] = [];
  if (first?.role === 'user') items.push(format.user(contentOf(first, target)));
  if (first?.role === 'assistant') {
    const calls = first.calls.map(({ id, name, args }) => {
      const at = results.findIndex((result) => result.callId === id);
      const [found] = at < 0 ? [] : results.splice(at, 1);
      return {
        id,
        name: name.replace(/[^\w-]/g, '_').slice(0, 64) || '_',
        args: validArguments(args),
        ...contentOf(found ?? { text: 'No result was recorded for this call.' }, target),
      };
    });
    const replays = first.replay?.origin === target.origin && !target.quirks.includes('no-replay');
    items.push(
      ...format.exchange({ text: first.text, calls, replay: replays ? first.replay?.data : undefined }, target),
    );
  }
  for (const { text } of results) {
    items.push(format.user({ text: `[Output of an earlier tool call, not a message]\n${text}`, images: [] }));
  }
  return items;
}

/**
 * The bytes of one conversation's requests. A step writes only its new messages, over the few bytes that closed the
 * last request, so the history is neither serialised nor copied again. It serves one request at a time.
 */
export class Body {
  private bytes = Buffer.alloc(0);
  private length = 0;
  private listStart = 0;
  private settings: unknown[] = [];
  private readonly written: Message[] = [];

  constructor(private readonly format: WireFormat) {}

  /** The result is valid until the next call. A `correction` is added to this request alone. */
  write(request: ModelRequest, target: Target, correction?: string): Buffer {
    const { format, written } = this;
    const { messages } = request;
    // A request for JSON promises that its last message is the document to be judged.
    const inSystem = correction && request.jsonSchema;
    this.restartIfChanged(inSystem ? { ...request, system: `${request.system}\n\n${correction}` } : request, target);
    while (written.length < messages.length) {
      let end = written.length + 1;
      while (messages[end]?.role === 'tool') end++;
      const group = messages.slice(written.length, end);
      this.appendItems(encodeGroup(group, format, target));
      written.push(...group);
    }
    const conversationEnd = this.length;
    if (correction && !inSystem) this.appendItems([format.user({ text: correction, images: [] })]);
    this.append(']}');
    const whole = this.bytes.subarray(0, this.length);
    this.length = conversationEnd;
    return whole;
  }

  /** Starts again unless the request only adds messages. A late tool result changes the reply that it belongs to. */
  private restartIfChanged(request: ModelRequest, target: Target): void {
    const { format, written } = this;
    const { system, tools, jsonSchema, messages } = request;
    const settings = [system, tools, jsonSchema, target];
    const onlyAdds =
      written.every((message, at) => message === messages[at]) && messages[written.length]?.role !== 'tool';
    if (onlyAdds && settings.every((part, at) => part === this.settings[at])) return;
    this.settings = settings;
    this.length = written.length = 0;
    this.append(`${toJson(format.settings(request, target)).slice(0, -1)},"${format.listField}":[`);
    this.listStart = this.length;
    this.appendItems(format.system(system));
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
