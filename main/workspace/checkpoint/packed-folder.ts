// A folder's record as it is kept on disk. Times written as decimals would take a new process longer to read than to check.
import type { Folder } from './scan.ts';

export interface PackedFolder extends Omit<Folder, 'entries'> {
  names: string[];
  /** In base64, a row of doubles for each name. */
  rows: string;
}

const KINDS = ['folder', 'stored', 'recent', 'unreadable', 'too-large'] as const;
const COLUMNS = 6;

export function pack({ entries, ...own }: Folder): PackedFolder {
  const rows = new Float64Array(entries.size * COLUMNS);
  [...entries.values()].forEach((entry, row) => {
    if (entry === 'folder') return;
    rows.set([KINDS.indexOf(entry.state), entry.ino, entry.ctime, entry.mtime, entry.size, entry.mode], row * COLUMNS);
  });
  return { ...own, names: [...entries.keys()], rows: Buffer.from(rows.buffer).toString('base64') };
}

export function unpack({ ino, ctime, state, names, rows }: PackedFolder): Folder {
  const cells = new Float64Array(names.length * COLUMNS);
  Buffer.from(cells.buffer).write(rows, 'base64');
  const entries: Folder['entries'] = new Map();
  let at = 0;
  const cell = (column: number) => cells[at + column] as number;
  for (const name of names) {
    const state = KINDS[cell(0)] ?? 'recent';
    entries.set(
      name,
      state === 'folder'
        ? state
        : { ino: cell(1), ctime: cell(2), mtime: cell(3), size: cell(4), mode: cell(5), state },
    );
    at += COLUMNS;
  }
  return { ino, ctime, state, entries };
}
