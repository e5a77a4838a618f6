const TOKEN = /\s*("[^"\\]*(?:\\.[^"\\]*)*"|[{}[\],:]|-?\d[\d.eE+-]*|true|false|null)/y;

/** Reads JSON tokens from an opening brace until it is closed. `end` is where the search goes on. */
function readObject(text: string, start: number): { json?: string; end: number } {
  const tokens: string[] = [];
  let end = start;
  let depth = 0;
  do {
    TOKEN.lastIndex = end;
    const token = TOKEN.exec(text)?.[1];
    const last = tokens.at(-1) ?? '';
    // After a stray `{"` in prose, what looked like a string may end with the real object's opening.
    if (!token) return { end: last.startsWith('"') ? end - last.length : end };
    end = TOKEN.lastIndex;
    if (token === '{') depth++;
    if (token === '}') depth--;
    if (last === ',' && (token === '}' || token === ']')) tokens.pop();
    tokens.push(token);
  } while (depth > 0);
  return { json: tokens.join(' ').replace(/[\n\r\t]/g, (raw) => JSON.stringify(raw).slice(1, -1)), end };
}

/**
 * The outermost JSON objects in a model's reply, in order: bare, fenced or wrapped in prose. Trailing commas and raw
 * line breaks in strings are forgiven. An object that was cut short gives nothing, not even its parts. Linear time.
 */
export function jsonIn(text: string): unknown[] {
  const found: unknown[] = [];
  const opening = /\{\s*["}]/g;
  for (let match = opening.exec(text); match; match = opening.exec(text)) {
    const { json, end } = readObject(text, match.index);
    opening.lastIndex = end;
    try {
      if (json) found.push(JSON.parse(json));
    } catch {
      // Balanced braces that are not JSON are prose.
    }
  }
  return found;
}
