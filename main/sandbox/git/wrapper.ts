// A backend that cannot mount cannot show another `.git`. A `git` that comes first on the PATH picks the run's own.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';

export const quoted = (text: string): string => `'${text.replaceAll("'", "'\\''")}'`;

/** Prints the work tree that git would find for these arguments, or nothing if they name or make a repository. */
const FIND_TOP = `top() {
  while (($#)); do
    case $1 in
      -C) cd -P -- "\${2:-.}" 2>/dev/null || return; shift ;;
      -c | --namespace | --config-env) shift ;;
      --git-dir* | --work-tree* | --bare | init | clone) return ;;
      -*) ;;
      *) break ;;
    esac
    shift
  done
  cd -P .
  local folder=$PWD
  while [[ $folder && ! -e $folder/.git ]]; do folder=\${folder%/*}; done
  printf %s "$folder"
}`;

/** `gitDirs` are the run's own, by their work trees. Any other repository is left to `git` itself. */
export function writeGitWrapper(folder: string, git: string, gitDirs: Map<string, string>): void {
  const cases = [...gitDirs].map(
    ([top, gitDir]) => `  ${quoted(top)}) export GIT_DIR=${quoted(gitDir)} GIT_WORK_TREE=${quoted(top)} ;;`,
  );
  const script = ['#!/bin/bash', FIND_TOP, '[[ $GIT_DIR ]] || case $(top "$@") in', ...cases, 'esac'];
  writeFileSync(join(folder, 'git'), `${script.join('\n')}\nexec ${quoted(git)} "$@"\n`, { mode: 0o755 });
}
