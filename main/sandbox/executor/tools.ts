import { resolve } from 'node:path';
import { codeOf, messageOf } from '#shared/base/errors';
import { expandHome } from '#shared/base/home';
import { headAndTail, MAX_RESULT_BYTES } from '#shared/base/text';
import type { Job } from '#shared/domain/boundary';
import type { LocalCall } from '#shared/domain/tools';
import { trace } from '../../base/files/paths.ts';
import type { ExecutorResult, Settings } from '../channel/protocol.ts';
import { type CallOptions, createShell } from './bash.ts';
import { edit } from './edit.ts';
import { read, write } from './files.ts';
import { glob, grep } from './search.ts';

const OUT_OF_REACH: Record<string, string> = {
  ENOENT: 'No such file or folder',
  EACCES: 'Permission denied',
  EPERM: 'Permission denied',
  EROFS: 'Read-only',
};

function fit(text: string): string {
  let fitted = text;
  for (let limit = MAX_RESULT_BYTES; Buffer.byteLength(fitted) > MAX_RESULT_BYTES; limit *= 0.8) {
    fitted = headAndTail(text, limit);
  }
  return fitted;
}

export function createTools(settings: Settings, onJobs: (jobs: Job[]) => void) {
  const shell = createShell(settings, onJobs);

  async function dispatch(call: LocalCall, options: CallOptions): Promise<ExecutorResult> {
    if (call.tool === 'bash') return shell.bash(call, options);
    if (call.tool === 'job') return shell.job(call, options);
    const path = expandHome(call.path || '.', settings.env.HOME ?? '~');
    try {
      if (call.tool === 'read') return { ok: true, ...(await read(path, call, options.signal)) };
      if (call.tool === 'write') return { ok: true, text: write(path, call.content) };
      if (call.tool === 'edit') return { ok: true, text: edit(path, call) };
      if (call.tool === 'grep') return { ok: true, text: await grep(call, path, settings, options.signal) };
      return { ok: true, text: await glob(call.pattern, path, settings, options.signal) };
    } catch (error) {
      const reason = OUT_OF_REACH[codeOf(error) ?? ''];
      if (!reason) throw error;
      const access = call.tool === 'write' || call.tool === 'edit' ? 'write' : 'read';
      // A glob starts from the fixed part of its pattern.
      const failed = (call.tool === 'glob' && (error as NodeJS.ErrnoException).path) || path;
      const unreached = { access, path: trace(resolve(failed)).real.slice(0, 4096) } as const;
      return { ok: false, text: `${reason}: ${failed}`, unreached };
    }
  }

  return {
    endAll: shell.endAll,
    /** Never rejects. */
    async run(call: LocalCall, options: CallOptions): Promise<ExecutorResult> {
      const outcome = await dispatch(call, options).catch((error) => ({ ok: false, text: messageOf(error) }));
      return { ...outcome, text: fit(outcome.text) };
    },
  };
}
