// A command that names a program, a script or tests which are not there.
import { posix } from 'node:path';
import { stripVTControlCharacters } from 'node:util';
import { passed } from '#shared/log/state';
import { attempt } from '../../base/attempt.ts';
import { isDeclared, isInstalledPath, notInstalled, venvOf } from './packages.ts';
import { captured, goalNames, isTypo, reworded, wordsOf } from './reading.ts';
import type { Obstacle, Scene } from './types.ts';

const NOT_ON_PATH = /^\S*sh: (?:line \d+: |\d+: )?(\S+): (?:command )?not found$/gm;
/** These are said of a missing input file too, but only a missing program ends in 127. */
const NOT_STARTED = [
  /^\S+: (?:line )?\d+: (\S+): (?:No such file or directory|(?:command )?not found)$/gm,
  /^\S*(?:env|nice|timeout): (?:failed to run command )?['‘]?([^\s'’]+)['’]?: No such file or directory$/gm,
  /^g?make(?:\[\d+\])?: (\S+): (?:No such file or directory|Command not found)$/gm,
  /^\S*sh: \S+ (?:\d+: )?\S+: (\S+): bad interpreter/gm,
];
const NOT_SPAWNED = [
  /\bspawn(?:Sync)? (\S+) ENOENT/g,
  /Cannot run program "([^"]+)"/g,
  /exec: "([^"]+)": executable file not found/g,
  /linker `(\S+)` not found/g,
  /Command "(\S+)" not found/g,
];

