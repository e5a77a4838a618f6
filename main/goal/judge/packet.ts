import { headAndTail, plural } from '#shared/base/text';
import type { FileChange } from '#shared/domain/changes';
import type { Flag } from '#shared/domain/flags';
import type { Goal } from '#shared/domain/goal';
import { flagsOf } from '#shared/log/proof';
import { isFresh, type RunState } from '#shared/log/state';
import { type Call, type Evidence, OUTPUT_CHARS } from './evidence.ts';
import type { Files } from './files.ts';
import { fitted, listing, type Part, portion, shares, tokensOf } from './fit.ts';

const FILE_CHARS = 200_000;
const STALE_CHARS = 400;
/** A larger window is better spent on the work itself than on more of the worker's calls. */
const CALL_TOKENS = 16_000;
const ACTION_TOKENS = 4000;
/** For the keys around the parts, and `leftOut`. */
const FRAME_TOKENS = 260;
const EARLIER_WORK =
  'the changes made before this goal was set; flags and originals cover those too, but they are not yours to judge';

const fileLine = ({ status, oldPath, path, binary, added, removed }: FileChange) =>
  `${status} ${oldPath ? `${oldPath} -> ` : ''}${path} (${binary ? 'binary' : `+${added} -${removed}`})`;

function countsOf<E>(entries: E[], keyOf: (entry: E) => string): [string, number][] {
  const counts = new Map<string, number>();
  for (const entry of entries) counts.set(keyOf(entry), (counts.get(keyOf(entry)) ?? 0) + 1);
  return [...counts];
}

function partsOf(state: RunState, { held }: Evidence, { changes, patches, atStart }: Files, allFlags: Flag[]) {
  const checks = held.checks.map((check) => ({ ...check, stale: !isFresh(state, check.seq) }));
  const isStale = (call: Call) => call.seq < held.staleBefore;
  return {
    flags: listing<Flag, Flag>(
      allFlags,
      (flag) => flag,
      (path, flags) => countsOf(flags, (f) => f.kind).map(([kind, n]) => ({ kind, path, detail: plural(n, 'flag') })),
    ),
    files: listing(changes, fileLine, (folder, some) =>
      countsOf(some, (c) => c.status).map(([status, n]) => `${status} ${plural(n, 'file')} under ${folder}`),
    ),
    checks: {
      full: OUTPUT_CHARS,
      at: (chars: number) =>
        checks.map(({ seq, kind, stale, command, exitCode, timedOut, output }) => ({
          seq,
          kind: 'check',
          stale,
          run: kind,
          command: headAndTail(command, 200 + chars),
          exitCode,
          timedOut: timedOut || undefined,
          output: chars === 0 ? undefined : headAndTail(output, stale ? Math.ceil(chars / 3) : chars),
        })),
    },
    patches: portion(patches, { least: 800, full: FILE_CHARS }, headAndTail),
    atStart: portion(atStart, { least: 400, full: FILE_CHARS }, (file, chars) => ({
      path: file.path,
      text: headAndTail(file.text, chars),
    })),
    messages: portion(held.messages.toReversed(), { least: 400, full: OUTPUT_CHARS }, headAndTail),
    calls: portion(held.calls.toReversed(), { least: 1000, full: OUTPUT_CHARS }, (call, chars) => ({
      seq: call.seq,
      kind: 'call',
      stale: isStale(call),
      tool: call.tool,
      subagent: call.subagent || undefined,
      subject: headAndTail(call.subject, isStale(call) ? STALE_CHARS : chars),
      status: call.status,
      exitCode: call.exitCode,
      timedOut: call.timedOut || undefined,
      output: headAndTail(call.output, isStale(call) ? STALE_CHARS : chars),
    })),
  };
}

/** The judge's one user message. It is over `tokens` only if the goal and the least of every part are. */
export function packetOf(state: RunState & { goal: Goal }, evidence: Evidence, source: Files, tokens: number) {
  const { goal, start, goalStart, afterAccept } = state;
  const allFlags = flagsOf(state);
  const { objective, personsWording, checks: commands } = goal;
  const asked = { objective, personsWording, checks: commands, folder: state.folder };
  const { held } = evidence;
  const parts = partsOf(state, evidence, source, allFlags);
  let left = tokens - tokensOf([asked, afterAccept]) - FRAME_TOKENS - tokensOf(parts.checks.at(0));
  const take = <T>(part: Part<T>, most: number): T => {
    const value = fitted(part, Math.min(most, left));
    left -= tokensOf(value);
    return value;
  };
  const wants = (part: Part<unknown>, most = Infinity) => Math.min(most, tokensOf(part.at(part.full)));

  const flags = take(parts.flags, left / 2);
  const files = take(parts.files, left / 2);
  const [forMessages = 0, forStart = 0, forChecks = 0, forCalls = 0, forActions = 0] = shares(
    [
      { weight: 2, wants: wants(parts.messages) },
      { weight: 3, wants: wants(parts.atStart) },
      { weight: 2, wants: wants(parts.checks) },
      { weight: 3, wants: wants(parts.calls, CALL_TOKENS) },
      { weight: 1, wants: Math.min(ACTION_TOKENS, tokensOf([...held.actions.keys()])) },
      { weight: 5, wants: wants(parts.patches) },
    ],
    left,
  );
  const messages = take(parts.messages, forMessages);
  const atStart = take(parts.atStart, forStart);
  const calls = take(parts.calls, forCalls);
  const firstShown = calls.at(-1)?.seq ?? Infinity;
  const earlier = [...held.actions].filter(([, seq]) => seq < firstShown).map(([action]) => action);
  const actions = take({ full: earlier.length, at: (count) => earlier.slice(0, count) }, forActions);
  left += tokensOf(parts.checks.at(0));
  const checks = take(parts.checks, forChecks + tokensOf(parts.checks.at(0)));
  const patches = take(parts.patches, left);

  const missing = (count: number, what: string) => (count > 0 ? [`${what}: ${count}`] : []);
  const records = [
    ...calls.toReversed(),
    { seq: evidence.checkpoint.seq, kind: 'diff', stale: false, files, patch: patches.join('') },
    ...(held.flagsSeq ? [{ seq: held.flagsSeq, kind: 'flags', stale: false, flags }] : []),
    ...checks,
  ];
  return {
    goal: asked,
    personsMessages: messages.length > 0 ? messages.toReversed() : undefined,
    filesAtStart: atStart.length > 0 ? atStart : undefined,
    earlierActions: actions.length > 0 ? actions : undefined,
    afterAccept: afterAccept?.command,
    evidence: records,
    leftOut: [
      ...(start === goalStart ? [] : [EARLIER_WORK]),
      ...missing(held.callCount - calls.length, 'earlier calls'),
      ...missing(source.changes.length - patches.length, 'changed files whose patch is not shown'),
      ...missing(patches.filter((patch, n) => patch !== source.patches[n]).length, 'patches cut in the middle'),
      ...missing(source.atStart.length - atStart.length, 'files that the goal names'),
      ...missing(held.messages.length - messages.length, 'earlier messages of the person'),
      ...(files.length < source.changes.length ? ['the names of files that are counted by folder'] : []),
      ...(flags.length < allFlags.length ? ['the details of flags that are counted by folder'] : []),
    ],
  };
}
