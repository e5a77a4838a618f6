import type { ToolCall } from '#shared/domain/model';
import { argumentsOf, countOf, type Fields, fieldsOf, isFields, parseJson, textOf } from '../json.ts';

interface Part extends ToolCall {
  index: number | undefined;
  /** Gemini's thought signature, which must come back with the call. */
  extra?: unknown;
  /** It may be no call at all, but the name of the one before it said again. */
  maybeEcho: boolean;
  /** Whether the arguments so far end in a brace, which saves parsing them at every fragment. */
  closed: boolean;
}

const isWhole = (part: Part): boolean => part.closed && isFields(parseJson(part.args));

/**
 * Joins the streamed fragments of tool calls. Servers leave out ids, leave out indexes, reuse both and let them drift,
 * so a name starts a call, and whole JSON ends one.
 */
export class Fragments {
  private readonly parts: Part[] = [];
  private guessed = false;
  private lost = false;
  /** A name said again, with no id, in some fragments but not in all, may have begun a second call. */
  private namedAgain = false;
  private hadNameless = false;

  /** Returns whether the fragment held anything. */
  add(fragment: Fields): boolean {
    const called = fieldsOf(fragment.function);
    const [id, name, args] = [textOf(fragment.id), textOf(called.name), argumentsOf(called.arguments)];
    const index = countOf(fragment.index);
    if (!name && !args && !id && !fragment.extra_content) return false;
    const part = name ? this.named(id, index, name, args) : this.continued(id, index, args);
    if (!part) return true;
    part.id ||= id;
    part.name ||= name;
    part.args += args;
    this.hadNameless ||= !name;
    part.extra ??= fragment.extra_content;
    if (args.trim()) part.closed = args.trimEnd().endsWith('}');
    return true;
  }

  /** `ambiguous`: the fragments could be joined in more than one way, so none of the calls may run. */
  result(): { parts: Part[]; ambiguous: boolean } {
    const parts = this.parts.filter((part) => part.args || (part.name && !part.maybeEcho));
    const doubtful = (part: Part) => !part.name || (this.guessed && part.args !== '' && !isWhole(part));
    return { parts, ambiguous: this.lost || (this.namedAgain && this.hadNameless) || parts.some(doubtful) };
  }

  private named(id: string, index: number | undefined, name: string, args: string): Part {
    const last = this.parts.findLast((part) => part.index === index);
    this.guessed ||= this.parts.some((part) => part.name && (id ? part.id === id : part === last));
    if (!last || (id && last.id && id !== last.id)) return this.start(index);
    if (last.name && last.name !== name) return this.start(index);
    if (!last.name) return last;
    if (isWhole(last)) return this.start(index, !args);
    this.namedAgain ||= !id;
    return last;
  }

  private continued(id: string, index: number | undefined, args: string): Part | undefined {
    const withId = id ? this.parts.filter((part) => part.id === id) : [];
    const pool = withId.length > 0 ? withId : this.parts;
    const atIndex = pool.filter((part) => part.index === index);
    if (withId.length === 1) return withId[0];
    if (atIndex.length === 1 && atIndex[0] && !isWhole(atIndex[0])) return atIndex[0];
    const open = pool.filter((part) => !isWhole(part));
    if (atIndex.length === 0 && (open.length === 0 || (id && !args))) return this.start(index);
    const openAtIndex = open.filter((part) => part.index === index);
    const [only, rival] = openAtIndex.length > 0 ? openAtIndex : open;
    if (!args.trim() && (!only || rival)) return atIndex.at(-1);
    // With one call and nothing to confuse it with, bad JSON is the model's own, and it is told so.
    if (pool.length === 1 && atIndex.length === 1) return atIndex[0];
    this.guessed = true;
    if (only && !rival) return only;
    this.lost = true;
    return undefined;
  }

  private start(index: number | undefined, maybeEcho = false): Part {
    const part = { id: '', name: '', args: '', index, maybeEcho, closed: false };
    this.parts.push(part);
    return part;
  }
}
