// Tells a check that fails from one that could not run.
import { stripVTControlCharacters } from 'node:util';
import type { Remedy } from '#shared/domain/remedy';
import { passed } from '#shared/log/state';
import { ProjectFiles } from '../project-files.ts';
import type { CheckResult } from '../proof/checks.ts';
import type { CheckContext } from '../types.ts';
import { missingCommands, noTests } from './commands.ts';
import { closedPaths, unsetVariables } from './hidden.ts';
import { cannotConnect, cannotListen, refusedHost } from './network.ts';
import { missingPackages } from './packages.ts';
import { wordsOf } from './reading.ts';
import type { Obstacle, Scene, Surroundings } from './types.ts';

const LINE_CHARS = 500;
const MAX_REMEDIES = 6;
const PASSED_TEST = /^\s*(?:ok \d|[✓✔√]|# Subtest|PASS\b)|\bPASSED\b/;
/** Tests ran and judged something, so an error among their output may be one that a test provokes. */
const ASSERTED =
  /AssertionError|AssertionFailedError|assertion .*failed|^E +assert |expect\(.*\)\.to|\bgot\b.*\bwant\b|\b[Ee]xpected\b.*\b(?:got|but was)\b|[Nn]ot ?(?:yet )?[Ii]mplemented|TypeError: .* is not a (?:function|constructor)/m;
/** A warning, a failed test's name or a line of quoted source can mention anything. */
const ASIDE =
  /\b(?:warn(?:ing)?|skip(?:ped|ping)?|fall(?:ing)? ?back|ignor(?:ed|ing))\b|^\s*(?:not ok \d|[✕✖✗×●] |--- FAIL|FAIL\s|>? *\d+ ?\|)/i;
const MENDS_THE_BUILD =
  /\b(?:the|broken|failing|our) (?:build|install\w*|set-?up|toolchain|ci|imports?)\b|\b(?:build|install\w*) (?:is|fails|errors?)\b|\bdependenc|\b(?:compil|migrat|upgrad|scaffold)/i;

export const surroundingsOf = ({
  journal: { state },
  workspace,
  boundaries,
  installCommand,
}: CheckContext): Surroundings => ({
  state,
  project: new ProjectFiles(workspace.root, state.folder),
  access: boundaries.access,
  hiddenCredentials: workspace.hiddenCredentials(),
  install: installCommand,
});

function timeout({ result, state }: Scene): Obstacle[] {
  if (!result.timedOut) return [];
  const { checkSeconds } = state.config.budgets;
  return [
    {
      level: 'doubtful',
      cause: `It did not end within ${checkSeconds} seconds.`,
      advice: 'A command that watches for changes or serves never ends.',
      remedies: [{ kind: 'checkSeconds', seconds: checkSeconds * 4 }],
    },
  ];
}

const doubted = (obstacle: Obstacle): Obstacle =>
  obstacle.level === 'certain' ? { ...obstacle, level: 'doubtful' } : obstacle;

/** Causes come before what they lead to. */
function obstaclesIn(scene: Scene): Obstacle[] {
  const { result, text, objective } = scene;
  if (passed(result)) return noTests(scene);
  const isOwnProgram = ({ program }: Obstacle) => program !== undefined && wordsOf(result.command).includes(program);
  // A worker can mend a project's own dependencies and scripts, but not the sandbox, and not the check.
  const isOfCheck = (obstacle: Obstacle) =>
    isOwnProgram(obstacle) || obstacle.remedies?.some(({ kind }) => kind === 'check');
  const missing = [...missingCommands(scene), ...missingPackages(scene)].map((obstacle) =>
    MENDS_THE_BUILD.test(objective) && !isOfCheck(obstacle) ? doubted(obstacle) : obstacle,
  );
  const listening = cannotListen(scene);
  const found = [
    ...refusedHost(scene),
    ...closedPaths(scene),
    ...listening,
    ...missing,
    ...unsetVariables(scene),
    // A server that could not start cannot be reached either.
    ...(missing.length + listening.length > 0 ? [] : cannotConnect(scene)),
    ...(missing.length > 0 ? [] : noTests(scene)),
    ...timeout(scene),
  ];
  return ASSERTED.test(text) ? found.map((obstacle) => (isOwnProgram(obstacle) ? obstacle : doubted(obstacle))) : found;
}

/** The gravest thing that stood in a command's way, with the remedies for all. Nothing if it simply passed or failed. */
export function diagnose(surroundings: Surroundings, result: CheckResult): Obstacle | undefined {
  const lines = stripVTControlCharacters(result.output)
    .split(/\r?\n/)
    .map((line) => line.slice(0, LINE_CHARS))
    .filter((line) => !PASSED_TEST.test(line));
  const objective = surroundings.state.goal?.objective ?? '';
  const among = (some: string[]) => obstaclesIn({ ...surroundings, result, text: some.join('\n'), objective });
  const isCertain = among(lines.filter((line) => !ASIDE.test(line))).some(({ level }) => level === 'certain');
  const found = isCertain ? among(lines) : among(lines).map(doubted);
  const [gravest] = ['certain', 'doubtful', 'expected'].flatMap((level) =>
    found.filter((each) => each.level === level),
  );
  const remedies = new Map<string, Remedy>(
    [gravest, ...found].flatMap((each) => each?.remedies ?? []).map((remedy) => [JSON.stringify(remedy), remedy]),
  );
  const obstacle = gravest && { ...gravest, remedies: [...remedies.values()].slice(0, MAX_REMEDIES) };
  if (result.kind !== 'setup' || passed(result)) return obstacle;
  return { cause: '', ...obstacle, level: 'certain' };
}
