// How git is set up for commands.
import { isAbsolute, join } from 'node:path';
import { expandHome } from '#shared/base/home';
import { homeOf, lstat, settingsAt } from '../../base/files/paths.ts';
import { carriedLines } from './scrub.ts';

const CARRIED_GIT = /^(name|email|defaultBranch|autocrlf|eol|clean|smudge|process|required)$/i;

/** The person's own settings outrank these. The run's commits never come back, so any name will do. */
const GIT_CONFIG = '[safe]\ndirectory = *\n[user]\nname = Nightjar\nemail = nightjar@localhost\n';

/** Who the person is, their filters, and what their git takes for a change. */
export function gitFiles(
  env: NodeJS.ProcessEnv,
  changeable: (path: string) => boolean,
): [inHome: string, text: string][] {
  const home = homeOf(env);
  const folder = join(env.XDG_CONFIG_HOME || join(home, '.config'), 'git');
  const paths = env.GIT_CONFIG_GLOBAL ? [env.GIT_CONFIG_GLOBAL] : [join(folder, 'config'), join(home, '.gitconfig')];
  const config = paths.map(settingsAt).join('\n');
  const carry = (name: string, key: string): [string, string] => {
    const named = [...config.matchAll(RegExp(`^\\s*${key}\\s*=\\s*"?([^"#;\\r\\n]*)`, 'gim'))].at(-1)?.[1]?.trim();
    const path = named ? expandHome(named, home) : join(folder, name);
    // A command that can change the setting or the file could have any file of the person's carried in.
    const safe = isAbsolute(path) && lstat(path) && ![path, ...paths].some(changeable);
    return [`.config/git/${name}`, safe ? settingsAt(path) : ''];
  };
  return [
    ['.config/git/config', GIT_CONFIG],
    ['.gitconfig', carriedLines(config, CARRIED_GIT)],
    carry('ignore', 'excludesFile'),
    carry('attributes', 'attributesFile'),
  ];
}

/** `objects` are folders in which git finds the objects that it is refused in a repository. */
export const gitVariables = (objects: string[]): Record<string, string> => ({
  GIT_PAGER: 'cat',
  GIT_EDITOR: 'true',
  GIT_TERMINAL_PROMPT: '0',
  // A private copy may be on another disk than the repository above it.
  GIT_DISCOVERY_ACROSS_FILESYSTEM: '1',
  ...(objects.length > 0 && {
    GIT_ALTERNATE_OBJECT_DIRECTORIES: objects.map((path) => JSON.stringify(path)).join(':'),
  }),
});
