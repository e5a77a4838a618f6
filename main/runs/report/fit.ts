const NOTE = '\n\nThe rest does not fit here. `nightjar report` has it all.\n';

/** Each line of a report, with the fence that is open after it. */
function* linesOf(markdown: string) {
  let [fence, isFolded] = ['', false];
  for (const line of markdown.split('\n')) {
    const wasFolded = isFolded;
    if (fence) fence = line === fence ? '' : fence;
    else if (/^<\/?details>$/.test(line)) isFolded = line === '<details>';
    else fence = /^(`{3,})text$/.exec(line)?.[1] ?? '';
    yield { line, fence, isAudit: isFolded || wasFolded };
  }
}

/** A report within a size. The audit trail goes first, and then the end. No block is left open. */
export function fitted(markdown: string, maxBytes: number): string {
  if (Buffer.byteLength(markdown) <= maxBytes) return markdown;
  const kept: string[] = [];
  let [bytes, open] = [0, ''];
  for (const { line, fence, isAudit } of linesOf(markdown)) {
    if (isAudit) continue;
    bytes += Buffer.byteLength(line) + 1;
    if (bytes + fence.length + NOTE.length + 1 > maxBytes) break;
    kept.push(line);
    open = fence;
  }
  return [...kept, open].join('\n').trimEnd() + NOTE;
}
