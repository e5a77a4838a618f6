import { spawn } from 'node:child_process';
import { accessSync, constants, statSync } from 'node:fs';
import { join } from 'node:path';

import type { Settings } from '../channel/protocol.ts';

const MAX_BYTES = 40_000;
const RIPGREP_FLAGS = ['--no-config', '--no-messages', '--hidden', '--no-require-git', '--glob=!.git'];
const GREP_FLAGS = ['--engine=auto', '--crlf', '--max-columns=400', '--max-columns-preview'];
/** An image on a host that is not Linux has no ripgrep of ours, so grep and find stand in. */
const SKIPPED = ['.git', 'node_modules'];

/** Runs a search, and ends it as soon as it has found more than a result can hold. */
function collect(
  [program, ...args]: [string, ...string[]],
  keep: (line: string) => string | undefined,
  settings: Settings,
  signal: AbortSignal,
): Promise<string> {
  return new Promise((resolve, reject) => {
    const timeout = Math.min(settings.commandSeconds, 120) * 1000;
    const env = { PATH: settings.env.PATH };
    const child = spawn(program, args, { env, stdio: ['ignore', 'pipe', 'pipe'], signal, timeout });
    const found: string[] = [];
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
        bytes += Buffer.byteLength(kept) + 1;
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
      // Files come in any order. A stable sort by file keeps each one's lines in theirs.
      const fileOf = (line: string) => line.split(':', 1)[0] ?? '';
      found.sort((a, b) => Number(fileOf(a) > fileOf(b)) - Number(fileOf(a) < fileOf(b)));
      if (child.killed) found.push('[The search stopped here. Narrow the pattern or the path.]');
      resolve(found.join('\n') || 'No matches.');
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

export function grep(pattern: string, path: string, settings: Settings, signal: AbortSignal): Promise<string> {
  const what = (lead = '') => ['-nH', '-e', lead + pattern, checked(path)];
  const command: [string, ...string[]] = settings.ripgrep
    ? [settings.ripgrep, ...RIPGREP_FLAGS, ...GREP_FLAGS, ...what()]
    : ['grep', '-rsIP', ...SKIPPED.map((name) => `--exclude-dir=${name}`), ...what('(*ANYCRLF)(?m)')];
  return collect(command, (line) => line.slice(0, 1000).replace(/\r$/, ''), settings, signal);
}

/** A pattern without a slash matches names at any depth. */
export async function glob(given: string, path: string, settings: Settings, signal: AbortSignal): Promise<string> {
  const { default: picomatch } = await import('picomatch/posix');
  // Parentheses with no choice in them are part of a name, as in `app/(shop)`.
  const pattern = given.replace(/(?<![@?!+*\\])\(([^()|\\]*)\)/g, '[(]$1[)]');
  // Starting below the pattern's fixed part is quicker, and reaches an ignored folder that the pattern names.
  const { base, glob: rest } = picomatch.scan(pattern, { unescape: true });
  const named = pattern.includes('/');
  const start = checked(named ? join(base.startsWith('/') ? '/' : path, base) : join(path));
  const matches = picomatch(named ? rest || '**' : `**/${pattern}`, { dot: true });
  const prefix = start === '.' ? '' : join(start, '/').replace(/^\.\//, '');
  const command: [string, ...string[]] = settings.ripgrep
    ? [settings.ripgrep, ...RIPGREP_FLAGS, '--files', '--follow', start]
    : ['find', '-L', start, ...SKIPPED.flatMap((name) => ['-name', name, '-prune', '-o']), '-type', 'f', '-print'];
  const keep = (line: string) => (line === start || matches(line.slice(prefix.length)) ? line : undefined);
  return collect(command, keep, settings, signal);
}
