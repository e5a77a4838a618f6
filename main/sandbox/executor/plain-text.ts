// Commands believe in a colour terminal, as they do in the person's. What they draw on it is of no use to a model.

const ESCAPE = 0x1b;
/** Colours and cursor moves; titles and links; the choice of a character set. */
// biome-ignore lint/suspicious/noControlCharactersInRegex: they are what is looked for
const SEQUENCE = /\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\)|\([0B]|[78=>])/g;
// biome-ignore lint/suspicious/noControlCharactersInRegex: they are what is looked for
const UNFINISHED = /\x1b(?:\[[0-?]{0,64}|\][^\x07\x1b\n]{0,2048}\x1b?|\()?$/;

/** Takes terminal codes out of a stream, in which one may be split between two chunks. */
export class PlainText {
  private held = '';

  add(chunk: Buffer): Buffer {
    if (!this.held && !chunk.includes(ESCAPE)) return chunk;
    const text = (this.held + chunk.toString('latin1')).replace(SEQUENCE, '');
    this.held = UNFINISHED.exec(text)?.[0] ?? '';
    return Buffer.from(text.slice(0, text.length - this.held.length), 'latin1');
  }

  /** What seemed to begin a code, and was the last of the stream. */
  end(): Buffer {
    const rest = Buffer.from(this.held, 'latin1');
    this.held = '';
    return rest;
  }
}
