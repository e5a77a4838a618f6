// Takes a list from item to item. What to do next is read from the logs each time round.
import type { Parsed } from '#shared/api/api';
import { dollars } from '#shared/base/text';
import { Halt } from '#shared/domain/halt';
import { type ListState, waitingIn } from '#shared/lists/state';
import { HOST, type Human } from '#shared/log/source';
import { pastDeadline } from '../../goal/budgets.ts';
import { changeGoal } from '../../goal/change.ts';
import { goalCommands } from '../commands/goal.ts';
import { newRunId } from '../lifecycle/create.ts';
import type { Registry } from '../registry.ts';
import { checksOf, makeItemRun } from './new-item.ts';
import type { ListJournal } from './store.ts';
import { builtOn, type Entry, entriesOf, isStarted, type Started, usageOf } from './view.ts';

const LOOK_EVERY_MS = 250;

/** What a person changed as they resumed the list. The items that had started are told of it as they go on. */
export type Change = Omit<Parsed<'resumeList'>, 'listId'>;

function spentCap(list: ListState, entries: Entry[], now: number): Halt | undefined {
  const { maxTokens, maxCost } = list.config.budgets;
  const { tokens, knownCost } = usageOf(entries);
  const [spent, cap] = [tokens, maxTokens].map((each) => each.toLocaleString('en'));
  if (now >= list.deadline) return pastDeadline(list);
  if (tokens >= maxTokens) return new Halt('token-cap', `The list has spent ${spent} tokens, and the cap is ${cap}.`);
  if (maxCost === null || knownCost < maxCost) return undefined;
  return new Halt('cost-cap', `The list has spent ${dollars(knownCost)}, and the cap is ${dollars(maxCost)}.`);
}

/** Resolves once it has logged that the list is finished, and throws the `Halt` of any other stop. */
export async function workThrough(
  runs: Registry,
  journal: ListJournal,
  human: Human,
  change: Change,
  signal: AbortSignal,
) {
  const { clock } = runs.app;
  const tried = new Set<number>();

  function isDue({ id, standing, view: { stopped, state } }: Started): boolean {
    const hasMoreRounds = stopped?.stop === 'round-cap' && !state.discarded && (change.maxRounds ?? 0) > state.rounds;
    // One whose requests have all been decided goes on as often as that happens.
    if (standing === 'stopped' && stopped?.stop === 'parked') return true;
    return !tried.has(id) && (standing === 'stopped' || hasMoreRounds);
  }

  async function resume(entries: Entry[], entry: Started): Promise<void> {
    const { runId, view } = entry;
    const checks = change.checks && checksOf(journal.state, [...builtOn(entries, view.state), entry]);
    await goalCommands(runs).resume({ ...change, checks, runId, revision: view.state.goal?.revision ?? null }, human);
  }

  async function start(entries: Entry[], id: number): Promise<void> {
    const item = journal.state.items.find((each) => each.id === id);
    if (!item) return;
    const { runId = newRunId(clock.now()) } = item;
    if (!item.runId) journal.append('item/started', HOST, { id, runId });
    await makeItemRun(runs, journal.state, entries, { ...item, runId }, human);
    const { startAt = 0, anyway } = journal.state;
    await runs.with(runId, (run) => {
      // Only an event of the process that holds the run arms its goal.
      changeGoal(run.journal, human, 'resume');
      runs.drive(run, human, { kind: 'work', anyway, startAt: startAt > clock.now() ? startAt : undefined });
    });
  }

  for (let latest: number | undefined; ; ) {
    const entries = await entriesOf(runs, journal.state);
    const started = entries.filter(isStarted);
    const going = started.filter(({ standing }) => standing === 'going');
    if (signal.aborted) {
      for (const { runId } of going) runs.driver(runId)?.stop(signal.reason);
      await Promise.all(going.map(({ runId }) => runs.whenStopped(runId)));
      throw signal.reason;
    }
    // An item that a person has resumed by itself goes first. It may be in another process.
    if (going[0]) {
      const { runId } = going[0];
      await (runs.driver(runId) ? runs.whenStopped(runId) : clock.sleepUntil(clock.now() + LOOK_EVERY_MS, signal));
      continue;
    }
    const { standing, view } = started.find(({ id }) => id === latest) ?? {};
    // Only the list's own stop interrupts an item from outside, so this one failed by itself. One that parked has been answered.
    if (standing === 'stopped' && view?.stopped && !['interrupted', 'parked'].includes(view.stopped.stop))
      throw Object.assign(new Halt(view.stopped.stop, view.stopped.detail), {
        byPerson: view.stopped.stop === 'paused',
      });

    const due = started.find(isDue);
    // A person may have changed the waiting items while the others were read.
    const next = due ?? entries.find(({ runId, view }) => runId && !view) ?? waitingIn(journal.state)[0];
    if (!next) return journal.append('list/stopped', HOST, { stop: 'finished', detail: '' });
    const spent = spentCap(journal.state, entries, clock.now());
    if (spent) throw spent;
    latest = next.id;
    tried.add(latest);
    await (due ? resume(entries, due) : start(entries, latest));
  }
}
