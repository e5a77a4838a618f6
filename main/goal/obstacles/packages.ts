// A module that cannot be imported is a dependency that is not installed, or the goal's own work.
import { relative } from 'node:path';
import type { Remedy } from '#shared/domain/remedy';
import { isWithin, realPath, toGuest } from '../../base/files/paths.ts';
import { captured, goalNames, mentions, reworded, setUpWith, wordsOf } from './reading.ts';
import type { Obstacle, Scene } from './types.ts';

const NODE_IMPORTS = [
  /Cannot find (?:module|package|dependency) ['"]([^'"]+)['"]/g,
  /(?:Failed to resolve import|Failed to load url|Could not resolve) "([^"]+)"/g,
];
const PYTHON_IMPORTS = [/No module named '?([\w.]+)/g];
const GO_IMPORTS = [/no required module provides package ([^\s;]+)/g];
/** The build tool knows what it needs, and cannot get it. */
const UNRESOLVED =
  /Could not resolve (?:dependencies|all (?:files|dependencies|artifacts))|(?:Plugin|artifacts?) .*could not be resolved|No plugin found for prefix|Non-resolvable (?:parent|import) POM|no matching package named|failed to (?:download|get `\S+` as a dependency)|module lookup disabled|missing go\.sum entry|npx canceled due to missing packages/;

const FOREIGN =
  /invalid ELF header|installed esbuild for another platform|Cannot find native binding|Cannot find module '?@rollup\/rollup-|compiled against a different Node\.js version/;

const MANIFESTS = {
  node: ['package.json'],
  python: ['pyproject.toml', 'setup.py', 'setup.cfg', 'Pipfile', 'requirements.txt', 'requirements-dev.txt'],
};

export const isInstalledPath = (path: string): boolean => /(^|\/)(node_modules|\.?venv|site-packages)(\/|$)/.test(path);

export const venvOf = ({ project }: Scene): string | undefined =>
  ['.venv', 'venv'].find((name) => project.has(`${name}/bin`));

export function isDeclared({ project }: Scene, kind: keyof typeof MANIFESTS, name: string): boolean {
  const text = MANIFESTS[kind].flatMap((file) => project.texts(file)).join('\n');
  if (kind === 'node')
    return (text.match(/ependencies"\s*:\s*\{[^}]*/g) ?? []).some((list) => list.includes(`"${name}"`));
  const listed = text.replace(/^\s*(#|\[tool\.|(name|description|packages)\s*=).*/gm, '');
  return mentions(listed, name) || mentions(listed, `py${name}`);
}

function pythonInstall(scene: Scene, venv: string): Remedy[] {
  const { project } = scene;
  if (project.has('uv.lock') && venv === '.venv') return setUpWith(scene, 'uv sync');
  const lists = project.namesIn('').filter((name) => /^requirements([\w-]*)\.txt$/.test(name));
  const what =
    lists.map((list) => `-r ${list}`).join(' ') ||
    (['pyproject.toml', 'setup.py'].some((name) => project.has(name)) && '-e .');
  return what ? setUpWith(scene, `python3 -m venv ${venv} && ${venv}/bin/pip install ${what}`) : [];
}

/** A monorepo's own packages are linked into `node_modules`. */
function isSibling({ project }: Scene, name: string): boolean {
  const link = project.nearest(`node_modules/${name}`);
  const real = link && realPath(link);
  return !!real && isWithin(real, project.root) && !isInstalledPath(toGuest(relative(project.root, real)));
}

/** `name` is a package of Node's, or a path among a project's installed ones. */
export function notInstalled(scene: Scene, name: string): Obstacle {
  const short = name.replace(/^.*node_modules\/(?:\.bin\/)?((?:@[^/]+\/)?[^/]+).*/, '$1');
  if (isSibling(scene, short)) {
    const advice = 'That is fine if the worker is to write it. Otherwise build that package first, in the check.';
    return { level: 'doubtful', cause: `${short} is in this repository, but lacks a file.`, advice };
  }
  const venv = /^(\.\.\/)*\.?venv(?=\/)/.exec(name)?.[0];
  const remedies = venv ? pythonInstall(scene, venv) : setUpWith(scene, scene.install());
  return {
    level: 'certain',
    cause: `${short} is not installed.`,
    advice: remedies.length > 0 ? undefined : 'Install it in your folder, or with the setup command.',
    remedies,
  };
}

const ownWork = (name: string): Obstacle => ({ level: 'expected', cause: `${name} does not exist yet.` });

/** No manifest lists it, so it is either a new module or a dependency that somebody forgot. */
const unknown = (scene: Scene, name: string): Obstacle =>
  goalNames(scene, name)
    ? ownWork(name)
    : {
        level: 'doubtful',
        cause: `${name} cannot be imported.`,
        advice: 'Install it, unless the worker is to write or add it. Then name it in the goal.',
      };

function nodeImport(scene: Scene, specifier: string): Obstacle[] {
  if (isInstalledPath(specifier)) return [notInstalled(scene, specifier)];
  if (/^([./#~$]|@\/)/.test(specifier)) return [ownWork(specifier)];
  const name = /^(@[^/]+\/)?[^/]+/.exec(specifier)?.[0] ?? specifier;
  const isThere = scene.project.nearest(`node_modules/${name}`);
  if (isDeclared(scene, 'node', name) && !isThere) return [notInstalled(scene, name)];
  return [scene.project.has(name) ? ownWork(specifier) : unknown(scene, specifier)];
}

function pythonImport(scene: Scene, module: string): Obstacle {
  const { project, result } = scene;
  // Python names the first part that it lacks, so the package of a dotted name is there.
  if (module.includes('.')) return ownWork(module);
  const words = wordsOf(result.command);
  const isRunner = ['pytest', 'mypy', 'ruff', 'flake8', 'tox', 'coverage'].includes(module) && words.includes(module);
  const isOwn = ['', 'src/'].some((folder) => project.has(folder + module) || project.has(`${folder}${module}.py`));
  if (!isRunner && !isOwn && !isDeclared(scene, 'python', module)) return unknown(scene, module);

  const cause = `${module} is not installed for this Python.`;
  const venv = venvOf(scene);
  if (venv && result.command.includes(`${venv}/bin/`)) return { ...notInstalled(scene, `${venv}/bin`), cause };
  const program = words.find((word) => /^(python3?|pytest)$/.test(word));
  const remedies = program && venv ? reworded(scene, program, `${venv}/bin/${program}`) : [];
  const advice =
    remedies.length > 0
      ? undefined
      : "Make a virtual environment with the project's dependencies, and check with its Python.";
  // A manifest also names the project's own modules, written or not.
  const mayBeWork = !isRunner && (isOwn || goalNames(scene, module));
  return { level: mayBeWork ? 'doubtful' : 'certain', cause, advice, remedies };
}

function goImport(scene: Scene, path: string): Obstacle {
  const modules = captured(scene.project.texts('go.mod').join('\n'), [/^module\s+(\S+)/gm]);
  return modules.some((module) => path.startsWith(`${module}/`)) ? ownWork(path) : unknown(scene, path);
}

export function missingPackages(scene: Scene): Obstacle[] {
  const { text } = scene;
  const unresolved: Obstacle = {
    level: 'certain',
    cause: "The project's dependencies could not be fetched.",
    advice: 'Build it once in your terminal, so that they are in your cache, or allow their registry.',
  };
  if (FOREIGN.test(text))
    return [{ ...notInstalled(scene, 'node_modules'), cause: 'What is installed was built for another system.' }];
  return [
    ...captured(text, NODE_IMPORTS).flatMap((specifier) => nodeImport(scene, specifier)),
    ...captured(text, PYTHON_IMPORTS).map((module) => pythonImport(scene, module)),
    ...captured(text, GO_IMPORTS).map((path) => goImport(scene, path)),
    ...(UNRESOLVED.test(text) ? [unresolved] : []),
  ];
}
