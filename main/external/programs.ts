import { delimiter, isAbsolute, resolve } from 'node:path';
import { isWithin, trace } from '../base/files/paths.ts';
import type { ExternalOptions } from './types.ts';

/** What a program needs to find its files, the display and the person's proxy. No key or token is among them. */
const PASSED = new RegExp(
  `^(${[
    'HOME|USER|LOGNAME|SHELL|TERM|TZ|TMPDIR|LANG|LC_\\w+|XDG_\\w+',
    'DISPLAY|WAYLAND_DISPLAY|XAUTHORITY|DBUS_SESSION_BUS_ADDRESS',
    '(HTTPS?|ALL|NO)_PROXY|NODE_EXTRA_CA_CERTS|SSL_CERT_(FILE|DIR)|REQUESTS_CA_BUNDLE',
    '(LOCAL)?APPDATA|COMSPEC|HOME(DRIVE|PATH)|PATHEXT|PROGRAM(DATA|FILES.*)|SYSTEM(DRIVE|ROOT)|TE?MP|USER(NAME|PROFILE)|WINDIR',
  ].join('|')})$`,
  'i',
);
const SCRIPT = /\.([cm]?[jt]s|py|rb|sh|jar)$/;
/** How uv, npm, pnpm and their like are told where a project is. */
const PROJECT_OPTION = /^(--(directory|dir|project|prefix|cwd|from|manifest-path)|-C)$/;

function inWorkspace(path: string, { workspace }: ExternalOptions): boolean {
  const names = isAbsolute(path) ? [resolve(path), trace(path).real] : [];
  return (workspace ? [workspace.origin, workspace.root] : []).some((folder) =>
    names.some((name) => isWithin(name, folder)),
  );
}

/** The program, script or project of a command line that lies in the workspace. Any other argument may name it. */
export function takenFromWorkspace(command: string, args: string[], options: ExternalOptions): string | undefined {
  const words = args.flatMap((arg) => /^(--[\w-]+)=(.*)$/s.exec(arg)?.slice(1) ?? arg);
  const code = words.filter((word, at) => SCRIPT.test(word) || PROJECT_OPTION.test(words[at - 1] ?? ''));
  return [command, ...code].find((path) => inWorkspace(path, options));
}

/** The environment of a program that runs on the host. An active venv or `npm run` puts the workspace on PATH. */
export function programEnv(options: ExternalOptions): Record<string, string> & { PATH: string } {
  const { env } = options;
  const passed = Object.entries(env).flatMap(([name, value]) => (value && PASSED.test(name) ? [[name, value]] : []));
  const folders = (env.PATH ?? env.Path ?? '')
    .split(delimiter)
    .filter((one) => isAbsolute(one) && !inWorkspace(one, options));
  return { ...Object.fromEntries(passed), PATH: folders.join(delimiter) };
}
