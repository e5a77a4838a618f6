import { headAndTail } from '../../base/text.ts';
import { type Flag, runFlag } from '../../domain/flags.ts';
import type { RunEvent } from '../events.ts';
import type { RunState } from '../state.ts';

const MAX_LASTING = 50;
const QUOTED_CHARS = 200;

export function withLasting({ lastingFlags }: RunState, added: Flag[]): Flag[] {
  const isNew = ({ kind, detail }: Flag) => !lastingFlags.some((flag) => flag.kind === kind && flag.detail === detail);
  return [...lastingFlags, ...added.filter(isNew)].slice(0, MAX_LASTING);
}

const quoted = (texts: string[]) => headAndTail(texts.join(' ; '), QUOTED_CHARS).replace(/\s+/g, ' ');

/** A run is held to what the person first asked for, so each change to the measure of "done" is flagged. */
export function flagsOfGoalChange(
  state: RunState,
  { source, data: { action, goal } }: RunEvent<'goal/change'>,
): Flag[] {
  const { lastGoal: before, usage } = state;
  if (!goal || !before || (action !== 'edit' && action !== 'create')) return [];
  const flags: Flag[] = [];
  if (source.kind === 'model') {
    if (goal.objective !== before.objective)
      flags.push(runFlag('goal-reworded', `It was: ${quoted([before.objective])}`));
    if (goal.maxRounds > before.maxRounds)
      flags.push(runFlag('cap-raised', `From ${before.maxRounds} to ${goal.maxRounds}.`));
  }
  // Mending a command before any work was done casts no doubt, and nor does a new goal that adds checks of its own.
  if (usage.requests === 0) return flags;
  const removed = before.checks.filter((check) => !goal.checks.includes(check));
  const added = action === 'edit' ? goal.checks.filter((check) => !before.checks.includes(check)) : [];
  const isKept = (text: string) => action === 'create' || goal.criteria?.some((each) => each.text === text);
  const dropped = (before.criteria ?? []).map(({ text }) => text).filter((text) => !isKept(text));
  const changes = [
    dropped.length > 0 && `Criteria removed or reworded: ${quoted(dropped)}`,
    removed.length > 0 && `Removed: ${quoted(removed)}`,
    added.length > 0 && `Added: ${quoted(added)}`,
    action === 'edit' && goal.setup !== before.setup && `Setup is now: ${quoted([goal.setup ?? 'none'])}`,
  ].filter(Boolean);
  return changes.length > 0 ? [...flags, runFlag('checks-edited', changes.join(' · '))] : flags;
}
