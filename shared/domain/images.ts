/** Endpoints take 5 MB of base64, and no longer side. */
export const MAX_IMAGE_BYTES = 3_750_000;
export const MAX_IMAGE_SIDE = 8000;

/** The kinds that model endpoints take, by how their files begin. */
const SIGNATURES = {
  'image/png': /^89504e470d0a1a0a/,
  'image/jpeg': /^ffd8ff/,
  'image/gif': /^474946383[79]61/,
  'image/webp': /^52494646.{8}57454250/,
};
export type ImageType = keyof typeof SIGNATURES;

export const IMAGE_TYPES = Object.keys(SIGNATURES);

export function imageTypeOf(bytes: Uint8Array): ImageType | undefined {
  const start = Array.from(bytes.subarray(0, 12), (byte) => byte.toString(16).padStart(2, '0')).join('');
  return (IMAGE_TYPES as ImageType[]).find((type) => SIGNATURES[type].test(start));
}

export const imageTooLarge = (size: string): string =>
  `The image is too large to show: ${size}. The limits are ${MAX_IMAGE_BYTES / 1e6} MB and ${MAX_IMAGE_SIDE} pixels a side. ` +
  'Read a smaller or cropped copy, made in ~.';
