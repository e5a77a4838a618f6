// Gives an agent the rules of a folder when it first touches it.
import { posix } from 'node:path';
import { fromChosen } from '#shared/domain/folder';
import type { Message } from '#shared/domain/model';
import type { NestedRule } from '#shared/domain/project-rules';
import { effectOf } from '#shared/domain/tools';
import type { EventData } from '#shared/log/events';
import type { RunState } from '#shared/log/state';
import { isWithin } from '../../base/files/paths.ts';
import { rulesText, unhidden } from './words.ts';

type Given = NonNullable<EventData<'tool/result'>['rules']>;

const MAX_WORDS = 500;
const MAX_CHARS_AT_ONCE = 64_000;
const WORD = /"([^"\n]*)"|'([^'\n]*)'|((?:\\.|[^\s;&|()<>='"`\\])+)/g;

/** The absolute paths that a command plainly names, from wherever its `cd` has led. */
function pathsInCommand(command: string, workdir: string): string[] {
  const words = [...command.matchAll(WORD)]
    .slice(0, MAX_WORDS)
    .map(([, double, single, bare = '']) => double ?? single ?? bare.replace(/\\(.)/g, '$1'));
  const folders = [workdir];
  return words.flatMap((word, index) => {
    const moves = ['cd', 'pushd'].includes(words[index - 1] ?? '');
    if (moves) folders.push(posix.resolve(folders.at(-1) as string, word));
    // `npm test` does not name the folder `test`, but `ls test` does.
    if (['npm', 'pnpm', 'yarn', 'bun', 'cargo', 'go', 'make', 'mvn', 'run'].includes(words[index - 1] ?? '')) return [];
    // A `cd` in brackets ends with them, so the first folder counts too.
    return [...new Set([workdir, folders.at(moves ? -2 : -1) as string])].map((from) => posix.resolve(from, word));
  });
}

function pathsInCall(tool: string, { command, path, pattern }: Record<string, unknown>, workdir: string): string[] {
  if (tool === 'bash') return pathsInCommand(String(command), workdir);
  const base = posix.resolve(workdir, typeof path === 'string' ? path : '');
  return [tool === 'glob' ? posix.resolve(base, String(pattern)) : base];
}

async function applies({ folder, globs }: NestedRule, paths: string[]): Promise<boolean> {
  const inside = paths
    .filter((path) => !folder || isWithin(path, folder))
    .map((path) => path.slice(folder.length).replace(/^\//, ''));
  if (!globs || inside.length === 0) return inside.length > 0;
  const { default: picomatch } = await import('picomatch');
  return inside.some((path) =>
    picomatch.isMatch(
      path,
      globs.flatMap((glob) => [glob, `${glob}/**`]),
      { dot: true },
    ),
  );
}

/** The nested rules, and which of them one agent's context holds. */
export class NestedRules {
  all: NestedRule[] = [];
  readonly #carried = new WeakMap<Message, number[]>();

  /** The message that carries rules. They count as given for as long as it stays in the context. */
  messageOf({ indexes, text }: Given): Message {
    const message: Message = { role: 'user', text: `[Nightjar] ${text}` };
    this.#carried.set(message, indexes);
    return message;
  }

  /** What a call brings into this context. */
  async dueAfter(
    state: RunState,
    tool: string,
    args: Record<string, unknown>,
    context: { withWaiting: Message[] },
  ): Promise<Given | undefined> {
    const { folder = '', boundary } = state;
    if (this.all.length === 0 || !boundary || !['looks', 'writes'].includes(effectOf(tool))) return undefined;
    const top = posix.join(boundary.workdir, posix.relative(`/${folder}`, '/'));
    const paths = pathsInCall(tool, args, boundary.workdir)
      .map((path) => posix.relative(top, path))
      .filter((path) => !/^\.\.(\/|$)/.test(path));
    const held = context.withWaiting
      .flatMap((message) => this.#carried.get(message) ?? [])
      .map((index) => this.all[index]);

    const due: NestedRule[] = [];
    for (const rule of this.all) if (!held.includes(rule) && (await applies(rule, paths))) due.push(rule);
    let room = MAX_CHARS_AT_ONCE;
    // What does not fit comes with the next touch.
    const given = (due.length > 0 ? unhidden(state, due) : []).filter(({ text }) => {
      room -= text.length;
      return room >= 0;
    });
    if (given.length === 0) return undefined;

    const texts = given.flatMap((rule, index) => {
      const same = [...held, ...given.slice(0, index)].find((other) => other?.text === rule.text);
      return same && !rule.skill ? { ...rule, text: `As ${fromChosen(state, same.file)}, above.` } : rule;
    });
    const places = new Set(
      given.flatMap((rule) => (rule.globs ?? ['']).map((glob) => fromChosen(state, posix.join(rule.folder, glob)))),
    );
    return {
      indexes: given.map((rule) => this.all.indexOf(rule)),
      text: `These rules hold for your work in ${[...places].join(', ')}.\n\n${rulesText(state, texts)}`,
    };
  }
}
