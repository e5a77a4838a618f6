import { randomBytes } from 'node:crypto';
import { closeSync, fsyncSync, mkdirSync, openSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import type { Parsed } from '#shared/api/api';
import { NightjarError } from '#shared/base/errors';
import { type Config, DEFAULT_BUDGETS, type Models } from '#shared/domain/config';
import { parseBaseUrl } from '#shared/domain/presets';
import { defaultProfile } from '#shared/domain/profile';
import { formatFor } from '#shared/log/events';
import type { Human } from '#shared/log/source';
import { given, newGoal } from '../../goal/change.ts';
import { goalTooLarge } from '../../goal/judge/judge.ts';
import type { Journal } from '../../log/journal.ts';
import type { AppContext } from '../app-context.ts';
import { DEMO_URL } from '../demo/model.ts';
import type { RunPaths } from '../store/paths.ts';
import { foldersOf, workspaceFolder } from './folders.ts';

const badInput = (message: string) => new NightjarError('bad-input', message);

export function checkedModels({ worker, judge, reviewer }: Models): Models {
  const checked = (endpoint: Models['worker']) => ({
    ...endpoint,
    baseUrl: endpoint.baseUrl === DEMO_URL ? DEMO_URL : parseBaseUrl(endpoint.baseUrl),
  });
  return { worker: checked(worker), judge: checked(judge), reviewer: checked(reviewer) };
}

export function expectJudgeable(objective: string, { models }: Pick<Config, 'models'>): void {
  const tooLarge = goalTooLarge(objective, models.judge.contextTokens);
  if (tooLarge) throw badInput(tooLarge);
}

/** Everything about a new run that can be refused, before anything is written. */
export async function checkNewRun(app: AppContext, input: Parsed<'start'>) {
  const chosen = workspaceFolder(app.dataDir, input.workspace);
  const { projects, roundCeiling, instructions } = app.settings.read();
  const { backend = 'auto', image, approvals = 'manual', onRequest = 'park', inPlace = false, exclude = [] } = input;
  const config: Config = {
    models: checkedModels(input.models),
    keyGivenFor: input.keyGivenFor ?? null,
    budgets: { ...DEFAULT_BUDGETS, ...given(input.budgets ?? {}) },
    profile: input.profile ?? projects[chosen]?.profile ?? defaultProfile(),
    backend,
    image,
    approvals,
    onRequest,
    roundCeiling,
    instructions,
  };
  expectJudgeable(input.objective, config);
  if (config.budgets.until !== null && config.budgets.until <= Math.max(app.clock.now(), input.startAt ?? 0)) {
    throw badInput('The end time comes before the run would start.');
  }
  const { objective, checks, setup, maxRounds, mode } = input;
  const folders = await foldersOf(app.dataDir, chosen, { narrow: input.narrow, profile: config.profile });
  return { created: { ...folders, inPlace, exclude, config }, goal: { objective, checks, setup, maxRounds, mode } };
}

export function logCreation(
  journal: Journal,
  human: Human,
  runId: string,
  newRun: Awaited<ReturnType<typeof checkNewRun>>,
): void {
  journal.append('run/created', human, { format: formatFor(newRun.created), runId, ...newRun.created });
  journal.append('goal/change', human, { action: 'create', goal: newGoal(journal.state, newRun.goal) });
}

/** The date and a random suffix. */
export function newRunId(now: number): string {
  return `${new Date(now).toISOString().slice(0, 10).replaceAll('-', '')}-${randomBytes(3).toString('hex')}`;
}

export function makeRunFolder({ dir, log }: RunPaths): void {
  mkdirSync(dirname(dir), { recursive: true, mode: 0o700 });
  mkdirSync(dir, { mode: 0o700 });
  writeFileSync(log, '', { mode: 0o600 });
  // A new file survives a power cut only if its folder is synced too. Windows cannot open a folder, and does not need this.
  for (const folder of process.platform === 'win32' ? [] : [dir, dirname(dir)]) {
    const fd = openSync(folder, 'r');
    fsyncSync(fd);
    closeSync(fd);
  }
}
