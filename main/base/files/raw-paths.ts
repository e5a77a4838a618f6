import { listed } from '#shared/base/text';

/**
 * A path below a root, with forward slashes and one character for each byte, because a file name need not be UTF-8.
 * The root itself is ''. Paths become text only where they leave this layer.
 */
export type RawPath = string;

const NOT_ASCII = /[\u0080-\uffff]/;

export const rawOf = (text: string): RawPath => (NOT_ASCII.test(text) ? Buffer.from(text).toString('latin1') : text);

export const textOf = (path: RawPath): string => (NOT_ASCII.test(path) ? Buffer.from(path, 'latin1').toString() : path);

export const onDisk = (root: string, path: RawPath): string | Buffer =>
  NOT_ASCII.test(path) ? Buffer.from(`${rawOf(root)}/${path}`, 'latin1') : path ? `${root}/${path}` : root;

export const childOf = (folder: RawPath, name: string): RawPath => (folder ? `${folder}/${name}` : name);

export const parentOf = (path: RawPath): RawPath => path.slice(0, Math.max(0, path.lastIndexOf('/')));

export const nameOf = (path: RawPath): string => path.slice(path.lastIndexOf('/') + 1);

/** The folders that lead to a path, outermost first, without the root. */
export function ancestorsOf(path: RawPath): RawPath[] {
  const ancestors: RawPath[] = [];
  for (let end = path.indexOf('/'); end > 0; end = path.indexOf('/', end + 1)) ancestors.push(path.slice(0, end));
  return ancestors;
}

export const listOf = (paths: RawPath[]): string => listed(paths.map(textOf));
