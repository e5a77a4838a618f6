import { mkdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import writeFileAtomic from 'write-file-atomic';
import { NightjarError } from '#shared/base/errors';
import { sha256 } from '../base/digest.ts';

/** Files beside the log, named by their hash, for what is too large to go in a line. */
export function blobsOf(runDir: string) {
  return {
    save(bytes: Buffer): string {
      const name = sha256(bytes);
      mkdirSync(join(runDir, 'blobs'), { recursive: true });
      writeFileAtomic.sync(join(runDir, 'blobs', name), bytes, { mode: 0o600 });
      return name;
    },
    read(name: string): Buffer {
      if (!/^[0-9a-f]{64}$/.test(name)) throw new NightjarError('bad-input', 'That is not the name of a blob.');
      return readFileSync(join(runDir, 'blobs', name));
    },
  };
}
export type Blobs = ReturnType<typeof blobsOf>;
