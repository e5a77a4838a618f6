// Reads a list of goals as people write one.
import { fromMarkdown } from 'mdast-util-from-markdown';

type Root = ReturnType<typeof fromMarkdown>;
type Node = Root['children'][number];

export interface WrittenItem {
  objective: string;
  checks: string[];
}

interface Line {
  text: string;
  /** In a block of code, where nothing is a check and nothing is wrapped. */
  code?: Extract<Node, { type: 'code' }>;
  /** It goes on with the paragraph of the line before. */
  isWrapped?: boolean;
}

const FRONT_MATTER = /^(---|\+\+\+)[ \t]*\n(?=[\w#"' -]+[:=])(?!-\s)(?:.*\n)*?(?:\1|\.\.\.)[ \t]*(?:\n|$)/;
const COLOUR_CODE = /[^\P{Cc}\s]\[[\d;]*m/gu;
const BULLET = /^\s*(?:[-*+]|\d+[.)])(?:\s+|$)/;
const BOX = /^\[([ xX✓✔]?)\](?:\s+|$)/;
const CHECK = /^(`?)(?:check:|[*_]{1,2}check(?::[*_]{1,2}|[*_]{1,2}:))\s*(.*)$/i;

const indentOf = (text: string) => /^[ \t]*/.exec(text)?.[0].replaceAll('\t', '    ').length ?? 0;
const bare = (text: string) => text.replace(BULLET, '').trim().replace(BOX, '');
const rangeOf = ({ position }: Node) => [(position?.start.line ?? 1) - 1, position?.end.line ?? 0] as const;

const startsWithCheck = (node: Node, lines: Line[]) => checkIn(lines[rangeOf(node)[0]]?.text ?? '') !== undefined;

function dedented(texts: string[]): string[] {
  const margins = texts.filter((text) => text.trim()).map((text) => text.search(/\S/));
  const margin = margins.reduce((a, b) => Math.min(a, b), Number.POSITIVE_INFINITY);
  return texts.map((text) => text.slice(margin));
}

/** The command that a line names, which is empty if a block of code is to follow. */
function checkIn(text: string): string | undefined {
  const [, tick, rest] = CHECK.exec(bare(text)) ?? [];
  if (rest === undefined) return undefined;
  // The backticks may be around the word, the command or both.
  const command = tick ? rest.replace(rest.startsWith('`') ? /^`/ : /`$/, '').trim() : rest;
  return (/^(`+)((?:(?!\1).)+)\1(?:\.?$|\s+[(–—-])/.exec(command)?.[2] ?? command).trim();
}

function mark(nodes: Node[], lines: Line[]): void {
  for (const node of nodes) {
    const [from, to] = rangeOf(node);
    if (node.type === 'code') for (const line of lines.slice(from, to)) line.code = node;
    else if (node.type === 'paragraph') for (const line of lines.slice(from + 1, to)) line.isWrapped = true;
    else if ('children' in node) mark(node.children, lines);
  }
}

/** Prose between lists is no item. Markdown takes a bullet that is indented too little for a new item, and people do not. */
function bulleted(root: Root, lines: Line[]): Line[][] {
  const groups: Line[][] = [];
  let open: Line[] | undefined;
  for (const node of root.children.flatMap((each): Node[] => (each.type === 'list' ? each.children : [each]))) {
    const own = lines.slice(...rangeOf(node));
    const isIndented = indentOf(own[0]?.text ?? '') >= indentOf(open?.[0]?.text ?? '') + 2;
    if (open && node.type === 'listItem' && isIndented) open.push(...own);
    else if (
      open &&
      (node.type === 'code' || (node.type === 'paragraph' && (isIndented || startsWithCheck(node, lines))))
    )
      open.push({ text: '' }, ...own);
    else {
      open = node.type === 'listItem' ? own : undefined;
      if (open) groups.push(open);
    }
  }
  return groups;
}

/** Each line is an item, unless it is indented, code or a check. */
function plain(root: Root, lines: Line[]): Line[][] {
  const groups: Line[][] = [];
  const text = root.children.filter(({ type }) => ['paragraph', 'code', 'list'].includes(type));
  for (const line of text.flatMap((node) => lines.slice(...rangeOf(node)))) {
    if (line.code || indentOf(line.text) >= 2 || checkIn(line.text) !== undefined) groups.at(-1)?.push(line);
    else groups.push([line]);
  }
  return groups;
}

/** Bullets that only give details of the plain line above them do not count. A line that ends in a colon is a title. */
const hasBullets = ({ children }: Root, lines: Line[]): boolean =>
  children.some((node, at) => {
    const above = children[at - 1];
    if (node.type !== 'list' || above?.type !== 'paragraph') return node.type === 'list';
    const isTitled = /:[*_\s]*$/.test(lines[rangeOf(above)[1] - 1]?.text ?? '');
    return isTitled || (indentOf(lines[rangeOf(node)[0]]?.text ?? '') < 2 && !startsWithCheck(node, lines));
  });

function unwrapped(lines: Line[]): Line[] {
  const joined: Line[] = [];
  for (const line of lines) {
    const last = joined.at(-1);
    const isOwnLine = !line.isWrapped || BULLET.test(line.text) || checkIn(line.text) !== undefined;
    // A check ends with its line, unless it has a bullet of its own.
    const isClosed = last && joined.length > 1 && checkIn(last.text) !== undefined && !BULLET.test(last.text);
    if (!last || isOwnLine || isClosed) joined.push({ ...line });
    else last.text = `${last.text.trimEnd()} ${line.text.trim()}`;
  }
  return joined;
}

function itemOf(lines: Line[]): WrittenItem[] {
  const [first, ...rest] = unwrapped(lines);
  if (!first || BOX.exec(first.text.replace(BULLET, '').trim())?.[1]?.trim()) return [];
  const checks: string[] = [];
  const details: string[] = [];
  let commands: Line['code'];
  for (const [at, line] of rest.entries()) {
    const check = line.code ? undefined : checkIn(line.text);
    if (check === '') commands = rest.slice(at + 1).find(({ text }) => text.trim())?.code;
    const command = check || (check === '' && commands?.value.trim());
    if (command) checks.push(command);
    else if (!line.code || line.code !== commands) details.push(line.text.trimEnd());
  }
  const objective = [bare(first.text), dedented(details).join('\n').replace(/^\n+/, '')].join('\n\n').trim();
  return objective ? [{ objective, checks: [...new Set(checks)] }] : [];
}

/** Markdown that `parseList` reads back. */
export function listText(items: WrittenItem[]): string {
  const fenced = (command: string) =>
    /^[^`\n]+$/.test(command) ? ` \`${command}\`` : `\n  ~~~~\n${command.replace(/^/gm, '  ')}\n  ~~~~`;
  const entry = ({ objective, checks }: WrittenItem) =>
    [objective, ...checks.map((check) => `- check:${fenced(check)}`)].join('\n');
  return items.map((item) => `- [ ] ${entry(item).replace(/\n(?!\n)/g, '\n  ')}\n`).join('');
}

/** The items that are not ticked. */
export function parseList(written: string): WrittenItem[] {
  const text = written
    .replace(/^\uFEFF/, '')
    .replace(COLOUR_CODE, '')
    .replace(/\r\n?/g, '\n')
    // Text that is copied from a web page has these for spaces.
    .replaceAll('\u00a0', ' ')
    .replace(/^\s*\n/, '')
    .replace(FRONT_MATTER, '')
    .replace(
      /^([ \t]*)(?:[•◦▪‣]\s?|([-*+]|\d+[.)])(?=\[[ xX]\]))/gm,
      (_, indent, bullet = '-') => `${indent}${bullet} `,
    );
  const lines = dedented(text.split('\n')).map((each): Line => ({ text: each }));
  const root = fromMarkdown(lines.map((line) => line.text).join('\n'));
  mark(root.children, lines);
  return (hasBullets(root, lines) ? bulleted : plain)(root, lines).flatMap(itemOf);
}
