// The hidden tests are laid over a delivery only to run. The worker hears the names of those that fail, and no more.
import { rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { HiddenTrial } from '#shared/api/view';
import { chosenFolder } from '#shared/domain/folder';
import type { Goal } from '#shared/domain/goal';
import { Halt } from '#shared/domain/halt';
import type { HiddenTests } from '#shared/domain/plan';
import type { RunEvent } from '#shared/log/events';
import { hiddenTestsPass } from '#shared/log/proof';
import { HOST } from '#shared/log/source';
import { checkpointsOf, passed } from '#shared/log/state';
import { doubtAbout } from '#shared/words/rehearsal';
import { makeFolder } from '../../base/files/paths.ts';
import { withAside } from '../proof/aside.ts';
import { NoDelivery, runCommand } from '../proof/checks.ts';
import type { CheckContext } from '../types.ts';
import { outcomesOf } from './outcomes.ts';

const MOST_TOLD = 20;

/** Their text, as a fold of the log. The run's state has only their paths. */
export class ApprovedTests {
  tests?: HiddenTests;

  apply(event: RunEvent): void {
    if (event.type === 'hidden/tests') this.tests = event.data;
  }
}

/** It logs nothing of the tests. */
export function tryHiddenTests(
  context: CheckContext,
  tests: HiddenTests,
  occasion: Parameters<typeof withAside>[1],
): Promise<HiddenTrial> {
  return withAside(context, occasion, async (place) => {
    const { root, folder } = place.workspace;
    for (const [path, text] of Object.entries(tests.files)) {
      const file = join(chosenFolder({ origin: root, folder }), path);
      // The worker may have put a link or a folder in the way.
      makeFolder(root, dirname(file));
      rmSync(file, { recursive: true, force: true });
      writeFileSync(file, text, { flag: 'wx', mode: text.startsWith('#!') ? 0o755 : 0o644 });
    }
    const result = await context.boundaries.withClean(
      (boundary) => runCommand(context, boundary, { kind: 'round', place }, tests.command),
      place,
    );
    const { exitCode, timedOut, output } = result;
    return { exitCode, timedOut, output, tests: outcomesOf(tests, output, passed(result)) };
  });
}

async function runAndLog(context: CheckContext, { setup }: Goal, when: 'before' | 'after'): Promise<HiddenTrial> {
  const { journal, approved } = context;
  const trial = await tryHiddenTests(context, approved.tests as HiddenTests, { when, setup }).catch((error) => {
    throw error instanceof NoDelivery ? new Halt('low-disk', `The hidden tests cannot run. ${error.message}`) : error;
  });
  journal.append('hidden/result', HOST, { ...trial, when, checkpoint: checkpointsOf(journal.state).head });
  return trial;
}

/** Runs them on the old code, if the goal has any and that has not been done. */
export async function hiddenBaseline(context: CheckContext, goal: Goal) {
  const { hidden } = context.journal.state;
  if (!hidden || (hidden.before && hidden.before.exitCode !== 127)) return undefined;
  const trial = await runAndLog(context, goal, 'before');
  return { trial, doubt: doubtAbout(trial, hidden) };
}

/** What the worker is told if they do not pass. */
export async function hiddenFailure(context: CheckContext, goal: Goal): Promise<string | undefined> {
  if (hiddenTestsPass(context.journal.state)) return undefined;
  const trial = await runAndLog(context, goal, 'after');
  if (passed(trial)) return undefined;
  const names = trial.tests.filter(({ failed }) => failed).map(({ name }) => `- ${name}`);
  return [
    `The checks pass, but the person's hidden tests ${trial.timedOut ? 'time out' : 'fail'}.`,
    names.length > 0
      ? `These behaviours are wrong:\n${names.slice(0, MOST_TOLD).join('\n')}`
      : 'Their output names no single test, so they may not even load: see that every name and path is as the goal gives it.',
    'You cannot see them. They try the goal and its criteria on other inputs than the visible tests do, so make the behaviour right in general.',
  ].join('\n');
}
