// Finds the failures that a pipeline hides, without changing the command or its exit code.
import { lstatSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pipelineNote } from '#shared/base/pipeline';
import { attempt } from '../../base/attempt.ts';
import type { Settings } from '../channel/protocol.ts';

const HAS_PIPE = /(?<!\|)\|(?!\|)/;
const MAX_CODES_BYTES = 200;

/**
 * Bash reads this first, as BASH_ENV. Before each command and at the end, it replaces its own file with the codes of a
 * pipeline that failed early and ended in 0. 141 is no failure: the reader had enough, as in `yes | head`. The trap keeps
 * `$_` by giving it as the last argument, and hides from `set -x`. It stays out of subshells and functions, where it would
 * slow every `| while read` and keep `kill $!` from reaching its command.
 */
const WATCH = `__nightjar_codes=$BASH_ENV; unset BASH_ENV
trap '{ case " \${PIPESTATUS[@]/141/0}" in *" "[1-9]*" 0") printf "%.3s " "\${PIPESTATUS[@]}" end "$_" >|"$__nightjar_codes" || ((1));; esac; } 2>/dev/null' DEBUG EXIT
`;

let watched = 0;

/** The variables to start the command with, and the note for its result once it has ended. */
export function watchPipelines(command: string, { pipeDir, env }: Settings) {
  if (!HAS_PIPE.test(command) || env.BASH_ENV) return undefined;
  const file = join(pipeDir, `.codes-${process.pid}-${++watched}`);
  attempt(() => {
    mkdirSync(pipeDir, { recursive: true });
    writeFileSync(file, WATCH, { flag: 'wx' });
  });
  return {
    env: { BASH_ENV: file },
    note(): string | undefined {
      // The command may have put anything in the file's place.
      const stats = attempt(() => lstatSync(file));
      const text = stats?.isFile() && stats.size < MAX_CODES_BYTES ? attempt(() => readFileSync(file, 'utf8')) : '';
      attempt(() => rmSync(file));
      const codes = /^(\d+(?: \d+)+) end /.exec(text ?? '')?.[1];
      return codes && pipelineNote(codes.split(' '));
    },
  };
}
