// Reads a price from the experiment file.
import * as z from "zod";
import { byCodeUnit } from "../base/values.ts";
import type { Price, Rates, Tier } from "../format/model.ts";
import { withCacheRates } from "../models/cost.ts";

const Rate = z.number().min(0);
const Time = z.iso.time({ precision: -1, error: 'Write a time in UTC, such as "16:30".' });

const WrittenRates = z.strictObject({
  input: Rate,
  output: Rate,
  cache_read: Rate.optional().describe("Default: input."),
  cache_write: Rate.optional().describe("For five minutes. Default: input."),
  cache_write_hour: Rate.optional().describe("For an hour. Default: twice input."),
});

const WrittenTier = WrittenRates.extend({
  above: z.int().min(1).optional().describe("For calls with more input tokens than this."),
  from: z.iso.date("Write a day such as 2027-01-01.").optional().describe("For calls from this day on, in UTC."),
  hours: z.tuple([Time, Time]).optional().describe("For calls between these two times of day, in UTC."),
}).refine(
  ({ above, from, hours }) => above ?? from ?? hours,
  "Say when this tier applies, with `above`, `from` or `hours`.",
);

export const WrittenPrice = WrittenRates.extend({
  tiers: z.array(WrittenTier).optional().describe("Other rates for some calls."),
});

export function priceOf({ tiers = [], ...written }: z.infer<typeof WrittenPrice>): Price {
  const base = withCacheRates(toCamelCase(written));
  return { ...base, tiers: tiers.map((tier) => tierOf(tier, base)).sort(byThreshold) };
}

/** If a tier omits a cache rate, that rate keeps its ratio to the input rate, as in the vendors' price lists. */
function tierOf({ above, from, hours, ...written }: z.infer<typeof WrittenTier>, base: Rates): Tier {
  const scaled = (rate: number): number => (base.input === 0 ? written.input : (rate * written.input) / base.input);
  const rates = toCamelCase({
    cache_read: scaled(base.cacheRead),
    cache_write: scaled(base.cacheWrite),
    cache_write_hour: scaled(base.cacheWriteHour),
    ...written,
  });
  return { ...withCacheRates(rates), above: above ?? null, from: from ?? null, hours: hours ?? null };
}

/** Sorts tiers by precedence: a later date overrides an earlier date, and then a higher token threshold overrides a lower one. */
function byThreshold(a: Tier, b: Tier): number {
  return byCodeUnit(a.from ?? "", b.from ?? "") || (a.above ?? 0) - (b.above ?? 0);
}

function toCamelCase({ input, output, cache_read, cache_write, cache_write_hour }: z.infer<typeof WrittenRates>) {
  return { input, output, cacheRead: cache_read, cacheWrite: cache_write, cacheWriteHour: cache_write_hour };
}
