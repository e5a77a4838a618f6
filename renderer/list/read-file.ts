import { parseList, type WrittenItem } from '#shared/lists/markdown';

const MAX_BYTES = 1_000_000;
const MARKS: Record<string, string> = { '255,254': 'utf-16le', '254,255': 'utf-16be' };

/** The items of a Markdown file. It throws to say what is wrong. */
export async function itemsInFile(file: File): Promise<WrittenItem[]> {
  if (file.size > MAX_BYTES) throw new Error(`${file.name} is larger than 1 MB.`);
  const bytes = new Uint8Array(await file.arrayBuffer());
  const text = new TextDecoder(MARKS[bytes.subarray(0, 2).join()]).decode(bytes);
  if (text.includes('\uFFFD') || text.includes('\0'))
    throw new Error(`${file.name} is not UTF-8 text. Save it as UTF-8.`);
  const items = parseList(text);
  if (items.length === 0) throw new Error(`${file.name} holds no item that is still to do.`);
  return items;
}