const NO_FILE = [
  /Cannot find module '(\/[^']+)'(?!\s+(?:imported from|Require stack))/g,
  /^Could not find '([^']+)'/gm,
  /can't open file '([^']+)'/g,
  /file or directory not found: ([^\s:]+)/g,
  /^\S*sh: (?:\d+: (?:cannot|Can't) open )([^\s:]+)/gm,
  /^\S*sh: (\S+): No such file or directory$/gm,
  /Could not find or load main class (\S+\.java)$/gm,
  /Start directory is not importable: '([^']+)'/g,
  /^stat (\S+): (?:directory not found|no such file)/gm,
];

const NO_TASK = [
  /(?:Unknown command|Missing script): "?([^\s"]+)/g,
  /Command "(\S+)" not found/g,
  /(?:Couldn't find a script named|Script not found|Unknown lifecycle phase) "([^"]+)"/g,
  /No rule to make target [`']([^']+)'\.\s+Stop/g,
  /no such (?:sub)?command: `([^`]+)`/g,
  /^go (\S+): unknown command/gm,
  /Task '([^']+)' not found in/g,
];
const USUAL_TASKS = ['test', 'run', 'build', 'check', 'verify', 'install', 'package', 'compile', 'clippy', 'vet'];
const PROGRAMS = ['npm', 'npx', 'pnpm', 'yarn', 'node', 'python3', 'pytest', 'cargo', 'make', 'mvn', 'gradle', 'bash'];

const NO_PROJECT =
  /Could not read package\.json|NO_IMPORTER_MANIFEST|Couldn't find a package\.json|no POM in this directory|could not find `Cargo\.toml`|go\.mod file not found|does not contain (?:main module|a Gradle build)|no makefile found/;
const NO_TESTS =
  /no tests ran|No tests? (?:files? )?(?:found|to run|were (?:found|executed))|no test specified|^Ran 0 tests|^(?:#|ℹ) tests 0$|\[no test files\]|^running 0 tests|^\s*0 passing/m;
const SOME_TESTS =
  /^ok\s|^(?:---\s)?FAIL\b|COMPILATION ERROR|\b[1-9]\d* (?:passed|passing|failed|errors?)\b|(?:Tests run:|Ran|running|[#ℹ] tests) [1-9]/m;

/** The goal is to begin the project. */
const isEmpty = ({ project }: Scene) =>
  project.namesIn('').every((name) => /^(\.|readme|licen[sc]e)|\.md$/i.test(name));

function missingFile(scene: Scene, named: string): Obstacle {
  const { project, state } = scene;
  const workdir = state.boundary?.workdir ?? '/';
  const path = posix.relative(workdir, posix.resolve(workdir, named));
  if (isInstalledPath(path)) return notInstalled(scene, path);
  const cause = `${path} does not exist.`;
  if (goalNames(scene, path) || isEmpty(scene)) return { level: 'expected', cause };
  const [folder, name] = [posix.dirname(path), posix.basename(path)];
  const meant = project.namesIn(folder).find((other) => isTypo(name, other));
  const typed = wordsOf(scene.result.command).find((word) => word.endsWith(name)) ?? name;
  return {
    level: 'doubtful',
    cause,
    advice: 'That is fine if the worker is to write it. Then name it in the goal.',
    remedies: meant ? reworded(scene, typed, typed.slice(0, -name.length) + meant) : [],
  };
}

function missingProgram(scene: Scene, program: string, hasEnded: boolean): Obstacle {
  const { result, project, state } = scene;
  const isOutside = program.startsWith('/') && !program.startsWith(`${state.boundary?.workdir}/`);
  if (program.includes('/') && !isOutside) return missingFile(scene, program);
  if (isDeclared(scene, 'node', program) && !project.nearest(`node_modules/.bin/${program}`))
    return { ...notInstalled(scene, program), program };
  const venv = venvOf(scene);
  const meant =
    (project.nearest(`node_modules/.bin/${program}`) && `npx ${program}`) ||
    (venv && project.has(`${venv}/bin/${program}`) && `${venv}/bin/${program}`) ||
    (project.has(program) && `./${program}`) ||
    PROGRAMS.find((other) => isTypo(program, other));
  const isNamed = wordsOf(result.command).includes(program);
  const lacksPackages = !isNamed && /\b(npm|pnpm|yarn|bun)\b/.test(result.command) && !project.nearest('node_modules');
  return {
    level: isNamed || (hasEnded && !goalNames(scene, program)) ? 'certain' : 'doubtful',
    cause: `${program} is not installed, or not on the PATH.`,
    advice: meant ? undefined : `Install ${program}, or put it on your PATH.`,
    remedies: meant
      ? reworded(scene, program, meant)
      : lacksPackages
        ? notInstalled(scene, 'node_modules').remedies
        : [],
    program,
  };
}

function missingTask(scene: Scene, task: string): Obstacle {
  const { project, result } = scene;
  const scripts = project
    .texts('package.json')
    .flatMap((text) => attempt(() => Object.keys(JSON.parse(text.trim()).scripts)) ?? []);
  const targets = captured(project.texts('Makefile').join('\n'), [/^([\w.-]+)\s*:(?!=)/gm]);
  const cause = `There is no command, script or target named ${task}.`;
  const isNpmVerb = scene.text.includes('Unknown command');
  const meant = [...scripts, ...targets, ...USUAL_TASKS].find(
    (other) => isTypo(task, other) || (isNpmVerb && other === task),
  );
  const isWanted = goalNames(scene, task);
  if (meant && (isNpmVerb || !isWanted)) {
    const words = isNpmVerb && meant !== 'test' && scripts.includes(meant) ? `run ${meant}` : meant;
    return { level: 'certain', cause, remedies: reworded(scene, task, words) };
  }
  // The worker can add a script, but no command to the tool itself.
  const isOfTool = isNpmVerb || /\b(cargo|go|mvnw?) /.test(result.command);
  if (isOfTool) return { level: 'certain', cause, advice: 'Correct the command, or install what provides it.' };
  if (isWanted || isEmpty(scene)) return { level: 'expected', cause };
  return { level: 'doubtful', cause, advice: 'That is fine if the worker is to add it. Then name it in the goal.' };
}

/** A runner that finds no tests may pass, and then proves nothing. */
export function noTests(scene: Scene): Obstacle[] {
  const { result, text, objective } = scene;
  if (result.kind === 'setup' || !NO_TESTS.test(text) || SOME_TESTS.test(stripVTControlCharacters(result.output)))
    return [];
  const isWanted = /\b(add|writ|creat|cover|with\b)[^.]{0,60}\btest/i.test(objective) || isEmpty(scene);
  const advice = 'That is fine if the worker is to write them. Otherwise correct the command or the folder.';
  return [
    {
      level: isWanted ? 'expected' : 'doubtful',
      cause: `It ${passed(result) ? 'passes, but ' : ''}finds no tests.`,
      advice,
    },
  ];
}

export function missingCommands(scene: Scene): Obstacle[] {
  const { result, text } = scene;
  const hasEnded = result.exitCode === 127 || /Error 127$|(?:exit code|status) 127|ELIFECYCLE/m.test(text);
  const words = wordsOf(result.command);
  const files = captured(text, NO_FILE).filter(
    (path) =>
      isInstalledPath(path) || words.some((word) => word && path.endsWith(posix.basename(word.replace(/::.*/, '')))),
  );
  const tasks = captured(text, NO_TASK).filter((task) => words.includes(task) && !isDeclared(scene, 'node', task));
  const noProject: Obstacle = {
    level: isEmpty(scene) ? 'expected' : 'doubtful',
    cause: 'The tool finds no project of its kind in this folder.',
    advice:
      "That is fine if the worker is to begin one. Otherwise choose the project's own folder, or another command.",
  };
  return [
    ...captured(text, [NOT_ON_PATH, ...(hasEnded ? NOT_STARTED : [])]).map((name) =>
      missingProgram(scene, name, hasEnded),
    ),
    ...tasks.map((task) => missingTask(scene, task)),
    ...captured(text, NOT_SPAWNED)
      .filter((name) => !tasks.includes(name))
      .map((name) => missingProgram(scene, name, false)),
    ...files.map((path) => missingFile(scene, path)),
    ...(NO_PROJECT.test(text) ? [noProject] : []),
  ];
}
