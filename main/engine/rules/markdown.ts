// What a rule file says besides its text. The parsers are loaded only for a file that needs them.
import { attempt } from '../../base/attempt.ts';

const FRONT_MATTER = /^---[ \t]*\n(.*?)\n---[ \t]*(?:\n|$)/s;
/** After a space or an opening mark, so that an e-mail address is none. A space in the path has a backslash before it. */
const IMPORT = /(?<=^|[\s(*])@((?:\\ |[^\s\\])+)/g;

export async function frontMatterOf(text: string): Promise<{ fields: Record<string, unknown>; body: string }> {
  const [whole, source] = FRONT_MATTER.exec(text) ?? [];
  if (!whole || !source) return { fields: {}, body: text };
  const { parse } = (await import('yaml')).default;
  // People leave `description: Use when: …` and `paths: **/*.ts` unquoted, which their tools accept and YAML does not.
  const quoted = source.replace(/^([\w-]+: +| *- +)([^\s"'[|>].*)$/gm, (_, key, value) => key + JSON.stringify(value));
  const [fields] = [source, quoted].flatMap((each) => attempt(() => parse(each, { logLevel: 'error' })) ?? []);
  return { fields: Object(fields), body: text.slice(whole.length).trim() };
}

interface Node {
  type: string;
  value?: string;
  children?: Node[];
  position?: { start: { offset?: number }; end: { offset?: number } };
}

const isLiteral = ({ type, value }: Node) =>
  type === 'code' || type === 'inlineCode' || (type === 'html' && value?.startsWith('<!--'));
const literalsIn = (node: Node): Node[] => (isLiteral(node) ? [node] : (node.children ?? []).flatMap(literalsIn));

/** The paths that follow an `@`, outside code and comments. */
export async function importsIn(text: string): Promise<string[]> {
  const matches = [...text.matchAll(IMPORT)];
  if (matches.length === 0) return [];
  const { fromMarkdown } = await import('mdast-util-from-markdown');
  const literals = literalsIn(fromMarkdown(text)).flatMap(({ position }) => position ?? []);
  return matches
    .filter(
      ({ index }) => !literals.some(({ start, end }) => index >= (start.offset ?? 0) && index < (end.offset ?? 0)),
    )
    .map(([, path = '']) => path.replace(/#.*|[.,;:!?)*"']{1,9}$/, '').replaceAll('\\ ', ' '))
    .filter(Boolean);
}
