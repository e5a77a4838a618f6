import type { Passage } from './gate.ts';
import { notRun } from './outcome.ts';
import { type CallContext, type PreparedCall, prepareExternal, prepareLocal } from './prepare.ts';

const unlessItAsks = async ({ exact, run }: PreparedCall) =>
  exact
    ? notRun('that needs approval, and you can ask for nothing. Only servers that you start here can be reached.')
    : run();

/** The way past the gate for the planner and the inspector: what the profile allows runs, and nothing becomes a request. */
export function confined(parts: CallContext): Passage {
  const context = { ...parts, canAsk: false };
  return {
    local: async (call) => unlessItAsks(await prepareLocal(call, undefined, context)),
    external: (tool, args) => unlessItAsks(prepareExternal(tool, args, context)),
  };
}
