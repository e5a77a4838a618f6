// Stands in for Nightjar as a process of its own, which a test can run as another user, under Electron, or kill.
import { startBoundary } from '#main/sandbox/boundary/boundary';
import type { Boundary, BoundarySpec } from '#main/sandbox/types';
import { messageOf } from '#shared/base/errors';
import type { LocalCall } from '#shared/domain/tools';

const { signal } = new AbortController();
const boundaries: Boundary[] = [];
const onNotice = (notice: string) => process.send?.({ notice });

const methods = {
  async start(spec: BoundarySpec) {
    const boundary = await startBoundary({ ...spec, signal, onHost: () => {}, onNotice });
    return { handle: boundaries.push(boundary) - 1, report: boundary.report };
  },
  call: ({ handle, call }: { handle: number; call: LocalCall }) =>
    boundaries[handle]?.call(call, { signal, onOutput: () => {} }),
  stop: (handle: number) => boundaries[handle]?.stop(),
  peakMiB: () => process.resourceUsage().maxRSS / 1024,
};

process.on(
  'message',
  async ({ id, method, argument }: { id: number; method: keyof typeof methods; argument: never }) => {
    try {
      process.send?.({ id, value: await methods[method](argument) });
    } catch (error) {
      process.send?.({ id, error: messageOf(error) });
    }
  },
);
