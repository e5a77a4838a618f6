// What the tools of other harnesses call things, which is what models have learnt to send.
import { NightjarError } from '#shared/base/errors';

export type Args = Record<string, unknown>;

/** Case and separators never matter, except in a flag such as `-C`. */
export const folded = (word: string): string => (/^-\w$/.test(word) ? word : word.toLowerCase().replace(/[\s_-]/g, ''));

/** For each of our words, the others that can only mean it. A word counts only where ours is expected. */
const SYNONYMS: Record<string, string> = {
  // Tools
  bash: 'shell shell_command exec exec_command execute_command execute_bash run_command run_shell_command run_terminal_cmd',
  read: 'read_file view view_file view_image snapshot',
  write: 'write_file write_to_file create_file',
  edit: 'edit_file str_replace replace search_replace',
  grep: 'grep_files grep_search search_file_content rg',
  glob: 'glob_file_search include includes include_pattern file_pattern glob_pattern file_glob globs',
  web_fetch: 'fetch',
  subagent: 'task agent',
  // Arguments
  command: 'cmd script',
  background: 'run_in_background is_background',
  id: 'job job_id bash_id shell_id task_id',
  path: 'file_path file filename absolute_path target_file dir dir_path directory target_directory',
  offset: 'start_line',
  limit: 'head_limit max_results',
  content: 'contents file_text text',
  old: 'old_string old_str old_text search',
  new: 'new_string new_str new_text replace replacement',
  all: 'replace_all',
  pattern: 'query regex glob glob_pattern',
  context: '-C context_lines',
  before: '-B before_context',
  after: '-A after_context',
  ignore_case: '-i case_insensitive',
  hosts: 'host',
  target: 'selector',
  text: 'value',
  task: 'prompt',
  // Values
  open: 'navigate goto',
  type: 'fill',
  stop: 'kill',
  complete: 'completed',
};
const OTHER_WORDS = new Map(Object.entries(SYNONYMS).map(([ours, others]) => [ours, others.split(' ').map(folded)]));

/** The one of `ours` that a word stands for, if there is just one. */
export function wordMeant(word: string, ours: readonly string[]): string | undefined {
  if (ours.includes(word)) return word;
  const plain = folded(word);
  const same = ours.filter((one) => folded(one) === plain);
  const found = same.length > 0 ? same : ours.filter((one) => OTHER_WORDS.get(one)?.includes(plain));
  return found.length === 1 ? found[0] : undefined;
}

/** Arguments that change nothing about what a call does. */
export const REMARKS = 'description explanation justification prompt subagent_type max_output_tokens yield_time_ms -n'
  .split(' ')
  .map(folded);

export const unclear = (why: string) => new NightjarError('bad-input', `Not run: ${why}`);

const quoted = (word: string) => (/^[\w@%+:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`);

function commandLine(argv: unknown): unknown {
  if (!Array.isArray(argv) || argv.length < 2 || !argv.every((word) => typeof word === 'string')) return argv;
  const [program = '', flag = '', script] = argv;
  if (argv.length === 3 && /(^|\/)(ba|z)?sh$/.test(program) && /^-l?c$/.test(flag)) return script;
  if (/\s/.test(program) || argv.some((word) => /^(\|\|?|&&|\d?>>?|<|2>&1)$/.test(word)))
    throw unclear('that list may be several commands or the words of one. Give `command` as one string.');
  return argv.map(quoted).join(' ');
}

const SECONDS: Record<string, number> = { ms: 0.001, s: 1, sec: 1, second: 1, m: 60, min: 60, minute: 60, h: 3600 };

function seconds(value: unknown, unitOf: (amount: number) => string): unknown {
  const [, digits, unit] = /^(\d+(?:\.\d+)?) ?(ms|s|sec|second|m|min|minute|h)?s?$/.exec(String(value).trim()) ?? [];
  if (!digits) return value;
  const factor = SECONDS[unit ?? unitOf(Number(digits))] ?? 1;
  return factor < 1 ? Number(digits) / 1000 : Number(digits) * factor;
}

/** Some harnesses count a bare `timeout` in seconds, and others in ms. Only a number like 1800 is likely in both. */
function likelyUnit(amount: number): string {
  if (amount < 1000) return 's';
  if (amount >= 10_000 || amount % 500 === 0) return 'ms';
  throw unclear(`a timeout of ${amount} may be seconds or ms. Use timeout_seconds.`);
}

function viewportText(value: unknown): unknown {
  const { width, height, ...more } = Object(value);
  const sides = Array.isArray(value) ? value : width && Object.keys(more).length === 0 ? [width, height] : undefined;
  return sides?.join('x') ?? (typeof value === 'string' ? value.trim().replace(/\s*[X×*,x]\s*/, 'x') : value);
}

/** An argument that holds one of ours in another form. */
interface Form {
  ours: string;
  /** The names under which it comes. */
  from: string[];
  /** `args` has what has been understood so far. */
  convert(value: unknown, args: Args): unknown;
  /** It adds to our argument, and does not stand in for it. */
  adds?: true;
}

/** In the order in which they apply. */
export const FORMS: Form[] = [
  { ours: 'command', from: ['command'], convert: commandLine },
  {
    ours: 'command',
    from: ['workdir', 'cwd', 'working_directory', 'directory', 'dir_path'],
    adds: true,
    convert(folder, { command }) {
      if (typeof folder !== 'string') throw unclear('the working folder must be one path.');
      if (folder === '.' || typeof command !== 'string') return command;
      const [, home = '', rest] = /^(~\/|~$)?(.*)$/s.exec(folder.replace(/^-/, './-')) ?? [];
      return `cd ${home}${rest ? quoted(rest) : ''} || exit; ${command}`;
    },
  },
  {
    ours: 'timeout_seconds',
    from: ['timeout_seconds', 'timeout_sec', 'timeout_secs'],
    convert: (value) => seconds(value, () => 's'),
  },
  { ours: 'timeout_seconds', from: ['timeout_ms'], convert: (value) => seconds(value, () => 'ms') },
  { ours: 'timeout_seconds', from: ['timeout'], convert: (value) => seconds(value, likelyUnit) },
  { ours: 'limit', from: ['end_line'], convert: (last, { offset }) => Number(last) - Number(offset || 1) + 1 || -1 },
  { ours: 'glob', from: ['glob'], convert: (globs) => (Array.isArray(globs) ? globs.join(',') : globs) },
  {
    ours: 'ignore_case',
    from: ['case_sensitive'],
    convert: (value) => ({ true: false, false: true })[String(value).toLowerCase()] ?? value,
  },
  { ours: 'viewport', from: ['viewport'], convert: viewportText },
];
