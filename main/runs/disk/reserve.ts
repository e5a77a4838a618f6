// A file that holds a little of the disk, so that a run can still be logged, read, accepted and freed when the rest is full.
import { randomBytes } from 'node:crypto';
import { existsSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { freeBytesAt } from '../../workspace/files.ts';

const RESERVE_BYTES = 8 << 20;

const reserveIn = (dataDir: string) => join(dataDir, 'reserve');

export function keepReserve(dataDir: string): void {
  const file = reserveIn(dataDir);
  if (existsSync(file) || freeBytesAt(dataDir) < 4 * RESERVE_BYTES) return;
  try {
    // Not zeros, which some file systems do not store.
    writeFileSync(file, Buffer.alloc(RESERVE_BYTES, randomBytes(1 << 17)));
  } catch {
    // A run can do without it, and the next one tries again.
    releaseReserve(dataDir);
  }
}

export const releaseReserve = (dataDir: string): void => rmSync(reserveIn(dataDir), { force: true });

export function makeRoomForCommand(dataDir: string): void {
  if (freeBytesAt(dataDir) < RESERVE_BYTES) releaseReserve(dataDir);
}
