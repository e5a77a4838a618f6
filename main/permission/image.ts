import { type ImageType, imageTooLarge, imageTypeOf, MAX_IMAGE_BYTES, MAX_IMAGE_SIDE } from '#shared/domain/images';
import { attempt } from '../base/attempt.ts';
import type { Blobs } from '../log/blobs.ts';
import { done, failed, type ToolOutcome } from './outcome.ts';

/** An endpoint refuses the whole request over a file that was cut short. */
const IS_WHOLE: Record<ImageType, (bytes: Buffer) => boolean> = {
  'image/png': (bytes) => bytes.includes('IEND'),
  'image/jpeg': (bytes) => bytes.includes('ffd9', 'hex'),
  'image/gif': (bytes) => bytes.includes('003b', -1024, 'hex'),
  'image/webp': (bytes) => bytes.readUInt32LE(4) + 8 <= bytes.length,
};

/** The outcome of reading an image. The executor sent the bytes, so all that is said of them is found out here. */
export async function imageOutcome(base64: string, blobs: Blobs): Promise<ToolOutcome> {
  const { imageMeta } = await import('image-meta');
  const bytes = Buffer.from(base64, 'base64');
  const mediaType = imageTypeOf(bytes);
  const { width, height } = (mediaType && IS_WHOLE[mediaType](bytes) && attempt(() => imageMeta(bytes))) || {};
  if (!mediaType || !width || !height) return failed('The image is damaged or cut short, so it cannot be shown.');
  const size = `${width}x${height} pixels, ${bytes.length} bytes`;
  if (Math.max(width, height) > MAX_IMAGE_SIDE || bytes.length > MAX_IMAGE_BYTES) return failed(imageTooLarge(size));
  return { ...done(`An image: ${mediaType}, ${size}.`), images: [{ mediaType, blob: blobs.save(bytes) }] };
}
