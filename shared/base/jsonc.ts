// The package's main entry is a UMD file whose requires a bundler cannot follow.
import {
  createScanner,
  getNodeValue,
  type Node,
  type ParseError,
  parseTree,
  printParseErrorCode,
} from 'jsonc-parser/lib/esm/main.js';

function refuseRepeats({ type, children = [] }: Node): void {
  const names = new Set<string>();
  for (const child of children) {
    const name = child.children?.[0]?.value;
    if (type === 'object' && names.has(name)) throw new Error(`${JSON.stringify(name)} is given twice`);
    names.add(name);
    refuseRepeats(child);
  }
}

/** Whether the first thing after any comments is an opening brace. */
export function opensObject(text: string): boolean {
  const scanner = createScanner(text, true);
  scanner.scan();
  return text[scanner.getTokenOffset()] === '{';
}

/** JSON as editors save it, with comments and trailing commas. An error quotes no value: one may be a token. */
export function parseJsonc(text: string): unknown {
  const errors: ParseError[] = [];
  const tree = parseTree(text, errors, { allowTrailingComma: true });
  const [fault] = errors;
  // Editors add a BOM, and web pages indent with spaces that do not break.
  if (fault && /[^\S \t\r\n]/.test(text)) return parseJsonc(text.replace(/[^\S \t\r\n]/g, ' '));
  if (fault || !tree) {
    const what = fault ? printParseErrorCode(fault.error).replace(/\B[A-Z]/g, ' $&') : 'no value';
    throw new Error(`${what.toLowerCase()} at line ${text.slice(0, fault?.offset).split('\n').length}`);
  }
  refuseRepeats(tree);
  return getNodeValue(tree);
}
