// Reads what servers report about a call's bill beyond their API's own token counts.
import { asCount, asFields, asList, type Fields, isFields } from "./json.ts";
import type { Usage } from "./types.ts";

/** xAI gives a cost in these parts of a dollar. */
const TICKS_PER_DOLLAR = 1e10;

export interface Billing {
  cacheRead: number;
  cost: number | undefined;
}

export const NO_BILLING: Billing = { cacheRead: 0, cost: undefined };

/** Adds what one event of a stream, or a whole body, reports. Later figures replace earlier ones. */
export function addBilling(before: Billing, event: Fields): Billing {
  const { usage } = asFields(event.message ?? event.response ?? event);
  const counts = usage ?? asFields(asList(event.choices)[0]).usage;
  if (!isFields(counts)) return before;
  return { cacheRead: findCacheHits(counts, event) || before.cacheRead, cost: findCost(counts) ?? before.cost };
}

export function withBilling(usage: Usage, { cacheRead, cost }: Billing): Usage {
  const hits = usage.cacheRead || Math.min(cacheRead, Math.max(0, usage.input - usage.cacheWrite));
  return { ...usage, cacheRead: hits, ...(cost !== undefined && { cost }) };
}

/** Together and Moonshot put the count at the top, Mistral has two names of its own, and llama.cpp has `timings`. */
function findCacheHits(counts: Fields, event: Fields): number {
  const details = [counts, counts.prompt_tokens_details, counts.prompt_token_details, counts.input_tokens_details];
  const nested = details.map((one) => asFields(one).cached_tokens);
  const named = [counts.num_cached_tokens, counts.prompt_cache_hit_tokens, asFields(event.timings).cache_n];
  return Math.max(...[...nested, ...named].map(asCount));
}

function findCost({ cost, is_byok, cost_details, cost_in_usd_ticks: ticks }: Fields): number | undefined {
  if (isAmount(ticks)) return ticks / TICKS_PER_DOLLAR;
  if (!isAmount(cost)) return undefined;
  if (is_byok !== true) return cost;
  // With the user's own key for the host, OpenRouter's `cost` is only its fee, and the host bills the rest.
  const { upstream_inference_cost: upstream } = asFields(cost_details);
  return isAmount(upstream) ? cost + upstream : undefined;
}

function isAmount(value: unknown): value is number {
  return typeof value === "number" && value >= 0 && value <= Number.MAX_SAFE_INTEGER;
}
