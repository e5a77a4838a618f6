import { countOf, type Fields, fieldsOf } from '../json.ts';
import type { Counts } from '../wire.ts';

/** The `usage` of either API. */
export function readCounts(usage: Fields): Counts {
  const input = countOf(usage.prompt_tokens) || countOf(usage.input_tokens);
  const output = countOf(usage.completion_tokens) || countOf(usage.output_tokens);
  const details = fieldsOf(usage.prompt_tokens_details ?? usage.input_tokens_details);
  // Gemini bills thinking as output, but counts it only in the total.
  const beyondInput = input ? (countOf(usage.total_tokens) ?? 0) - input : 0;
  const cost = countOf(usage.cost);
  // With the person's own key for the provider, OpenRouter's `cost` is only its fee.
  const upstream = usage.is_byok ? countOf(fieldsOf(usage.cost_details).upstream_inference_cost) : undefined;
  return {
    input,
    cached: countOf(details.cached_tokens) ?? countOf(usage.prompt_cache_hit_tokens),
    written: countOf(details.cache_write_tokens),
    output: beyondInput > (output ?? 0) ? beyondInput : output,
    cost: upstream ? upstream + (cost ?? 0) : cost,
  };
}
