import { posix } from 'node:path';
import { packageOf } from './manifests.ts';

const INTERPRETER = /^(?:(?:ba|z|da)?sh|source|\.|node|tsx|ts-node|deno|bun|python[\d.]*|ruby|perl|go|java)$/;
const WRAPPER = /^(?:\w+=.*|env|time|timeout|exec|npx|uv|poetry|run|if|then|do|!|\d+\w?|-.*)$/;
const TASK_FILES = new Map([
  ['make', ['Makefile', 'makefile', 'GNUmakefile']],
  ['just', ['justfile', 'Justfile']],
  ['task', ['Taskfile.yml', 'Taskfile.yaml']],
]);
const MOST_REACHED = 200;
const NAMED_AS_CHECK = /test|check|verif|valid|lint|spec|assert|(?:^|\/)\.?(?:ci|scripts|tools)[./]/i;
/** A command whose output is looked at is the code under test. */
const LOOKS_AT_OUTPUT = /(?<!\|)\|(?!\|)|[`<]|\$\(|>(?!&| ?\/dev\/null)/;

/** The words of each simple command in a shell text. It need only be right for the usual ways to write a check. */
const commandsIn = (text: string): string[][] =>
  text
    .split(/[\n;&|()]+/)
    .map((command) => (command.match(/"[^"]*"|'[^']*'|\S+/g) ?? []).map((word) => word.replace(/^["'@]|["']$/g, '')));

/**
 * What the checks are made of, as the project stood at the start: files, and scripts as `path/package.json#name`.
 * A test script also runs the code under test, so a file that it runs counts only if it is named like a check.
 */
export async function runByChecks(
  checks: string[],
  read: (path: string) => Promise<string>,
  workdir = '.',
): Promise<Set<string>> {
  const reached = new Set<string>();
  const packages = new Map<string, Record<string, string>>();
  const isNew = (key: string) => reached.size < MOST_REACHED && reached.size < reached.add(key).size;

  async function follow(text: string, start: string, inFile = false): Promise<void> {
    let folder = start;
    const isCheck = (file: string) => NAMED_AS_CHECK.test(file) || !(inFile || LOOKS_AT_OUTPUT.test(text));
    for (const words of commandsIn(text)) {
      const [program = '', ...rest] = words.filter((word) => !WRAPPER.test(word));
      const name = posix.basename(program);
      if (name === 'cd') folder = posix.join(folder, rest[0] ?? '.');
      const file = INTERPRETER.test(name) ? rest[0] : program.includes('/') ? program : undefined;
      if (file && /sh$/.test(name) && words.includes('-c')) await follow(file, folder, inFile);
      else if (file && isCheck(file)) await followFile(file, folder);
      for (const tasks of TASK_FILES.get(name) ?? []) await followFile(tasks, folder);
      if (/^(?:npm|pnpm|yarn|bun|run-[sp]|npm-run-all)$/.test(name) || words.includes('--run')) {
        for (const script of rest) await followScript(script === 't' ? 'test' : script, folder);
      }
    }
  }

  async function followFile(file: string, folder: string): Promise<void> {
    const path = posix.join(folder, file);
    if (posix.isAbsolute(file) || path.startsWith('..') || !isNew(path)) return;
    if (/\.(?!(?:ba)?sh$)\w+$/.test(path)) return;
    const text = await read(path);
    if (/\.(?:ba)?sh$|[mM]akefile$/.test(path) || /^#!.*sh\b/.test(text)) await follow(text, folder, true);
  }

  async function followScript(script: string, folder: string): Promise<void> {
    const path = posix.join(folder, 'package.json');
    if (path.startsWith('..') || !isNew(`${path}#${script}`)) return;
    const scripts = packages.get(path) ?? packageOf(await read(path)).scripts;
    packages.set(path, scripts);
    for (const name of [`pre${script}`, script, `post${script}`]) {
      reached.add(`${path}#${name}`);
      if (Object.hasOwn(scripts, name)) await follow(scripts[name] ?? '', folder);
    }
  }

  for (const check of checks) await follow(check, workdir);
  return reached;
}
