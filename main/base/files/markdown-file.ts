import { mkdir, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';

/** Writes a page, and beside it the images that it shows, which are in base64 by name. */
export async function writeMarkdown(file: string, page: { markdown: string; images: Record<string, string> }) {
  await mkdir(dirname(file), { recursive: true });
  await writeFile(file, page.markdown);
  for (const [name, image] of Object.entries(page.images)) await writeFile(join(dirname(file), name), image, 'base64');
}
