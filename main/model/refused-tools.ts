// One tool whose schema the endpoint refuses would stop every request.

import type { ToolSpec } from '#shared/domain/model';
import { isFields } from './json.ts';
import { remedyNamedIn } from './quirks.ts';
import type { ModelRequest } from './types.ts';
import type { Target } from './wire.ts';

const ABOUT_A_TOOL = /schema|function_?declarations|\btools(\[\d|\.\d|\.function)|grammar/i;
/** llama.cpp reports this as a failure of its own. */
const NOT_CONVERTED = /schema conversion failed|unrecognized schema|error resolving ref|failed to parse grammar/i;
/** Gemini has all functions in one tool, so its own index comes first. */
const INDEXES = [/function_?declarations[[.](\d+)/gi, /\btools(?:[[./]|\W{1,3} )(\d+)/g];
const NOT_AT_THE_TOP = ['anyOf', 'oneOf', 'allOf', 'enum', 'not', '$ref'];

export const toolsFor = ({ tools }: ModelRequest, { leftOut }: Target): readonly ToolSpec[] | undefined =>
  leftOut ? tools?.filter(({ name }) => !leftOut.tools.includes(name)) : tools;

/** Whether a part of the schema has properties and is no object, or is a list of nothing in particular. */
function hasOddPart(part: unknown): boolean {
  if (Array.isArray(part)) return part.some(hasOddPart);
  if (!isFields(part)) return false;
  const { type, properties, items } = part;
  if (typeof type === 'string' && (properties ? type !== 'object' : type === 'array' && !items)) return true;
  return Object.values(part).some(hasOddPart);
}

const isForeign = ({ name }: ToolSpec) => name.startsWith('mcp__');

/** The tools that the error points to, by name or by place. Failing that, a guess: those that look odd, or all of MCP's. */
function suspectsIn(evidence: string, sent: readonly ToolSpec[], mayGuess: boolean): ToolSpec[] {
  const words = new Set(evidence.match(/[\w-]+/g));
  const places = INDEXES.map((index) => [...evidence.matchAll(index)].map(([, at]) => Number(at))).find(
    (found) => found.length > 0,
  );
  const named = sent.filter((tool, at) => (isForeign(tool) && words.has(tool.name)) || places?.includes(at));
  // The run cannot do without a tool of Nightjar's own.
  if (named.length > 0 || !mayGuess) return named.filter(isForeign);
  const foreign = sent.filter(isForeign);
  const odd = foreign.filter(
    ({ parameters }) => NOT_AT_THE_TOP.some((keyword) => keyword in parameters) || hasOddPart(parameters),
  );
  return odd.length > 0 ? odd : foreign;
}

/** `refused`: the error's status blames the request. */
export function withFewerTools(
  target: Target,
  { evidence = '', message }: { evidence?: string; message: string },
  request: ModelRequest,
  refused: boolean,
): Target | undefined {
  if (!(refused ? ABOUT_A_TOOL : NOT_CONVERTED).test(evidence)) return undefined;
  // An error about something else can speak of the request's schema too.
  const mayGuess = !remedyNamedIn(evidence, target, request);
  const names = suspectsIn(evidence, toolsFor(request, target) ?? [], mayGuess).map(({ name }) => name);
  if (names.length === 0) return undefined;
  return { ...target, leftOut: { tools: [...(target.leftOut?.tools ?? []), ...names], why: message } };
}
