import { type HunkData, markEdits, parseDiff, tokenize } from 'react-diff-view';
import { refractor } from 'refractor';
import jsx from 'refractor/jsx';
import toml from 'refractor/toml';
import tsx from 'refractor/tsx';

for (const grammar of [jsx, toml, tsx]) refractor.register(grammar);
refractor.alias({ javascript: ['mjs', 'cjs'], typescript: ['mts', 'cts'], rust: ['rs'], c: ['h'], cpp: ['cc', 'hpp'] });

const BLOCK_LINES = 10;
const MAX_BLOCK_LINES = 12;
/** Highlighting a minified line could hold up the window. */
const MAX_HIGHLIGHTED_CHARS = 500;

/** A diff in pieces that are each quick to highlight and draw. Only a hunk's first piece has its heading. */
export function blocksOf(patch: string): HunkData[] {
  const blocks: HunkData[] = [];
  for (const hunk of parseDiff(patch, { nearbySequences: 'zip' }).flatMap((file) => file.hunks)) {
    let block: HunkData | undefined;
    for (const change of hunk.changes) {
      // A removed line stays with the one that replaces it, so that they can sit side by side.
      if (!block || block.changes.length >= (change.type === 'insert' ? MAX_BLOCK_LINES : BLOCK_LINES)) {
        block = { ...hunk, content: block ? '' : hunk.content, changes: [] };
        blocks.push(block);
      }
      block.changes.push(change);
    }
  }
  return blocks;
}

/** The tokens of each of a block's lines. */
export function tokensOf(block: HunkData, path: string, highlighted: boolean) {
  const plain = !highlighted || block.changes.some(({ content }) => content.length > MAX_HIGHLIGHTED_CHARS);
  // The tokeniser pads with every line before the block, so it is given the block as if it began the file.
  const real: Record<'old' | 'new', number[]> = { old: [], new: [] };
  const changes = block.changes.map((line) => {
    // The CR of a CRLF is harmless, so it is dropped. Any other is marked as a hidden character.
    const change = { ...line, content: line.content.replace(/\r$/, '') };
    if (change.type !== 'normal') {
      return { ...change, lineNumber: real[change.type === 'insert' ? 'new' : 'old'].push(change.lineNumber) };
    }
    return {
      ...change,
      oldLineNumber: real.old.push(change.oldLineNumber),
      newLineNumber: real.new.push(change.newLineNumber),
    };
  });
  const hunks = [{ ...block, changes }];
  const extension = path.slice(path.lastIndexOf('.') + 1).toLowerCase();
  const language = !plain && refractor.registered(extension) ? extension : 'plain';
  const tokens = tokenize(hunks, {
    highlight: true,
    language,
    refractor: { highlight: (code: string) => refractor.highlight(code, language).children },
    enhancers: plain ? [] : [markEdits(hunks, { type: 'line' })],
  });
  const placed = (side: 'old' | 'new') =>
    Object.assign([], Object.fromEntries(real[side].map((line, index) => [line - 1, tokens[side][index]])));
  return { old: placed('old'), new: placed('new') };
}
