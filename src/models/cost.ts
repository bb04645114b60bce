import type { Price, Rates, Tier } from "../format/model.ts";
import type { Usage } from "../wire/types.ts";

/**
 * Returns the cost of one call in US dollars: what the server reports, or else the price of its tokens. It is null if
 * neither is known. `at` is the time when the call ended, in ISO 8601.
 */
export function callCost(usage: Usage, price: Price | null, at: string): number | null {
  return usage.cost ?? (price && costAtRates(usage, ratesFor(price, usage.input, at)));
}

export function ratesFor(price: Price, input: number, at: string): Rates {
  return price.tiers.findLast((tier) => tierApplies(tier, input, at)) ?? price;
}

export function costAtRates({ input, output, cacheRead, cacheWrite, cacheWriteHour = 0 }: Usage, rates: Rates): number {
  const fresh = Math.max(0, input - cacheRead - cacheWrite);
  const forHour = Math.min(cacheWriteHour, cacheWrite);
  const written = (cacheWrite - forHour) * rates.cacheWrite + forHour * rates.cacheWriteHour;
  return (fresh * rates.input + cacheRead * rates.cacheRead + written + output * rates.output) / 1e6;
}

export function isFree(price: Price): boolean {
  return [price, ...price.tiers].every(({ input, output, cacheRead, cacheWrite, cacheWriteHour }) => {
    return input + output + cacheRead + cacheWrite + cacheWriteHour === 0;
  });
}

/** Fills in the default cache rates. Only Claude has one-hour cache writes, at twice the price of input. */
export function withCacheRates(given: Pick<Rates, "input" | "output"> & Partial<Rates>): Rates {
  const { input, output, cacheRead = input, cacheWrite = input, cacheWriteHour = 2 * input } = given;
  return { input, output, cacheRead, cacheWrite, cacheWriteHour };
}

function tierApplies({ above, from, hours }: Tier, input: number, at: string): boolean {
  if ((above !== null && input <= above) || (from !== null && at < from)) return false;
  if (hours === null) return true;
  const [start, end] = hours;
  const time = at.slice("2000-01-01T".length);
  return start <= end ? start <= time && time < end : start <= time || time < end;
}
