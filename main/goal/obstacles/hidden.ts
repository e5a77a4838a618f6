// A command that needs a file or a variable which the person has and the sandbox keeps from it.
import { join, posix, relative, resolve, sep } from 'node:path';
import { chosenFolder, fromChosen } from '#shared/domain/folder';
import { isAppVariable, isTooWide } from '#shared/domain/profile';
import { attempt } from '../../base/attempt.ts';
import { fromGuest, homeOf, isWithin, lstat, realPath, rebase, smallText, trace } from '../../base/files/paths.ts';
import { profileAllows } from '../../sandbox/rules/access.ts';
import { isCarried } from '../../sandbox/rules/variables.ts';
import { captured, mentions } from './reading.ts';
import type { Obstacle, Scene } from './types.ts';

const READ_ONLY = /EROFS|Read-only file system/i;
const DENIED = /EACCES|EPERM|Permission denied|Operation not permitted/i;
const ABSENT = /ENOENT|No such file|not found|cannot (?:open|find)|can't open|does not exist|NoSuchFile|FileNotFound/i;
const PATHS = [/['"‘`]([^'"’`\n]{2,300})['"’`]/g, /(?:^|\s)([\w.~/-]*[./][\w./@+-]*\w)/gm];

const UNSET =
  /\b(?:not (?:set|defined|found|provided|configured)|unset|unbound|missing|required|must be (?:set|defined|provided)|undefined|empty|null or not set|environment variable|env var|KeyError|NotPresent|please set)\b/i;
const VARIABLES = [/(?<![\w/.-])([A-Z][A-Z\d]*(?:_[A-Z\d]+)+)\b/g, /\b([A-Z]{3,}): (?:unbound variable|parameter)/g];
const NO_VARIABLE = /^(?:ERR_|MODULE_NOT_FOUND|EAI_)/;
/** These are about a name in the code. */
const UNDECLARED = /ReferenceError|NameError|\berror TS\d/;
const ABOUT_ENVIRONMENT = /\benv(?:iron\w*)?\b|unbound variable|(?:not|must be) set\b/i;

const linesWith = (text: string, ...patterns: RegExp[]) =>
  text.split('\n').filter((line) => patterns.some((pattern) => pattern.test(line)));

/** Where a path that a command named is on the person's computer. */
function onHost({ state, access }: Scene, named: string): string {
  const workdir = state.boundary?.workdir ?? '/';
  const top = posix.join(workdir, posix.relative(`/${state.folder ?? ''}`, '/'));
  return trace(rebase(fromGuest(posix.resolve(workdir, named)), fromGuest(top), access.workspace.origin)).real;
}

/** As the person would write it in the profile. */
const written = ({ state }: Scene, path: string) =>
  isWithin(path, state.origin) ? fromChosen(state, relative(state.origin, path).replaceAll(sep, '/')) : path;

function closedPath(scene: Scene, path: string, kind: 'read' | 'write'): Obstacle[] {
  const { access, state } = scene;
  const name = written(scene, path);
  const isLeftOut = state.exclude.some((folder) => isWithin(path, resolve(chosenFolder(state), folder)));
  if (isLeftOut && !state.inPlace)
    return [{ level: 'certain', cause: `${name} is left out of the copy.`, advice: 'Do not leave it out.' }];
  if (isTooWide('read', path) || profileAllows(access, kind, path)) return [];
  const cause = `${name} is ${kind === 'read' ? 'hidden' : 'read-only'} in the sandbox.`;
  const wider = { ...access, profile: { ...access.profile, [kind]: [...access.profile[kind], path] } };
  const isOwnChoice = access.profile.hide.some((folder) => isWithin(path, resolve(state.origin, folder)));
  if (isOwnChoice)
    return [{ level: 'certain', cause, advice: "Take it out of the profile's hide, if the check needs it." }];
  if (!attempt(() => profileAllows(wider, kind, path)))
    return [{ level: 'doubtful', cause, advice: 'No profile opens it, so the command has to do without.' }];
  // The sandbox has a /tmp of its own. What is in the person's may be left from when they ran the command.
  const isLeftOver =
    /^(\/private)?\/tmp\//.test(path) && ![homeOf(access.env), state.origin].some((folder) => isWithin(path, folder));
  return [{ level: isLeftOver ? 'doubtful' : 'certain', cause, remedies: [{ kind, name }] }];
}

export function closedPaths(scene: Scene): Obstacle[] {
  const named = (...patterns: RegExp[]) =>
    captured(linesWith(scene.text, ...patterns).join('\n'), PATHS).map((path) => onHost(scene, path));
  // A file that is not there yet can be written only through its folder.
  const toWrite = (path: string) => (lstat(path) ? path : resolve(path, '..'));
  // Each complaint begins with the program that makes it.
  const isData = (path: string) => lstat(path) && !/\/s?bin(\/[^/]+)?$/.test(path);
  const unwritten = scene.state.boundary?.backend === 'seatbelt' ? named(READ_ONLY, DENIED) : named(READ_ONLY);
  const hidden = named(ABSENT, DENIED)
    .filter(isData)
    .flatMap((path) => closedPath(scene, path, 'read'));
  return hidden.length > 0
    ? hidden
    : unwritten
        .map(toWrite)
        .filter(isData)
        .flatMap((path) => closedPath(scene, path, 'write'));
}

/** Only the names of a credential file's variables are looked at, and only the file's own name is told. */
function fileThatSets({ state, hiddenCredentials }: Scene, variable: string): string | undefined {
  const sets = new RegExp(`^\\s*(?:export\\s+)?${variable}\\s*=`, 'm');
  return hiddenCredentials
    .filter((file) => isWithin(chosenFolder(state), resolve(state.origin, file, '..')))
    .find((file) => sets.test(smallText(realPath(join(state.origin, file)) ?? '') ?? ''));
}

export function unsetVariables(scene: Scene): Obstacle[] {
  const { text, access, state, objective } = scene;
  const lines = linesWith(text, UNSET).filter((line) => !UNDECLARED.test(line));
  const names = captured(lines.join('\n'), VARIABLES).filter((name) => !NO_VARIABLE.test(name));
  return names.flatMap((name): Obstacle[] => {
    const cause = `${name} is not set in the sandbox.`;
    const level = mentions(objective, name) ? 'doubtful' : 'certain';
    const isPassed = access.profile.env.includes(name);
    if (access.env[name] && isPassed) return [];
    // Commands have it, unless its value holds a secret or leads to something hidden.
    if (access.env[name] && isCarried(name))
      return [
        { level: 'doubtful', cause: `${name} may not be set in the sandbox.`, remedies: [{ kind: 'env', name }] },
      ];
    const file = fileThatSets(scene, name);
    if (file) {
      const hidden = fromChosen(state, file);
      return [
        { level, cause: `${name} is set in ${hidden}, which is hidden.`, remedies: [{ kind: 'read', name: hidden }] },
      ];
    }
    if (access.env[name] && !isAppVariable(name)) return [{ level, cause, remedies: [{ kind: 'env', name }] }];
    const isVariable =
      lines.some((line) => line.includes(name) && ABOUT_ENVIRONMENT.test(line)) ||
      /os\.environ|getenv|<frozen os>/.test(text);
    if (!isVariable || level === 'doubtful') return [];
    return [
      { level: 'doubtful', cause, advice: `Set it in the check's command, or for Nightjar and in the profile's env.` },
    ];
  });
}
