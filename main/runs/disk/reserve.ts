// Files that hold a little of the disk, so that a run can still be logged, read, accepted and freed when the rest is full.
import { randomBytes } from 'node:crypto';
import { existsSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { freeBytesAt, LOW_DISK_BYTES } from '../../base/files/raw-files.ts';

/** They are given up one at a time, since whatever filled the disk may take each as it comes free. */
const PIECES = 8;
const PIECE_BYTES = 2 << 20;

const piecesIn = (dataDir: string) => Array.from({ length: PIECES }, (_, n) => join(dataDir, 'reserve', String(n)));

export function keepReserve(dataDir: string): void {
  const missing = piecesIn(dataDir).filter((piece) => !existsSync(piece));
  if (missing.length === 0 || freeBytesAt(dataDir) < LOW_DISK_BYTES) return;
  // Not zeros, which some file systems do not store.
  const bytes = Buffer.alloc(PIECE_BYTES, randomBytes(1 << 17));
  try {
    mkdirSync(join(dataDir, 'reserve'), { recursive: true });
    for (const piece of missing) writeFileSync(piece, bytes);
  } catch {
    // A run can do without it, and the next one tries again.
  }
}

export function drawOnReserve(dataDir: string): void {
  const piece = piecesIn(dataDir).find(existsSync);
  if (piece) rmSync(piece, { force: true });
}

export function makeRoomForCommand(dataDir: string): void {
  if (freeBytesAt(dataDir) < PIECE_BYTES / 2) drawOnReserve(dataDir);
}
