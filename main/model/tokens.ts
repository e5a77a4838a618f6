import type { Message } from '#shared/domain/model';
import type { ModelRequest } from './types.ts';

const [LOWER, DIGIT, SPACE, MARK] = [0, 2, 3, 4];
const KIND_OF_ASCII = Uint8Array.from({ length: 128 }, (_, code) => {
  const kind = [/[a-z]/, /[A-Z]/, /\d/, /[ \t]/].findIndex((pattern) => pattern.test(String.fromCharCode(code)));
  return kind < 0 ? MARK : kind;
});

/**
 * Hundredths of a token for a character (column) after another (row). Tokenisers split where the kind changes, which
 * is what makes base64 and hashes three times as dear as prose.
 */
const COST = [
  [6, 150, 130, 5, 70],
  [25, 35, 130, 5, 70],
  [110, 110, 35, 5, 100],
  [90, 95, 190, 5, 90],
  [55, 70, 100, 40, 25],
].flat();
const [REPEAT_COST, ALPHABET_COST, IDEOGRAPH_COST] = [6, 40, 100];
const FIRST_BEYOND_ALPHABETS = 0x1100;
const CHARACTERS_A_TOKEN = 4;
const FRAME_TOKENS = 4;
const IMAGE_TOKENS = 1500;

/** Two guesses, by kind of character and by length, of which `most` is the higher. */
interface Size {
  fewest: number;
  most: number;
}

function measure(text: string): Size {
  let cost = 0;
  let lastKind = SPACE;
  let lastCode = -1;
  for (let at = 0; at < text.length; at++) {
    const code = text.charCodeAt(at);
    const kind = KIND_OF_ASCII[code < 128 ? code : 97] ?? LOWER;
    if (code >= 128) cost += code < FIRST_BEYOND_ALPHABETS ? ALPHABET_COST : IDEOGRAPH_COST;
    else if (code === lastCode && kind !== DIGIT) cost += REPEAT_COST;
    else cost += COST[lastKind * 5 + kind] ?? 0;
    lastKind = kind;
    lastCode = code;
  }
  const guesses = [Math.ceil(cost / 100), Math.ceil(text.length / CHARACTERS_A_TOKEN)];
  return { fewest: Math.min(...guesses), most: Math.max(...guesses) };
}

function measureMessage(message: Message): Size {
  const calls = message.role === 'assistant' ? message.calls : [];
  const size = measure(message.text + calls.map((call) => ` ${call.name} ${call.args}`).join(''));
  size.most += FRAME_TOKENS * (1 + calls.length);
  // Images and replayed reasoning stay out of `fewest`, since an endpoint may rightly not count them.
  if (message.role !== 'assistant') size.most += IMAGE_TOKENS * (message.images?.length ?? 0);
  if (message.role === 'assistant' && message.replay) {
    size.most += Math.ceil(JSON.stringify(message.replay).length / CHARACTERS_A_TOKEN);
  }
  return size;
}

const sizes = new WeakMap<object, Size>();

function sizeOf<T extends object>(value: T, compute: (value: T) => Size): Size {
  let size = sizes.get(value);
  if (!size) {
    size = compute(value);
    sizes.set(value, size);
  }
  return size;
}

/** Errs on the high side, so that compaction comes in time. */
export const estimateTokens = (message: Message | string): number =>
  (typeof message === 'string' ? measure(message) : sizeOf(message, measureMessage)).most;

export function estimateRequest({ system, tools, messages }: ModelRequest): Size {
  const total = measure(system);
  const add = ({ fewest, most }: Size) => {
    total.fewest += fewest;
    total.most += most;
  };
  if (tools) add(sizeOf(tools, (specs) => measure(JSON.stringify(specs))));
  for (const message of messages) add(sizeOf(message, measureMessage));
  return total;
}
