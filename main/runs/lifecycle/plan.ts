import type { Parsed } from '#shared/api/api';
import type { Proposal } from '#shared/api/view';
import { messageOf } from '#shared/base/errors';
import { endpointOf } from '#shared/domain/config';
import { Halt } from '#shared/domain/halt';
import type { Human } from '#shared/log/source';
import { spendingSchema } from '#shared/log/state';
import { type Planned, runPlanner } from '../../goal/plan/planner.ts';
import type { AppContext } from '../app-context.ts';
import { rehearse } from './rehearse.ts';

/** The person is waiting. One who has allowed their model longer for a single reply knows that it is slow. */
const LIMIT_SECONDS = 8 * 60;

/** The rehearsal, and then the planner on the same throwaway copy. */
export async function plan(
  app: AppContext,
  human: Human,
  input: Parsed<'plan'>,
  signal: AbortSignal,
): Promise<Proposal> {
  const { clock } = app;
  const seconds = Math.max(LIMIT_SECONDS, endpointOf(input.models, 'planner').firstResponseSeconds ?? 0);
  const [limit, finished] = [new AbortController(), new AbortController()];
  const planned: Planned = { warnings: ['The planner could not start, because the sandbox did not.'] };
  let usage = spendingSchema.parse({});

  const rehearsal = await rehearse(app, human, input, signal, {
    signal: limit.signal,
    async run(context, baseline) {
      planned.warnings = [];
      context.onDoing('Planning');
      void clock.sleepUntil(clock.now() + seconds * 1000, finished.signal).then(() => {
        if (!finished.signal.aborted)
          limit.abort(new Halt('deadline', `It had not finished in ${Math.round(seconds / 60)} minutes.`));
      });
      await runPlanner(context, baseline, planned)
        .catch(
          (error) =>
            void planned.warnings.push(`The planner was cut short. ${messageOf(limit.signal.reason ?? error)}`),
        )
        .finally(() => finished.abort());
      signal.throwIfAborted();
      usage = context.journal.state.usage;
    },
  });
  return { rehearsal, ...planned, usage };
}
