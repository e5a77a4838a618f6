import type { Endpoint, Usage } from '#shared/domain/model';
import { estimateRequest, estimateTokens } from './tokens.ts';
import type { ModelRequest } from './types.ts';
import type { Draft } from './wire.ts';

/** No server is set up with a smaller window, so a smaller count is a placeholder. */
export const SMALLEST_WINDOW = 1024;
/** What OpenAI and Anthropic add to the price of input for writing it to their cache. */
const WRITE_SURCHARGE = 0.25;
/** What Anthropic adds to that for keeping it an hour. */
const HOUR_SURCHARGE = 0.75;

export const hasOutput = ({ text, reasoning, calls, counts }: Draft): boolean =>
  Boolean(text || reasoning || calls.length || counts?.input);

export function usageOf({ counts, text, reasoning, calls }: Draft, request: ModelRequest, { prices }: Endpoint): Usage {
  // Servers that do not count send zeros.
  const input = counts?.input || estimateRequest(request).most;
  const output =
    counts?.output || estimateTokens(reasoning + text + calls.map((call) => call.name + call.args).join(''));
  const cached = Math.min(counts?.cached ?? 0, input);
  const estimated = !counts?.input || (!counts.output && output > 0);
  const uncached =
    input - cached + (counts?.written ?? 0) * WRITE_SURCHARGE + (counts?.writtenForHour ?? 0) * HOUR_SURCHARGE;
  const priced =
    prices && (uncached * prices.input + cached * (prices.cachedInput ?? prices.input) + output * prices.output) / 1e6;
  // A zero from the endpoint may mean that someone else sends the bill, so the person's prices come before it.
  const cost = counts?.cost || (priced ?? counts?.cost);
  const { written, writtenForHour } = counts ?? {};
  return {
    input,
    cached,
    output,
    estimated,
    ...(cost !== undefined && { cost }),
    ...(written ? { written, writtenForHour } : {}),
  };
}

/** Whether the server counted far fewer tokens than were sent, or fewer and just what a usual window holds. */
export function droppedPrompt({ counts }: Draft, request: ModelRequest): boolean {
  const read = counts?.input ?? 0;
  if (read < SMALLEST_WINDOW) return false;
  const fillsWindow = Math.abs(read - 2 ** Math.round(Math.log2(read))) <= 4;
  return read < estimateRequest(request).fewest * (fillsWindow ? 0.9 : 0.6);
}
