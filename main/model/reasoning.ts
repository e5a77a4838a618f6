// A server without a parser for its model's reasoning leaves that in the text, with all its drafts.

import { jsonIn } from '#shared/base/json-in';

const OPENING = /^\s*(<(\w+:)?(think|thinking|thought|reasoning)>|\[THINK\]|◁think▷)/i;
const CLOSING = /<\/(\w+:)?(think|thinking|thought|reasoning)>|\[\/THINK\]|◁\/think▷|<\|channel\|>final<\|message\|>/gi;
/** Each tag that is tried costs a reading of the whole text. */
const MOST_TAGS = 8;

export const hasClosingTag = (text: string): boolean => text.search(CLOSING) >= 0;

/**
 * The text after the reasoning. Many chat templates put the opening tag in the prompt, so a closing tag alone ends
 * reasoning too, unless `needsOpening`. One inside a JSON object is only being spoken of.
 */
export function answerIn(text: string, { needsOpening = false } = {}): string {
  const isOpened = OPENING.test(text);
  if (!isOpened && (needsOpening || !hasClosingTag(text))) return text;
  const objects = jsonIn(text).length;
  for (const { 0: tag, index } of [...text.matchAll(CLOSING)].slice(0, MOST_TAGS)) {
    const rest = text.slice(index + tag.length);
    if (jsonIn(text.slice(0, index)).length + jsonIn(rest).length === objects) return rest;
  }
  return isOpened ? '' : text;
}
