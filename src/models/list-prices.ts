// List prices from the data that ships with @pydantic/genai-prices. Nothing is fetched.
import { createRequire } from "node:module";
import type * as PriceList from "@pydantic/genai-prices";
import { byCodeUnit } from "../base/values.ts";
import type { Model, Price, Rates, Tier } from "../format/model.ts";
import { withCacheRates } from "./cost.ts";

type ListEntryPrice = PriceList.ModelPrice;
type Period = Pick<Tier, "from" | "hours">;

/** The settings that can change a price, each with the values that keep the standard price. */
const STANDARD_SETTINGS: Readonly<Record<string, string[]>> = {
  service_tier: ["auto", "default", "standard_only", "on_demand"],
  speed: ["standard"],
  inference_geo: ["global"],
};

/** Words by which an id may differ from its entry and still name the same model. */
const SAME_MODEL = /^(latest|preview|exp|beta|v\d|0|\d{2,}|us|eu|au|jp|apac|anthropic)$/;

/**
 * Returns null unless the list has this exact model with these settings. The result includes every dated price, so that
 * an experiment gives the same lock on any day.
 */
export function listPrice(providerId: string, id: string, settings: Model["settings"]): Price | null {
  // The list is loaded lazily, because that takes a tenth of a second and most commands do not need it.
  const { calcPrice }: typeof PriceList = createRequire(import.meta.url)("@pydantic/genai-prices");
  const entry = calcPrice({}, id, { providerId })?.model;
  if (!entry) return null;
  // Some entries match any id with the same prefix, such as the id of a later "-lite" model.
  const matchesByPrefix = calcPrice({}, `${id}-other`, { providerId })?.model.id === entry.id;
  const known = splitModelId(entry.id);
  if (matchesByPrefix && !splitModelId(id).every((word) => known.includes(word) || SAME_MODEL.test(word))) return null;

  const unusual = Object.entries(STANDARD_SETTINGS).flatMap(([field, usual]): [string, string][] => {
    return field in settings && !usual.includes(String(settings[field])) ? [[field, String(settings[field])]] : [];
  });
  const variants = (entry.price_variants ?? []).filter(({ when }) => {
    return unusual.length > 0 && unusual.every(([field, value]) => when[field] === value);
  });
  if (unusual.length > 0 && variants.length === 0) return null;

  const priceContext = Object.fromEntries(unusual);
  const periods = listPeriods([...(Array.isArray(entry.prices) ? entry.prices : []), ...variants]);
  const tiers: Tier[] = [];
  for (const period of periods) {
    const prices = calcPrice({}, id, { providerId, priceContext, timestamp: sampleTime(period, periods) })?.model_price;
    if (!prices || !isPricedByTokens(prices)) return null;
    for (const above of [null, ...listThresholds(prices)])
      tiers.push({ ...ratesAbove(prices, above ?? -1), above, ...period });
  }
  const [first, ...rest] = tiers;
  return first ? { ...withCacheRates(first), tiers: rest } : null;
}

function splitModelId(id: string): string[] {
  return id.toLowerCase().split(/[^a-z\d]+/);
}

/** For each start date, lists the whole day and then each part of the day that has its own price. */
function listPeriods(prices: PriceList.ConditionalPrice[]): Period[] {
  const constraints = prices.flatMap(({ constraint }) => constraint ?? []);
  const dates = new Set(constraints.flatMap((one) => (one.type === "start_date" ? one.start_date : [])));
  const parts = constraints.flatMap((one): Period["hours"][] => {
    return one.type === "time_of_date" ? [[one.start_time.slice(0, 5), one.end_time.slice(0, 5)]] : [];
  });
  return [null, ...[...dates].sort(byCodeUnit)].flatMap((from) => [null, ...parts].map((hours) => ({ from, hours })));
}

/** Returns a time at which the period's price applies. For a whole day, that is a time outside all of its parts. */
function sampleTime({ from, hours }: Period, periods: Period[]): Date {
  const parts = periods.flatMap((period) => (period.hours ? [period.hours] : []));
  const free = parts.find(([, end]) => !parts.some(([start]) => start === end))?.[1] ?? "00:00";
  return new Date(`${from ?? "2000-01-01"}T${hours?.[0] ?? free}Z`);
}

/** A `Price` cannot express a charge per request, or a separate charge for reasoning. */
function isPricedByTokens(prices: ListEntryPrice): boolean {
  return "input_mtok" in prices && "output_mtok" in prices && !prices.requests_kcount && !prices.output_reasoning_mtok;
}

function listThresholds(prices: ListEntryPrice): number[] {
  const starts = Object.values(prices).flatMap((rate) => (typeof rate === "object" ? rate.tiers : []));
  return [...new Set(starts.map(({ start }) => start))].sort((a, b) => a - b);
}

function ratesAbove(prices: ListEntryPrice, tokens: number): Rates {
  const rate = (kind: string): number | undefined => {
    const value = prices[`${kind}_mtok`];
    if (typeof value !== "object") return value;
    return (
      value.tiers.toSorted((a, b) => a.start - b.start).findLast(({ start }) => start <= tokens)?.price ?? value.base
    );
  };
  return withCacheRates({
    input: rate("input") ?? 0,
    output: rate("output") ?? 0,
    cacheRead: rate("cache_read"),
    cacheWrite: rate("cache_write"),
    cacheWriteHour: rate("cache_write_1h"),
  });
}
