// Apple's mktemp ignores TMPDIR and uses the person's own temporary folder, which is closed. In a script that goes on
// regardless, `cd "$(mktemp -d)"` would then stay in the workspace.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';

const SCRIPT = `#!/bin/bash
prefix=tmp flags=()
while getopts :dqut: flag; do
  case $flag in
    t) prefix=$OPTARG ;;
    [dqu]) flags+=("-$flag") ;;
    *) exec /usr/bin/mktemp "$@" ;;
  esac
done
((OPTIND > $#)) || exec /usr/bin/mktemp "$@"
exec /usr/bin/mktemp "\${flags[@]}" "\${TMPDIR%/}/$prefix.XXXXXXXXXX"
`;

/** Writes one that honours TMPDIR, and gives the PATH in which it comes just before Apple's. */
export function withMktemp(path: string[], folder: string): string[] {
  writeFileSync(join(folder, 'mktemp'), SCRIPT, { mode: 0o755 });
  return path.flatMap((entry) => (entry === '/usr/bin' ? [folder, entry] : entry));
}
