import type { Message } from '#shared/domain/model';
import { attempt } from '../../base/attempt.ts';
import type { Blobs } from '../../log/blobs.ts';
import { estimateTokens } from '../../model/tokens.ts';
import type { Call } from './evidence.ts';

const MOST_IMAGES = 6;

/** A message with one image, and the records that hold it. */
export interface Picture {
  seqs: number[];
  message: Message & { role: 'user' };
}

/** The first images of these calls that fit. Each has a message of its own, which ties it to its records. */
export function picturesOf(calls: Call[], blobs: Pick<Blobs, 'read'> | undefined, tokens: number): Picture[] {
  const byBlob = new Map<string, { mediaType: string; seqs: number[] }>();
  for (const { seq, images = [] } of calls) {
    for (const { blob, mediaType } of images) {
      if (!byBlob.get(blob)?.seqs.push(seq)) byBlob.set(blob, { mediaType, seqs: [seq] });
    }
  }
  const pictures: Picture[] = [];
  let left = tokens;
  for (const [blob, { mediaType, seqs }] of byBlob) {
    const base64 = attempt(() => blobs?.read(blob).toString('base64'));
    if (!base64) continue;
    const text = `The image of the record with seq ${seqs.join(' and ')}:`;
    const message = { role: 'user' as const, text, images: [{ mediaType, base64 }] };
    left -= estimateTokens(message);
    if (left < 0 || pictures.push({ seqs, message }) === MOST_IMAGES) break;
  }
  // The newest were chosen first. They are read in the order in which they were made.
  return pictures.sort((a, b) => Math.min(...a.seqs) - Math.min(...b.seqs));
}
