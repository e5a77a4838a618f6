import { isUtf8 } from 'node:buffer';
import * as fs from 'node:fs';
import { dirname, join } from 'node:path';
import { setImmediate as breathe } from 'node:timers/promises';
import { codeOf } from '#shared/base/errors';
import { plural } from '#shared/base/text';
import { attempt } from '../../base/attempt.ts';

const PAGE_BYTES = 60_000;
const PAGE_LINES = 2000;
const NEWLINE = 10;
const MAX_FILE_BYTES = 32 * 1024 * 1024;
const BOM = '\ufeff';

/** Opens without blocking, because a named pipe would otherwise hang the executor. */
function openFile(path: string): { fd: number; size: number } {
  const fd = fs.openSync(path, fs.constants.O_RDONLY | fs.constants.O_NONBLOCK);
  const stats = fs.fstatSync(fd);
  if (stats.isFile()) return { fd, size: stats.size };
  fs.closeSync(fd);
  throw new Error(stats.isDirectory() ? `${path} is a folder. List it with glob.` : `${path} is not a regular file.`);
}

export function load(path: string): Buffer {
  const { fd, size } = openFile(path);
  try {
    if (size > MAX_FILE_BYTES) throw new Error(`${path} is over 32 MiB. Change it with bash.`);
    return fs.readFileSync(fd);
  } finally {
    fs.closeSync(fd);
  }
}

/** Counts up to `lines` line ends, and says where the last one counted stops. */
function countLines(bytes: Buffer, lines: number): { count: number; end: number } {
  let count = 0;
  let end = 0;
  for (let at = bytes.indexOf(NEWLINE); at >= 0 && count < lines; at = bytes.indexOf(NEWLINE, end)) {
    count++;
    end = at + 1;
  }
  return { count, end };
}

const NOT_UTF8 =
  '[This file is not UTF-8: \ufffd stands for bytes that cannot be shown. Use edit, or bash and iconv.]\n';
const shown = (bytes: Buffer) => (isUtf8(bytes) ? '' : NOT_UTF8) + bytes.toString();

const window = Buffer.allocUnsafe(PAGE_BYTES + 1);

/** `offset` is the first line, counted from 1. Memory stays flat whatever the file's size. */
export async function read(path: string, range: { offset?: number; limit?: number }, signal: AbortSignal) {
  const first = Math.max(1, range.offset ?? 1);
  const { fd, size } = openFile(path);
  const readAt = (position: number) => window.subarray(0, fs.readSync(fd, window, 0, window.length, position));
  try {
    let position = 0;
    let skipped = 0;
    let bytes = readAt(0);
    if (bytes.length === 0) return '(empty file)';
    while (skipped < first - 1 && bytes.length > 0) {
      const { count, end } = countLines(bytes, first - 1 - skipped);
      skipped += count;
      position += skipped === first - 1 ? end : bytes.length;
      if (skipped < first - 1) await breathe();
      signal.throwIfAborted();
      bytes = readAt(position);
    }
    if (bytes.length === 0) throw new Error(`${path} ends before line ${first}.`);
    if (bytes.includes(0))
      throw new Error(`${path} is binary or UTF-16 (${plural(size, 'byte')}). Look at it with bash.`);

    const limit = Math.max(1, range.limit ?? PAGE_LINES);
    const { count, end } = countLines(bytes.subarray(0, PAGE_BYTES), limit);
    if (bytes.length <= PAGE_BYTES && (count < limit || end === bytes.length)) return shown(bytes);
    if (count === 0) {
      let cut = PAGE_BYTES;
      // Back to the start of a character.
      while (cut > PAGE_BYTES - 3 && bytes.readUInt8(cut) >> 6 === 0b10) cut--;
      return `${shown(bytes.subarray(0, cut))}\n[Line ${first} is cut here. Read the rest of it with bash.]`;
    }
    return `${shown(bytes.subarray(0, end))}[Lines ${first} to ${first + count - 1}. Go on with offset ${first + count}.]`;
  } finally {
    fs.closeSync(fd);
  }
}

/** The folder is closed to us, or the file is mounted by itself: it can be written but not replaced. */
const IRREPLACEABLE = ['EROFS', 'EBUSY', 'EACCES', 'EPERM', 'EXDEV'];

/** Replaces a file whole, so that a full disk leaves the old one, and another name for it keeps the old bytes. */
export function replace(path: string, bytes: Buffer): void {
  const target = fs.realpathSync.native(path);
  fs.accessSync(target, fs.constants.W_OK);
  const { mode, uid, gid } = fs.statSync(target);
  const draft = join(dirname(target), `.nightjar-${Math.random().toString(36).slice(2)}`);
  try {
    fs.writeFileSync(draft, bytes, { flag: 'wx', mode: 0o600 });
    const made = fs.statSync(draft);
    if (made.uid !== uid || made.gid !== gid) fs.chownSync(draft, uid, gid);
    fs.chmodSync(draft, mode);
    fs.renameSync(draft, target);
  } catch (error) {
    attempt(() => fs.unlinkSync(draft));
    // A group that the sandbox's user namespace does not map gives EINVAL.
    if (![...IRREPLACEABLE, 'EINVAL'].includes(codeOf(error) ?? '')) throw error;
    fs.writeFileSync(target, bytes);
  }
}

/** A model does not see a BOM or line ends, so new text takes them from the file that it replaces. */
function inFormOf(old: Buffer, path: string, content: string): { text: string; note: string } {
  if (!isUtf8(old) && content.includes('\ufffd')) {
    throw new Error(
      `${path} is not UTF-8, and writing \ufffd would lose what it stands for. Use edit, or bash and iconv.`,
    );
  }
  const lines = old.includes(0) ? '' : old.toString('latin1');
  const mostlyCrlf = lines.includes('\r\n') && lines.split('\r\n').length > lines.split(/(?<!\r)\n/).length;
  const lead = old.toString('utf8', 0, 3) === BOM && !content.startsWith(BOM) ? BOM : '';
  const body = mostlyCrlf ? content.replace(/\r?\n/g, '\r\n') : content;
  const kept = [lead && 'BOM', body !== content && 'CRLF line ends'].filter(Boolean).join(' and ');
  const notes = [
    kept && ` It keeps its ${kept}: only bash changes that.`,
    isUtf8(old) ? '' : ' It was not UTF-8, and now is.',
  ];
  return { text: lead + body, note: notes.join('') };
}

export function write(path: string, content: string): string {
  const existing = fs.statSync(path, { throwIfNoEntry: false });
  const old = existing && attempt(() => load(path));
  const { text, note } = old ? inFormOf(old, path, content) : { text: content, note: '' };
  const bytes = Buffer.from(text);
  if (!existing) {
    fs.mkdirSync(dirname(path), { recursive: true });
    fs.writeFileSync(path, bytes);
  } else if (existing.isFile()) {
    replace(path, bytes);
  } else {
    // A hidden file is a device that cannot be opened, and that error is the one to give.
    fs.closeSync(openFile(path).fd);
  }
  return `Wrote ${plural(bytes.length, 'byte')} to ${path}.${note}`;
}
