// What zod, the file system and git complain of, in words for a person. Each result is a sentence without its full stop.
import type * as z from 'zod';

const KINDS: Record<string, string> = {
  string: 'text',
  number: 'a number',
  int: 'a whole number',
  boolean: 'true or false',
  array: 'a list',
  object: 'an object',
  record: 'an object',
};
const UNITS: Record<string, string> = { string: 'character', array: 'item' };

const quoted = (values: unknown[]) => values.map((value) => JSON.stringify(value)).join(', ');

function boundWords(side: 'least' | 'most', bound: number | bigint, origin: string, inclusive?: boolean): string {
  const [unit, number] = [UNITS[origin], bound.toLocaleString('en')];
  if (unit && side === 'least' && bound === 1) return 'must not be empty';
  if (unit) return `must have at ${side} ${number} ${unit}s`;
  if (bound === Number.MAX_SAFE_INTEGER) return 'is too large';
  return `must be ${inclusive ? `at ${side}` : side === 'least' ? 'above' : 'below'} ${number}`;
}

/** What is wrong with a value, to follow its name. */
export function faultWords(issue: z.core.$ZodRawIssue): string {
  switch (issue.code) {
    case 'invalid_type':
      return issue.input === undefined ? 'is missing' : `must be ${KINDS[issue.expected] ?? issue.expected}`;
    case 'too_small':
      return boundWords('least', issue.minimum, issue.origin, issue.inclusive);
    case 'too_big':
      return boundWords('most', issue.maximum, issue.origin, issue.inclusive);
    case 'invalid_value':
      return `must be ${issue.values.length > 1 ? 'one of ' : ''}${quoted(issue.values)}`;
    case 'unrecognized_keys':
      return `cannot have ${quoted(issue.keys)}`;
    case 'invalid_format':
      return issue.format === 'url' ? 'must be an address such as https://example.com' : 'is not in the right form';
    default:
      return 'is not one of the things that it may be';
  }
}

/** `@` stands for the path. */
const SYSTEM: Record<string, string> = {
  ENOENT: '@ does not exist',
  EACCES: 'You have no permission for @',
  EPERM: 'The system does not permit this for @',
  EROFS: '@ is on a read-only disk',
  ENOSPC: 'No space left on the disk that holds @. Free some, and try again',
  EDQUOT: 'No space left in your quota on the disk that holds @. Free some, and try again',
  EISDIR: '@ is a folder, where a file is needed',
  ENOTDIR: '@ needs a folder where there is a file',
  EEXIST: '@ already exists',
  ENOTEMPTY: '@ is not empty',
  EBUSY: '@ is in use by another program. Close that, and try again',
  ELOOP: '@ is a link that cannot be followed',
  ENAMETOOLONG: 'The name of @ is too long',
  EMFILE: 'Too many files are open to use @. Close other programs, and try again',
  EIO: 'The disk failed while using @',
};

/** Node words a failed call as `ENOENT: no such file or directory, open '/a'`, or as `spawn git ENOENT`. */
export function systemWords(error: Error & { code?: string; syscall?: string; path?: string; dest?: string }) {
  const { code = '', syscall, path, dest, message } = error;
  if (syscall?.startsWith('spawn') && path) {
    const cause =
      code === 'ENOENT' ? 'was not found' : code === 'EACCES' ? 'may not be run' : `did not start (${code})`;
    return `The program ${path} ${cause}`;
  }
  if (!syscall || !message.startsWith(`${code}: `)) return undefined;
  // Of two paths, either may be the one at fault.
  const subject = path && dest ? `${path} or ${dest}` : (path ?? 'the file');
  const words = SYSTEM[code] ?? `@ cannot be used: ${message.slice(code.length + 2).split(',')[0]}`;
  return words.replace('@', () => subject).replace(/^the /, 'The ');
}

const GIT: [RegExp, (found: string) => string][] = [
  [/No space left|Disk quota exceeded/, () => 'No space left on the disk for git. Free some, and try again'],
  [
    /Unable to create '(.+\.lock)': File exists/,
    (lock) => `Another git command is using the repository. Try again, or if none is running, delete ${lock}`,
  ],
  [
    /not a git repository: '?([^'\n]+)/,
    (folder) => `The git directory ${folder} is missing or damaged, so git cannot read it`,
  ],
  [
    /bad config line (\d+ in file .+)/,
    (place) => `The repository's settings cannot be read. Mend line ${place.replace(' in file ', ' of ')}`,
  ],
  [
    /Permission denied|insufficient permission|Read-only file system/,
    () => "Git has no permission for some of the repository's files. Check who owns them",
  ],
  [
    /bad object|corrupt|is empty|not a tree object|unable to read (?:tree|[\da-f]{40})|Not a valid object|index file smaller|bad signature/,
    () => "Some of git's data is missing or damaged",
  ],
];

/** For a failure of our git runner. Unless its cause is plain, what git said is kept, without its labels and hints. */
export function gitWords(message: string): string | undefined {
  const [, said] = /^git \S+ failed: (.+)/s.exec(message) ?? [];
  if (!said) return undefined;
  const lines = said.split('\n').filter((line) => line.trim() && !line.startsWith('hint:'));
  const quote = (lines.find((line) => /^(fatal|error): /.test(line)) ?? lines[0] ?? '').replace(/^\w+: |\.$/g, '');
  for (const [pattern, words] of GIT) {
    const found = pattern.exec(said);
    if (found) return found[1] ? words(found[1]) : `${words('')} (${quote})`;
  }
  return `Git could not do its part: ${quote}`;
}
