import { spawn } from 'node:child_process';
import { accessSync, constants, statSync } from 'node:fs';
import { basename, join, relative, resolve } from 'node:path';
import type { LocalCall } from '#shared/domain/tools';
import type { Settings } from '../channel/protocol.ts';

const MAX_BYTES = 40_000;
const RIPGREP_FLAGS = ['--no-config', '--no-messages', '--hidden', '--no-require-git', '--glob=!.git'];
const GREP_FLAGS = ['--engine=auto', '--crlf', '--max-columns=400', '--max-columns-preview'];
/** An image on a host that is not Linux has no ripgrep of ours, so grep and find stand in. */
const SKIPPED = ['.git', 'node_modules'];

/** One line of a result. `number` is the line's in its file, where lines around a match are shown. */
interface Found {
  file: string;
  text: string;
  number?: number;
}

/** Files come in any order. A stable sort by file keeps each one's lines in theirs. */
function listing(found: Found[]): string[] {
  found.sort((a, b) => Number(a.file > b.file) - Number(a.file < b.file));
  return found.flatMap(({ file, text, number }, at) => {
    const last = found[at - 1];
    const isApart = last && number && (last.file !== file || last.number !== number - 1);
    return isApart ? ['--', text] : text;
  });
}

/** Runs a search, and ends it as soon as it has found more than a result can hold. */
function collect(
  [program, ...args]: [string, ...string[]],
  keep: (line: string) => Found | undefined,
  settings: Settings,
  signal: AbortSignal,
  most?: number,
): Promise<string> {
  return new Promise((resolve, reject) => {
    const timeout = Math.min(settings.commandSeconds, 120) * 1000;
    const env = { PATH: settings.env.PATH };
    const child = spawn(program, args, { env, stdio: ['ignore', 'pipe', 'pipe'], signal, timeout });
    const found: Found[] = [];
    let bytes = 0;
    let partial = '';
    let complaint = '';
    child.stdout.setEncoding('utf8').on('data', (chunk: string) => {
      const lines = (partial + chunk).split('\n');
      partial = lines.pop()?.slice(0, 8192) ?? '';
      for (const line of lines) {
        const kept = bytes > MAX_BYTES ? undefined : keep(line.replace(/^\.\//, ''));
        if (kept === undefined) continue;
        found.push(kept);
        bytes += Buffer.byteLength(kept.text) + 1;
      }
      if (bytes > MAX_BYTES) child.kill();
    });
    child.stderr.on('data', (chunk) => {
      complaint = (complaint + chunk).slice(0, 2000);
    });
    child.on('error', (error) => reject(new Error(`The search did not finish: ${error.message}`)));
    child.on('close', (code) => {
      if (code === 2 && complaint && found.length === 0 && !complaint.includes('No files were searched')) {
        return reject(new Error(complaint.trim()));
      }
      const all = listing(found);
      const lines = all.slice(0, most);
      if (bytes > MAX_BYTES || child.killed || lines.length < all.length)
        lines.push('[The search stopped here. Narrow the pattern or the path.]');
      resolve(lines.join('\n') || 'No matches.');
    });
  });
}

/** Fails as the other file tools do, and keeps a name from being read as a flag. */
function checked(path: string): string {
  accessSync(path, constants.R_OK);
  const stats = statSync(path);
  if (stats.isFile() || stats.isDirectory()) return path.startsWith('-') ? `./${path}` : path;
  throw Object.assign(new Error(path), { code: 'EACCES', path });
}

/** Parentheses with no choice in them are part of a name, as in `app/(shop)`. */
const withPlainParentheses = (pattern: string) => pattern.replace(/(?<![@?!+*\\])\(([^()|\\]*)\)/g, '[(]$1[)]');

/**
 * Which files to search. Commas outside braces part several globs, and `!` leaves out. One without a slash matches names
 * at any depth, and any other starts at `path` or at the workspace. It is applied here, since grep knows no folders or braces.
 */
async function fileFilter(globs: string, path: string): Promise<(file: string) => boolean> {
  const { default: picomatch } = await import('picomatch/posix');
  const all = globs.split(/\s*,\s*(?![^{]*\})/).filter(Boolean);
  const matcher = (patterns: string[]) =>
    picomatch(
      patterns.map((one) => withPlainParentheses(/\/./.test(one) ? one : `**/${one}`).replace(/\/$/, '/**')),
      { dot: true },
    );
  const wanted = all.filter((one) => !one.startsWith('!'));
  const unwanted = all.filter((one) => one.startsWith('!')).flatMap((one) => [one.slice(1), `**/${one.slice(1)}/**`]);
  const [isWanted, isUnwanted] = [matcher(wanted), matcher(unwanted)];
  let last = { file: '', isKept: false };
  return (file) => {
    if (file === last.file) return last.isKept;
    const names = [relative(path, file) || basename(file), relative('.', file)];
    const isKept = wanted.length === 0 || [...names, resolve(file)].some((name) => isWanted(name));
    last = { file, isKept: isKept && !names.some((name) => isUnwanted(name)) };
    return last.isKept;
  };
}

type Search = Omit<Extract<LocalCall, { tool: 'grep' }>, 'tool' | 'path'>;

export async function grep(search: Search, path: string, settings: Settings, signal: AbortSignal): Promise<string> {
  const { pattern, glob, context = 0, before = context, after = context, output_mode: mode = 'content' } = search;
  const isKept = glob ? await fileFilter(glob, path) : () => true;
  const what = (lead = '') => [
    ...(mode === 'content' ? ['-n', `-B${before}`, `-A${after}`] : ['-c']),
    ...(search.ignore_case ? ['-i'] : []),
    ...['-H', '--null', '-e', lead + pattern, checked(path)],
  ];
  // The usual filter is by extension, and ripgrep then need not open the other files.
  const type = /^(?:[^!,{]*\/)?(\*\.(?:\w+|\{[\w,]+\}))$/.exec(glob ?? '')?.[1];
  const only = type ? [`--type-add=wanted:${type}`, '--type=wanted'] : [];
  const command: [string, ...string[]] = settings.ripgrep
    ? [settings.ripgrep, ...RIPGREP_FLAGS, ...GREP_FLAGS, ...only, ...what()]
    : ['grep', '-rsIP', ...SKIPPED.map((name) => `--exclude-dir=${name}`), ...what('(*ANYCRLF)(?m)')];

  function keep(line: string): Found | undefined {
    const [, file, number, mark = ':', rest] = /^([^\0]*)\0(\d+)([:-])?(.*?)\r?$/s.exec(line.slice(0, 2000)) ?? [];
    // What is left is a separator, or ripgrep's word on a binary file.
    if (file === undefined) return line.trim() === '--' ? undefined : { file: line, text: line.slice(0, 1000) };
    if (number === '0' || !isKept(file)) return undefined;
    if (mode !== 'content') return { file, text: mode === 'count' ? `${file}:${number}` : file };
    const text = [file, number, rest].join(mark).slice(0, 1000);
    return { file, text, number: before + after > 0 ? Number(number) : undefined };
  }
  return collect(command, keep, settings, signal, search.limit);
}

/** A pattern without a slash matches names at any depth. */
export async function glob(given: string, path: string, settings: Settings, signal: AbortSignal): Promise<string> {
  const { default: picomatch } = await import('picomatch/posix');
  const pattern = withPlainParentheses(given);
  // Starting below the pattern's fixed part is quicker, and reaches an ignored folder that the pattern names.
  const { base, glob: rest } = picomatch.scan(pattern, { unescape: true });
  const named = pattern.includes('/');
  const start = checked(named ? join(base.startsWith('/') ? '/' : path, base) : join(path));
  const matches = picomatch(named ? rest || '**' : `**/${pattern}`, { dot: true });
  const prefix = start === '.' ? '' : join(start, '/').replace(/^\.\//, '');
  const command: [string, ...string[]] = settings.ripgrep
    ? [settings.ripgrep, ...RIPGREP_FLAGS, '--files', '--follow', start]
    : ['find', '-L', start, ...SKIPPED.flatMap((name) => ['-name', name, '-prune', '-o']), '-type', 'f', '-print'];
  const keep = (file: string) =>
    file === start || matches(file.slice(prefix.length)) ? { file, text: file } : undefined;
  return collect(command, keep, settings, signal);
}
