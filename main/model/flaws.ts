import type { ToolSpec } from '#shared/domain/model';
import { fieldsOf, parseJson } from './json.ts';
import { answerIn } from './reasoning.ts';
import type { ModelRequest } from './types.ts';
import type { Draft } from './wire.ts';

/** What is wrong with a reply that arrived whole and still cannot be used. */
export interface Flaw {
  /** Completes "The model …". */
  what: string;
  /** Said to the model in the next attempt alone, so it never enters the history. */
  correction: string;
  /** For the person, if the model keeps to it. Without any, the last reply is taken as it is. */
  advice?: string;
}

export const SERVER_SETUP =
  "The server is probably not set up for this model's tool calls: check its chat template and tool-call parser " +
  '(llama.cpp: --jinja; vLLM: --enable-auto-tool-choice and --tool-call-parser), or choose another model.';

const misfired = (what: string, remedy: string): Flaw => ({
  what,
  correction: `[Nightjar] Your last reply ${what}, so nothing was run. ${remedy}`,
  advice: SERVER_SETUP,
});
const USE_TOOLS = 'Make the call through the tool-calling interface, or answer in plain words.';

const FLAWS = {
  prose: misfired('wrote a tool call as text', USE_TOOLS),
  missing: misfired('announced a tool call and sent none', USE_TOOLS),
  malformed: misfired('made a tool call that the provider could not parse', USE_TOOLS),
  ambiguous: misfired('sent tool calls that could not be told apart', 'Make one call at a time.'),
  empty: {
    what: 'gave no answer and made no tool call',
    correction:
      '[Nightjar] Your last reply held no answer and no tool call. Go on: make your next call, or if you have ' +
      'finished, say so in words.',
  },
  cut: {
    what: 'was cut off at its limit of tokens',
    correction:
      '[Nightjar] Your last reply was cut off at the token limit and discarded, so nothing was run. ' +
      'Be briefer, and write large files in several smaller calls.',
    advice: "Raise the server's limit on output or context, or lower the reasoning effort.",
  },
  filtered: {
    what: "was stopped by the provider's content filter",
    correction: "[Nightjar] Your last reply was stopped by the provider's content filter, so nothing was run.",
    advice: 'Look at what the run was working on.',
  },
} satisfies Record<string, Flaw>;

const OPENING =
  /<(tool_calls?|function_calls?|tool_use|\w+:tool_call|invoke name=|function[= ])|<[|｜][^<>\n]{0,12}(tool.calls?|python_tag|function_calls|channel)|\[TOOL_(CALLS|REQUEST)\]/i;
const PAYLOAD = /\{\s*["'}]|<(parameter|arg_key)|<\/\w/;
const SENTENCE = /[a-z] [a-z]+ |[.,;] | and /i;
/** Markup ends in a closing tag or with its arguments. A sentence about markup goes on. */
const CLOSING = /[>}\]]$/;

/** Whether the text is a call that the server failed to parse, and not words about one. */
function isCallInProse(text: string, tools: readonly ToolSpec[]): boolean {
  const whole = text.trim().replace(/^```\w*\n([^`]*)```$/, '$1');
  if (/^\s*[{[]/.test(whole)) {
    const call = fieldsOf([parseJson(whole)].flat()[0]);
    const { name, arguments: args = call.parameters } = { ...call, ...fieldsOf(call.function) };
    if (args && tools.some((tool) => tool.name === name)) return true;
  }
  const unquoted = whole.replace(/```[\s\S]*?```|`[^`\n]*`/g, '').trim();
  const at = unquoted.search(OPENING);
  if (at < 0) return false;
  const markup = unquoted.slice(at);
  const startsLine = /(^|\n)[ \t]*$/.test(unquoted.slice(Math.max(0, at - 40), at));
  const payload = markup.search(PAYLOAD);
  return payload > 0 && !SENTENCE.test(markup.slice(0, payload)) && (startsLine || CLOSING.test(markup));
}

export const isEmpty = ({ calls, text }: Draft): boolean => calls.length === 0 && !answerIn(text).trim();

/** Structured calls count whatever the server labels the reply, and text never does. */
export function findFlaw(draft: Draft, { tools }: ModelRequest): Flaw | undefined {
  const { end, calls, text } = draft;
  // A reply that is still paused has gone on for too long.
  if (end === 'paused' || end === 'full') return FLAWS.cut;
  if (end && end !== 'done' && end !== 'calls') return FLAWS[end];
  if (calls.length > 0 || !tools?.length) return undefined;
  if (isCallInProse(text, tools)) return FLAWS.prose;
  if (end === 'calls') return FLAWS.missing;
  return isEmpty(draft) ? FLAWS.empty : undefined;
}
