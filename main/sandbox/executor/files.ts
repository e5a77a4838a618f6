import { isUtf8 } from 'node:buffer';
import * as fs from 'node:fs';
import { dirname, join } from 'node:path';
import { setImmediate as breathe } from 'node:timers/promises';
import { codeOf } from '#shared/base/errors';
import { numbered } from '#shared/base/line-numbers';
import { plural } from '#shared/base/text';
import { imageTooLarge, imageTypeOf, MAX_IMAGE_BYTES } from '#shared/domain/images';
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

/** As many whole lines as fit in a result with their numbers, or else the start of one. */
function page(bytes: Buffer, first: number, limit: number): string {
  const lines: string[] = [];
  let end = 0;
  for (let room = PAGE_BYTES; lines.length < limit && end < bytes.length; ) {
    const next = bytes.indexOf(NEWLINE, end) + 1 || bytes.length;
    const line = numbered(bytes.toString('utf8', end, next), first + lines.length);
    room -= Buffer.byteLength(line);
    if (room < 0) break;
    lines.push(line);
    end = next;
  }
  const shown = (text: string) => (isUtf8(bytes.subarray(0, end)) ? '' : NOT_UTF8) + text;
  if (end === bytes.length) return shown(lines.join(''));
  const next = first + lines.length;
  if (next > first) return shown(`${lines.join('')}[Lines ${first} to ${next - 1}. Go on with offset ${next}.]`);

  end = Math.min(PAGE_BYTES, countLines(bytes, 1).end || bytes.length) - 1;
  // Back to the start of a character.
  for (const least = end - 3; end > least && bytes.readUInt8(end) >> 6 === 0b10; ) end--;
  const start = numbered(bytes.toString('utf8', 0, end), first);
  return shown(`${start}\n[Line ${first} is cut here. Read the rest of it with bash.]`);
}

const window = Buffer.allocUnsafe(PAGE_BYTES + 1);

/** `offset` is the first line, counted from 1. Memory stays flat whatever the file's size. */
export async function read(
  path: string,
  range: { offset?: number; limit?: number },
  signal: AbortSignal,
): Promise<{ text: string; image?: string }> {
  const first = Math.max(1, range.offset ?? 1);
  const { fd, size } = openFile(path);
  const readAt = (position: number) => window.subarray(0, fs.readSync(fd, window, 0, window.length, position));
  try {
    let position = 0;
    let skipped = 0;
    let bytes = readAt(0);
    if (bytes.length === 0) return { text: '(empty file)' };
    // Two of the signatures are plain letters, with which a text may begin too.
    if (imageTypeOf(bytes) && (bytes.includes(0) || !isUtf8(bytes.subarray(0, 4)))) {
      if (size > MAX_IMAGE_BYTES) throw new Error(imageTooLarge(plural(size, 'byte')));
      return { text: '', image: fs.readFileSync(fd).toString('base64') };
    }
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
      throw new Error(
        `${path} is binary or UTF-16 (${plural(size, 'byte')}), and no PNG, JPEG, GIF or WebP. Look at it with bash.`,
      );
    return { text: page(bytes, first, Math.max(1, range.limit ?? PAGE_LINES)) };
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
